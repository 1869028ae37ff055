// These tests tell one story about one home, in order, since every start costs seconds.
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, rmSync, statSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { hostQueue, sharedQueue } from '../../src/temporal/queues';
import { choosePorts } from '../../src/temporal/server/ports';
import { recordServer } from '../../src/temporal/server/record';
import { waitFor } from '../../src/os/wait';
import { holderOf } from '../../src/os/file-lock';
import { watchdogLock } from '../../src/worker/watchdog-link';
import { sendEnvironment, serveRemote } from '../../src/worker/control';
import { workerIsUp, workerLog } from '../../src/worker/record';
import { alive, cli, cliFile, execute, folder, git, gone, inRepository, json, kill, start } from './harness';

// Too deep for the path of a socket.
const home = join(folder(), 'deep'.repeat(30));
let shell, server, worker, remoteQueue;

async function up(env = {}) {
  const services = await json({ ...shell, env }, 'up');
  server = services.server;
  worker = services.workers[0].pid;
  return services;
}
const look = (run = 'any', queue = hostQueue(shell.repo)) => execute(server, queue, 'look', run);

beforeAll(async () => {
  shell = await inRepository(home);
  // As if an earlier server had had these, so that no other test's server competes for them.
  await recordServer({ state: 'ready', process: { boot: 'earlier', pid: 1, start: 0 }, ports: await choosePorts({}) });
});

test('two commands at once get one server and one worker, and a third changes nothing', async () => {
  expect(workerIsUp(shell.repo)).toBe(false);
  const [first, second] = await Promise.all([up({ SECRET: 'nwo' }), up({ SECRET: 'nwo' })]);
  expect(second).toEqual(first);
  expect(await up()).toEqual(first);
  expect(workerIsUp(shell.repo)).toBe(true);
  expect((await look()).pid).toBe(worker);
});

test('a run gets the environment lent to it, which is never on disk, and other runs get none', async () => {
  await sendEnvironment(shell.repo, 'one', { SECRET: 'dlo' });
  await sendEnvironment(shell.repo, 'one', { SECRET: 'terces-tnel' });
  expect((await look('one')).secret).toBe('lent-secret');
  expect((await look('two')).secret).toBe('');
  expect(spawnSync('grep', ['-rl', '-D', 'skip', 'terces-tnel', home]).status).toBe(1);
});

test('a running worker takes on a remote, and refuses one that it cannot use', async () => {
  const bare = folder();
  git(bare, 'init', '--bare');
  git(shell.cwd, 'remote', 'add', 'origin', bare);
  await serveRemote(shell.repo, 'origin');
  await expect(serveRemote(shell.repo, 'nowhere')).rejects.toThrow(/nowhere/);

  remoteQueue = await sharedQueue(shell.repo, 'origin');
  expect(await look('any', remoteQueue)).toMatchObject({ queue: remoteQueue, remotes: ['origin'] });
});

test('the worker survives a freeze', async () => {
  process.kill(worker, 'SIGSTOP');
  await up();
  const looking = look();
  process.kill(worker, 'SIGCONT');
  expect((await looking).pid).toBe(worker);
});

test('the worker follows a server that comes back on another port', async () => {
  const before = { server, worker };
  await kill(server.pid);
  const squatter = createServer((socket) => socket.destroy());
  const port = Number(server.address.split(':')[1]);
  // A killed process's last threads hold its ports for a moment.
  await waitFor(() => once(squatter.listen(port, '127.0.0.1'), 'listening').catch(() => false));
  await up().finally(() => squatter.close());

  expect(server.address).not.toBe(before.server.address);
  expect(await look('one')).toMatchObject({ pid: before.worker, secret: 'lent-secret' });
});

test('a server that comes back keeps its ports', async () => {
  const before = server;
  await kill(server.pid);
  await up();
  expect(server).toMatchObject({ address: before.address });
  expect((await look()).pid).toBe(worker);
});

