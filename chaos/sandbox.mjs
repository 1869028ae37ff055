// The sandbox of one seed: a repository with uncommitted work, and the ledger, a log of all that happens in the run.
import { randomBytes } from 'node:crypto';
import { appendFileSync, readFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { CLI, GIT, Sandbox } from '../harness/sandbox.mjs';
import { FAKES, graphOf, agentSettingsOf } from './scenario.mjs';

/** As many texts as a report keeps, each as long as it keeps them, and none that compresses. */
function largestReports() {
  const text = () => randomBytes(2000).toString('hex');
  const many = (make) => Array.from({ length: 50 }, make);
  const finding = () => ({ severity: 'minor', claim: text(), command: text(), output: text() });
  return {
    implement: JSON.stringify({ status: 'DONE', summary: text(), concerns: many(text), assumptions: many(text) }),
    review: JSON.stringify({ verdict: 'APPROVED', findings: many(finding) }),
  };
}

export class ChaosSandbox extends Sandbox {
  graphFile = join(this.dir, 'graph.json');
  /** A variable that all of the run's processes inherit. It has the prefix that execgraph passes on to supervisors. */
  mark = `EXECGRAPH_JOB_CHAOS${randomBytes(12).toString('hex')}`;

  constructor(scenario, temporal) {
    const PATH = [FAKES, dirname(temporal), dirname(process.execPath), '/usr/bin', '/bin'].join(delimiter);
    super('chaos', { PATH, CHAOS_FAKES: FAKES, CHAOS_GIT: GIT, CHAOS_SETUP: String(scenario.setup) });
    this.env.CHAOS_DIR = this.dir;
    this.temporal = temporal;
    // The fakes write to this folder, in which the checkout and the state folder stay hidden. A home can't be opened.
    if (scenario.isConfined) this.env.HOME = join(this.dir, 'home');
    const graph = { ...graphOf(scenario), ...(scenario.isConfined && { sandbox: { write: [this.dir] } }) };
    this.write({ ledger: '', 'graph.json': JSON.stringify(graph, null, 2) });
    this.write(largestReports(), 'reports');
    for (const node of scenario.nodes) this.write({ [node.id]: agentSettingsOf(node) }, 'settings');
    this.commit({ 'base.txt': 'Committed.\n', '.gitignore': '.env\ninstalled/\n', '.env': 'PORT=1\n' });
    this.write({ 'base.txt': 'Stashed.\n' }, this.repo);
    this.git('stash');
    this.write({ 'base.txt': 'Staged.\n' }, this.repo);
    this.git('add', '.');
    this.write({ 'base.txt': 'Edited.\n', 'notes.md': 'Untracked.\n' }, this.repo);
  }

  exec(program, args) {
    return super.exec(program, args, { env: { ...this.env, [this.mark]: '1' } });
  }

  async cli(...args) {
    const result = await this.exec(process.execPath, [CLI, ...args]);
    const stderr = result.code || args.includes('--from') ? result.stderr.slice(-3000) : '';
    this.record({ event: 'command', args, code: result.code, stderr });
    return result;
  }

  /** What the ledger shows of agents and checks. */
  progress() {
    return this.ledger().filter(({ pid }) => pid !== undefined).length;
  }

  /** `status` starts nothing. Undefined if it fails. */
  async status(run) {
    const { code, stdout } = await this.cli('status', '--run', run, '--json');
    return code === 0 ? JSON.parse(stdout) : undefined;
  }

  record(entry) {
    appendFileSync(join(this.dir, 'ledger'), `${JSON.stringify({ ...entry, at: Date.now() })}\n`);
  }

  /** Each entry is one atomic append, so the order of the lines is the order of the events. */
  ledger() {
    const lines = readFileSync(join(this.dir, 'ledger'), 'utf8').split('\n');
    return lines.slice(0, -1).map((line) => JSON.parse(line));
  }
}
