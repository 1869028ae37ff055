// The built CLI, run as a user would run it: in a repository, with its own home, server and worker.
import { spawn, spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { temporalProgram } from '../../src/temporal/server/program';
import { beforeRemoval, ISOLATED_GIT, makeRepo, type Repo, tempDir } from './repo';

export const CLI = join(__dirname, '../../dist/cli.js');
/** Hides any real bubblewrap, so that `init` proposes and `doctor` finds the same on every machine. */
const NO_SANDBOX = join(__dirname, 'no-sandbox');
const AGENT = join(__dirname, 'agent.cjs');

const sites: Site[] = [];
beforeRemoval(async () => {
  for (const site of sites) await site.close();
});

export interface Result {
  code: number | null;
  stdout: string;
  stderr: string;
  readonly json: any;
}

/** What the scripted agent does in one call, in this order. */
export interface Step {
  /** Also do what it does with no script: write `<node>.txt`, or approve. */
  usual?: true;
  write?: Record<string, string | null>;
  /** Latches, by name. */
  open?: string;
  waitFor?: string;
  sh?: string;
  /** Report a usage limit that resets in this many ms. */
  resetsIn?: number;
  report?: object;
  exit?: number;
}

/** By `<node>`, `<node>:<review>`, `<node>:arbitrate` or `plan`. The last step repeats. */
export type Script = Record<string, Step[]>;

/** Polls until `look` gives something. Only the test's own timeout ends the wait. */
export async function until<T>(look: () => T | Promise<T>): Promise<NonNullable<T>> {
  for (const deadline = Date.now() + 110_000; Date.now() < deadline;) {
    const began = Date.now();
    const found = await look();
    if (found) return found;
    // A look that starts a program must not take the processor from what it waits for.
    await sleep(Math.min(1000, 50 + 2 * (Date.now() - began)));
  }
  throw new Error(`Never came true: ${look}`);
}

export function isAlive(pid: number): boolean {
  const { stdout } = spawnSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' });
  return stdout.trim() !== '' && !stdout.trim().startsWith('Z');
}

export function exec(program: string, args: string[], options: { cwd: string; env: NodeJS.ProcessEnv }) {
  const child = spawn(program, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const)
    child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  const result = new Promise<Result>((resolve, reject) => {
    child
      .on('error', reject)
      .on('close', (code) =>
        resolve(Object.defineProperty({ code, ...output }, 'json', { get: () => JSON.parse(output.stdout) }) as Result),
      );
  });
  return Object.assign(result, { child });
}

/** A repository and a home. Runs leave the checkout alone, so one site serves all the tests of a file. */
export class Site {
  private count = 0;
  /** The CLI that commands run. A test of upgrades points it at another build. */
  program = CLI;

  constructor(
    readonly repo: Repo,
    readonly env: NodeJS.ProcessEnv,
  ) {
    sites.push(this);
  }

  /** The environment is made from nothing, so none of this machine's credentials reach an agent. */
  static async open(repo = makeRepo(), env: NodeJS.ProcessEnv = {}): Promise<Site> {
    const home = tempDir();
    const PATH = [
      NO_SANDBOX,
      dirname(await temporalProgram()),
      dirname(process.execPath),
      '/usr/local/bin',
      '/usr/bin',
      '/bin',
    ].join(delimiter);
    return new Site(repo, { PATH, HOME: home, EXECGRAPH_HOME: join(home, 'state'), ...ISOLATED_GIT, ...env });
  }

  /** Lets it find the real bubblewrap. */
  withBubblewrap(): this {
    this.env.PATH = this.env.PATH.replace(NO_SANDBOX + delimiter, '');
    return this;
  }

  /** Another repository on the same server. */
  beside(repo: Repo): Site {
    return new Site(repo, this.env);
  }

  cli(...args: string[]) {
    return this.cliWith({}, ...args);
  }

  cliWith(env: NodeJS.ProcessEnv, ...args: string[]) {
    return exec(process.execPath, [this.program, ...args], { cwd: this.repo.root, env: { ...this.env, ...env } });
  }

  /** Commands as a user would paste them. */
  shell(script: string) {
    const prelude = `execgraph() { '${process.execPath}' '${this.program}' "$@"; }`;
    return exec('sh', ['-c', `${prelude}\n${script}`], { cwd: this.repo.root, env: this.env });
  }

  async services(): Promise<{ server: { address: string; pid: number }; workers: { pid: number }[] }> {
    return (await this.cli('up', '--json')).json;
  }

  /** Temporal's own CLI, on this site's server. */
  async temporal(...args: string[]) {
    return this.temporalAt((await this.services()).server.address, ...args);
  }

  /** The same, starting nothing. */
  async temporalAt(address: string, ...args: string[]) {
    return exec(await temporalProgram(), [...args, '--address', address], { cwd: this.repo.root, env: this.env });
  }

  /** A graph with the scripted agent, no reviews and no activation, unless it says otherwise. Nothing is started. */
  plan(graph: any, script: Script = {}): Trial {
    return new Trial(this, `t${++this.count}-${sites.indexOf(this)}`, graph, script);
  }

  async close(): Promise<void> {
    if (!existsSync(this.repo.root)) return;
    const listed = await this.cli('list', '--json');
    for (const { run, state } of listed.code === 0 ? listed.json.runs : []) {
      if (!['done', 'cancelled', 'failed'].includes(state)) await this.cli('cancel', '--run', run);
    }
    await this.cli('down');
  }
}

/** One run of one graph. */
export class Trial {
  readonly dir = tempDir();
  readonly file = join(this.dir, 'graph.json');

  constructor(
    readonly site: Site,
    readonly id: string,
    graph: any,
    script: Script,
  ) {
    writeFileSync(join(this.dir, 'calls.jsonl'), '');
    this.setScript(script);
    this.setGraph(graph);
  }

  setScript(script: Script): void {
    writeFileSync(join(this.dir, 'script.json'), JSON.stringify(Object.entries(script)));
  }

  /** `$DIR` anywhere in the graph stands for this trial's own folder, where its latches are. */
  setGraph({ nodes, execution_policy, ...rest }: any): void {
    const filled = Object.entries<any>(nodes).map(([id, node]) => [
      id,
      {
        goal_condition: `Do ${id}.`,
        ...(node.access !== 'read' && { files: [`${id}.txt`], verification: { required_checks: [] } }),
        ...node,
      },
    ]);
    const graph = {
      version: 1,
      project: { id: 'test' },
      agents: { implementer: { use: 'command', command: [process.execPath, AGENT, this.dir] } },
      ...rest,
      execution_policy: { reviews: [], require_human_activation: false, ...execution_policy },
      nodes: Object.fromEntries(filled),
    };
    writeFileSync(this.file, JSON.stringify(graph).replaceAll('$DIR', this.dir));
  }

  /** `run --json`: it returns when the run ends or waits for a person. */
  run(...flags: string[]) {
    return this.site.cli('run', this.file, '--id', this.id, '--json', ...flags);
  }

  async start(...flags: string[]): Promise<this> {
    const { code, stderr } = await this.run('--detach', ...flags);
    if (code !== 0) throw new Error(stderr);
    return this;
  }

  cli(command: string, ...args: string[]) {
    return this.site.cli(command, '--run', this.id, ...args);
  }

  watch() {
    return this.cli('watch', '--json');
  }

  /** Steers the run, which must work, then watches it. */
  async steer(command: string, ...args: string[]): Promise<Result> {
    const { code, stderr } = await this.cli(command, ...args);
    if (code !== 0) throw new Error(stderr);
    return this.watch();
  }

  async status() {
    return (await this.cli('status', '--json')).json;
  }

  async report() {
    return (await this.cli('report')).stdout;
  }

  /** The whole lines of a file in the trial's folder. */
  lines(name: string): string[] {
    const file = join(this.dir, name);
    return existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : [];
  }

  events(): any[] {
    return this.lines('calls.jsonl').map((line) => JSON.parse(line));
  }

  /** The agent's calls so far, each with its `name`, `tier`, `prompt`, `cwd` and `pid`. */
  calls(name?: string): any[] {
    return this.events().filter((entry) => entry.event === 'start' && (name === undefined || entry.name === name));
  }

  open(latch: string): void {
    writeFileSync(join(this.dir, latch), '');
  }

  /** The run's folder in the state folder. */
  stateDir(): string {
    const repos = join(this.site.env.EXECGRAPH_HOME, 'repos');
    return readdirSync(repos)
      .map((name) => join(repos, name, 'runs', this.id))
      .find(existsSync);
  }

  get branch(): string {
    return `execgraph/${this.id}`;
  }

  files(): string[] {
    return this.site.repo.files(this.branch);
  }

  read(path: string): string {
    return this.site.repo.git('show', `${this.branch}:${path}`);
  }

  /** The nodes of each commit on the branch, oldest first. */
  landed(): string[] {
    const format = '--format=%(trailers:key=Execgraph-Node,valueonly,separator=+)';
    return this.site.repo
      .git('log', '--reverse', format, `refs/execgraph/runs/${this.id}/base..${this.branch}`)
      .split('\n')
      .filter(Boolean);
  }
}

/** A shell command that waits for a latch. */
export const awaiting = (latch: string) => `while [ ! -e '$DIR/${latch}' ]; do sleep 0.05; done`;
export const checks = (...required_checks: unknown[]) => ({ verification: { required_checks } });
export const states = ({ nodes }: any) => Object.fromEntries(nodes.map(({ id, state }: any) => [id, state]));
export const gates = ({ gates }: any) => gates.map(({ id, kind }: any) => `${id} ${kind}`);
/** The scripted agent keeps its log in the trial's folder. */
export const sandboxed = (read: string[] = [], more: object = {}) => ({ sandbox: { read, write: ['$DIR'], ...more } });
