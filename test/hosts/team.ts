// Hosts that share nothing but a Temporal server and a bare remote. Each has its own clone, home and worker.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { checks, isAlive, Site, type Trial, until } from '../support/cli';
import { emptyRepo, makeRepo, type Repo, tempDir } from '../support/repo';
import { startTemporal } from '../support/temporal';

const GIT = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();

/** Like a network that delays one push: while `hold` exists, a move of the tip waits. */
const gitThatHolds = (dir: string) => `#!/bin/sh
case "$*" in *--force-with-lease=*/tip:*)
  while [ -e '${dir}/hold' ]; do : > '${dir}/held'; sleep 0.05; done
esac
exec '${GIT}' "$@"
`;

let temporal: Awaited<ReturnType<typeof startTemporal>>;
const hosts: Host[] = [];

beforeAll(async () => void (temporal = await startTemporal({ namespace: 'team', searchAttributes: false })));
afterEach(async () => {
  for (const host of hosts.splice(0)) await host.kill();
});
afterAll(() => temporal.teardown());

export const onServer = () => ({ TEMPORAL_ADDRESS: temporal.address, TEMPORAL_NAMESPACE: 'team' });

export const workflowOf = ({ workflow_id }: any, child: string) =>
  temporal.client.workflow.getHandle(`${workflow_id}/${child}`);

/** Whether the server has given up waiting for the host of a node's first execution. */
export async function hasTimedOut(status: any, node: string): Promise<boolean> {
  const { events } = await workflowOf(status, `node/${node}`).fetchHistory();
  return events!.some((event) => event.activityTaskTimedOutEventAttributes);
}

function send(signal: NodeJS.Signals, pids: number[]): void {
  for (const pid of pids) {
    try {
      process.kill(pid, signal);
    } catch {
      // It has ended by itself.
    }
  }
}

function descendants(pid: number): number[] {
  const rows = execFileSync('ps', ['-A', '-o', 'pid=,ppid='], { encoding: 'utf8' }).trim().split('\n');
  const pairs = rows.map((row) => row.trim().split(/\s+/).map(Number));
  const found = [pid];
  for (const parent of found) found.push(...pairs.filter(([, ppid]) => ppid === parent).map(([child]) => child));
  return found.slice(1);
}

export class Host {
  readonly dir = tempDir();
  worker!: ReturnType<Site['cli']>;
  private frozen: number[] = [];

  constructor(
    readonly site: Site,
    readonly remote: string,
  ) {
    writeFileSync(join(this.dir, 'git'), gitThatHolds(this.dir), { mode: 0o755 });
    site.env.PATH = this.dir + delimiter + site.env.PATH;
    // A host that is gone stays gone: closing its site would start a worker.
    site.close = () => Promise.resolve();
    hosts.push(this);
  }

  get repo(): Repo {
    return this.site.repo;
  }

  /** One node at a time, so that two nodes at once are on two hosts. */
  async start(...flags: string[]): Promise<void> {
    this.worker = this.site.cli('worker', '--remote', this.remote, '--max-nodes', '1', '--json', ...flags);
    const ready = new Promise((resolve) => this.worker.child.stdout.once('data', resolve));
    await Promise.race([ready, this.worker.then(({ stderr }) => Promise.reject(new Error(stderr)))]);
  }

  cli(run: Trial, command: string, ...args: string[]) {
    return this.site.cli(command, '--run', run.id, ...args);
  }

  /** The agent calls that were made in this host's workspaces. */
  calls(run: Trial): any[] {
    return run.calls().filter(({ cwd }) => cwd.startsWith(this.site.env.EXECGRAPH_HOME));
  }

  /** Stops the worker and all that it started. A git is left to end, as the remote's half of it would be. */
  freeze(): void {
    const { pid, exitCode, signalCode } = this.worker.child;
    if (exitCode !== null || signalCode !== null) return;
    send('SIGSTOP', [pid!]);
    const isJob = (child: number) => /supervisor/.test(commandOf(child));
    const supervisors = descendants(pid!).filter(isJob);
    send('SIGSTOP', supervisors);
    this.frozen = [...new Set([...supervisors, ...supervisors.flatMap(descendants)])];
    send('SIGSTOP', this.frozen);
  }

