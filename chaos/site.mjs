// Where one run takes place: a user's repository with work in progress, a home, and the ledger of what happened.
import { execFile, execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { appendFileSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { CAST, graphOf, partOf } from './scenario.mjs';

export const CLI = join(import.meta.dirname, '../dist/cli.js');
const GIT = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();

export class Site {
  dir = realpathSync(mkdtempSync(join(tmpdir(), 'execgraph-chaos-')));
  repo = join(this.dir, 'my project');
  state = join(this.dir, 'state');
  graphFile = join(this.dir, 'graph.json');
  /** Of the variables that it is given, a job's supervisor passes on only those with this prefix. */
  mark = `EXECGRAPH_JOB_CHAOS${randomBytes(12).toString('hex')}`;

  /** The environment is made from nothing, so no credentials and no Temporal but the run's own are in reach. */
  constructor(scenario, temporal) {
    this.temporal = temporal;
    this.env = {
      PATH: [CAST, dirname(temporal), dirname(process.execPath), '/usr/bin', '/bin'].join(delimiter),
      HOME: this.dir,
      EXECGRAPH_HOME: this.state,
      GIT_CONFIG_NOSYSTEM: '1',
      CHAOS_DIR: this.dir,
      CHAOS_CAST: CAST,
      CHAOS_GIT: GIT,
      CHAOS_SETUP: String(scenario.setup),
    };
    this.write('ledger', '');
    this.write('graph.json', JSON.stringify(graphOf(scenario), null, 2));
    for (const node of scenario.nodes) this.write(`parts/${node.id}`, partOf(node));
    this.#makeRepository();
  }

  #makeRepository() {
    const write = (name, text) => this.write(join('my project', name), text);
    write('base.txt', 'Committed.\n');
    write('.gitignore', '.env\ninstalled/\n');
    write('.env', 'PORT=1\n');
    this.git('init', '--initial-branch=main');
    this.git('config', 'user.name', 'Chaos');
    this.git('config', 'user.email', 'chaos@example.com');
    this.git('add', '.');
    this.git('commit', '--message=Base');
    write('base.txt', 'Stashed.\n');
    this.git('stash');
    write('base.txt', 'Staged.\n');
    this.git('add', '.');
    write('base.txt', 'Edited.\n');
    write('notes.md', 'Untracked.\n');
  }

  write(name, text) {
    mkdirSync(dirname(join(this.dir, name)), { recursive: true });
    writeFileSync(join(this.dir, name), text);
  }

  git(...args) {
    return execFileSync(GIT, args, { cwd: this.repo, env: this.env, encoding: 'utf8', stdio: 'pipe' }).trimEnd();
  }

  /** Runs a marked program to its end. `code` is null if it was killed. */
  exec(program, args) {
    const options = { cwd: this.repo, env: { ...this.env, [this.mark]: '1' } };
    return new Promise((resolve) => {
      execFile(program, args, options, (error, stdout, stderr) =>
        resolve({ code: error ? error.code : 0, stdout, stderr }),
      );
    });
  }

  async cli(...args) {
    const result = await this.exec(process.execPath, [CLI, ...args]);
    this.note({ event: 'command', args, code: result.code, said: result.code ? result.stderr.slice(-1500) : '' });
    return result;
  }

  note(entry) {
    appendFileSync(join(this.dir, 'ledger'), `${JSON.stringify({ ...entry, at: Date.now() })}\n`);
  }

  /** Appends are whole and in order, so the ledger says what came before what with no clock. */
  ledger() {
    const lines = readFileSync(join(this.dir, 'ledger'), 'utf8').split('\n');
    return lines.slice(0, -1).map((line) => JSON.parse(line));
  }
}