test('a full log is moved aside', async () => {
  appendFileSync(workerLog(shell.repo), Buffer.alloc(6 << 20));
  await waitFor(() => statSync(workerLog(shell.repo)).size < 1 << 20);
  expect(statSync(`${workerLog(shell.repo)}.1`).size).toBeGreaterThanOrEqual(6 << 20);
});

test('a new build replaces the worker, keeps its remotes and leaves its jobs running', async () => {
  const before = { server, worker };
  const job = await execute(server, hostQueue(shell.repo), 'startJob');
  try {
    appendFileSync(cliFile, '\n// another build\n');
    await up();
    expect(server).toEqual(before.server);
    expect(alive(before.worker)).toBe(false);
    expect(await look('any', remoteQueue)).toMatchObject({ pid: worker, remotes: ['origin'] });
    expect(alive(job)).toBe(true);
  } finally {
    await kill(job);
  }
});

test("a worker that follows one of another build has its runs' environments", async () =>
  expect(await look('one')).toMatchObject({ pid: worker, secret: 'lent-secret' }));

test("with no run open, a worker that is killed stays down, and the next lends no run its shell's environment", async () => {
  const watchdog = holderOf(watchdogLock(shell.repo)).pid;
  await kill(worker);
  await gone(watchdog);
  expect(workerIsUp(shell.repo)).toBe(false);
  await sendEnvironment(shell.repo, 'one', { SECRET: 'ydobon' });
  await up({ SECRET: 'hserf' });
  expect(await look('one')).toMatchObject({ pid: worker, secret: '' });
});

test('a foreground worker takes over, serves metrics, is never replaced, and ends on SIGTERM', async () => {
  const background = worker;
  const { grpc: port } = await choosePorts({});
  const { child, output, ended } = start(
    { ...shell, env: { SECRET: 'nwo' } },
    'worker',
    '--max-nodes=2',
    `--metrics=${port}`,
  );
  try {
    await waitFor(() => output.stderr.includes('serves') || child.exitCode !== null);
    expect(alive(background)).toBe(false);
    expect(await look()).toMatchObject({ pid: child.pid, maxNodes: 2, secret: 'own' });
    expect(await (await fetch(`http://127.0.0.1:${port}/metrics`)).text()).toContain('temporal_workflow_completed');

    appendFileSync(cliFile, '\n// yet another build\n');
    expect((await up()).workers).toEqual([{ pid: child.pid }]);
    expect(await cli(shell, 'worker')).toMatchObject({ code: 1, stderr: expect.stringContaining('already serves') });
  } finally {
    child.kill();
  }
  expect(await ended).toMatchObject({ code: 0, stdout: '', stderr: expect.stringContaining('agents carry on') });
});

test.each([
  ['--max-nodes=0', /whole number/],
  ['--metrics=somewhere', /takes a port/],
  ['--metrics=127.0.0.1:70000', /takes a port/],
])('worker %s is bad input', async (flag, message) => {
  expect(await cli(shell, 'worker', flag)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
});

test('down leaves the server to another repository, whose worker ends when that is removed', async () => {
  const other = await inRepository(home);
  const [, { workers }] = await Promise.all([up(), json(other, 'up')]);
  const { stdout } = await cli(shell, 'down');
  expect(stdout).toMatch(/^Stopped 1 worker\.\nThe server stays up.*\nIf a run is open, its agents carry on/);
  expect([worker, server.pid, workers[0].pid].map(alive)).toEqual([false, true, true]);

  rmSync(other.cwd, { recursive: true });
  await gone(workers[0].pid);
  expect(await json(shell, 'down')).toEqual({ stopped: { server: { pid: server.pid }, workers: [] } });
  expect(alive(server.pid)).toBe(false);
});

test('removing the home ends its worker and its server', async () => {
  await up();
  rmSync(home, { recursive: true, maxRetries: 5 });
  await Promise.all([gone(worker), gone(server.pid)]);
  expect(await json({ home }, 'down')).toEqual({ stopped: { server: null, workers: [] } });
});