  thawJobs(): void {
    send('SIGCONT', this.frozen);
  }

  thaw(): void {
    this.thawJobs();
    this.worker.child.kill('SIGCONT');
  }

  async kill(): Promise<void> {
    if (!this.worker) return;
    this.freeze();
    send('SIGKILL', this.frozen.splice(0));
    this.worker.child.kill('SIGKILL');
    await until(() => !isAlive(this.worker.child.pid!));
  }

  /** They go when this host has closed the run. */
  hasWorkspaces(run: Trial): boolean {
    const repos = join(this.site.env.EXECGRAPH_HOME, 'repos');
    return readdirSync(repos).some((repo) => existsSync(join(repos, repo, 'runs', run.id, 'workspaces')));
  }

  holdLandings(): void {
    writeFileSync(join(this.dir, 'hold'), '');
  }

  get isHoldingLanding(): boolean {
    return existsSync(join(this.dir, 'held'));
  }
}

function commandOf(pid: number): string {
  try {
    return execFileSync('ps', ['-o', 'args=', '-p', String(pid)], { encoding: 'utf8' });
  } catch {
    return '';
  }
}

/** No worker is started yet. The second host knows the remote by another name. */
export async function team(): Promise<{ remote: Repo; first: Host; second: Host }> {
  const remote = emptyRepo('--bare');
  makeRepo().git('push', '--quiet', remote.root, 'main');
  const host = async (name: string) => new Host(await Site.open(remote.clone('--origin', name), onServer()), name);
  return { remote, first: await host('origin'), second: await host('hub') };
}

export const SHARED = ['--remote', 'origin'];
export const SOON_LOST = [...SHARED, '--host-timeout', '3s'];

/** A graph whose whole-tree check notes each tree that it passes. */
export const guarded = (nodes: object, policy = {}) => ({
  ...checks(`git rev-parse 'HEAD^{tree}' >> '$DIR/checked'`),
  execution_policy: { parallel_execution: 'allowed', ...policy },
  nodes,
});

export const refOf = (run: Trial, name: string) => `refs/execgraph/runs/${run.id}/${name}`;

/** The promises, judged from the remote: each node has exactly one commit, and that very tree was checked. */
export function expectProven(remote: Repo, run: Trial, status: any): void {
  expect(status).toMatchObject({ state: 'done', tip: remote.git('rev-parse', refOf(run, 'tip')) });
  // It is there before any host shows it.
  expect(JSON.parse(remote.git('show', `${refOf(run, 'records')}:status`)).status.state).toBe('done');
  const format = '--format=%(trailers:key=Execgraph-Node,valueonly,separator=+) %H %T';
  const log = remote.git('log', format, `${refOf(run, 'base')}..${refOf(run, 'tip')}`).split('\n');
  const commits = log.map((line) => line.split(' '));
  expect(commits.map(([node, commit]) => `${node} ${commit}`).sort()).toEqual(
    status.nodes.map(({ id, commit }: any) => `${id} ${commit}`).sort(),
  );
  expect(run.lines('checked')).toEqual(expect.arrayContaining(commits.map(([, , tree]) => tree)));
}

/** A node whose first call is saved and fails its check, and whose second is still at work when a host is lost. */
const mended = (id: string) => checks(`grep -q mended ${id}.txt`);
const mending = (id: string) => [
  { write: { [`${id}.txt`]: 'saved\n' } },
  { waitFor: `second ${id}`, sh: `echo mended by the second call >> ${id}.txt` },
  { waitFor: `third ${id}`, sh: `echo mended by the third call >> ${id}.txt` },
];

export async function twoAtWork() {
  const hosts = await team();
  await Promise.all([hosts.first.start(), hosts.second.start()]);
  const graph = guarded({ a: mended('a'), b: mended('b') });
  const run = await hosts.first.site.plan(graph, { a: mending('a'), b: mending('b') }).start(...SOON_LOST);
  await until(() => run.calls().length === 4);
  return { ...hosts, run };
}
