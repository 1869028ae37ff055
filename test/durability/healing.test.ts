// Services that die with nobody watching, and the environment that a run gets afterwards.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { isAlive, Site, type Trial, until } from '../support/cli';
import { makeRepo, Repo, tempDir } from '../support/repo';

let site: Site;
const bin = tempDir();
const awake = join(bin, 'awake');
beforeAll(async () => {
  site = await Site.open();
  writeFileSync(awake, '');
  writeFileSync(join(bin, 'caffeinate'), `#!/bin/sh\necho on >> '${awake}'; shift; "$@"; echo off >> '${awake}'`, {
    mode: 0o755,
  });
  // A git that needs a variable, as wrappers do.
  site.env.REAL_GIT = (await site.shell('command -v git')).stdout.trim();
  writeFileSync(join(bin, 'git'), '#!/bin/sh\nexec "$REAL_GIT" "$@"', { mode: 0o755 });
  site.env.PATH = bin + delimiter + site.env.PATH;
});

/** A run whose first agent is at work, and whose second writes down a variable. */
async function startWith(KEY: string): Promise<Trial> {
  const trial = site.plan(
    { nodes: { a: {}, b: { depends_on: ['a'] } } },
    { a: [{ usual: true, waitFor: 'go' }], b: [{ sh: 'echo "${KEY-none}" > b.txt' }] },
  );
  await site.cliWith({ KEY }, 'run', trial.file, '--id', trial.id, '--detach');
  await until(() => trial.calls()[0]);
  return trial;
}

const isDone = async (trial: Trial) => (await trial.status()).state === 'done';

test('the machine is kept awake while a run is at work, and no longer', async () => {
  const trial = await startWith('');
  await until(() => readFileSync(awake, 'utf8') === 'on\n');
  trial.open('go');
  await until(() => readFileSync(awake, 'utf8') === 'on\noff\n');
  expect(await isDone(trial)).toBe(true);
});

test('it is kept awake for an agent that still works in a paused run', async () => {
  const trial = await startWith('');
  await trial.cli('pause');
  // The next worker never sees the run other than paused.
  await site.cli('down');
  await until(() => readFileSync(awake, 'utf8').endsWith('off\n'));
  await site.services();
  await until(() => readFileSync(awake, 'utf8').endsWith('on\n'));
  expect((await trial.status()).state).toBe('paused');
  await trial.cli('cancel');
});

test('a worker that is killed again and again comes back, and each run keeps its own environment', async () => {
  const trials = [await startWith('first-key'), await startWith('second-key')];
  for (let round = 0; round < 2; round++) {
    const [{ pid }] = (await site.services()).workers;
    process.kill(pid, 'SIGKILL');
    await until(async () => !isAlive(pid) && (await trials[0].status()).worker_up);
  }
  for (const trial of trials) trial.open('go');
  for (const trial of trials) await until(() => isDone(trial));
  expect(trials.map((trial) => [trial.read('b.txt'), trial.calls().length])).toEqual([
    ['first-key', 2],
    ['second-key', 2],
  ]);
});

test('runs go on by themselves when the worktree that started their worker is removed', async () => {
  const main = site.beside(makeRepo());
  const tree = join(tempDir(), 'side');
  main.repo.git('worktree', 'add', '--quiet', tree);
  const trials = [site.beside(new Repo(tree)), main].map((where) =>
    where.plan({ nodes: { a: {} } }, { a: [{ usual: true, waitFor: 'go' }] }),
  );
  for (const trial of trials) await trial.start().then(() => until(() => trial.calls()[0]));
  const [{ pid }] = (await main.services()).workers;
  main.repo.git('worktree', 'remove', tree);
  await until(() => !isAlive(pid));
  expect(trials.map((trial) => isAlive(trial.calls()[0].pid))).toEqual([true, true]);
  for (const trial of trials) {
    trial.open('go');
    await until(async () => (await main.cli('status', '--run', trial.id, '--json')).json.state === 'done');
    expect(trial.calls()).toHaveLength(1);
  }
  // Its worker would keep the server up through the `down` of later tests.
  await main.cli('down');
});

test("after `down`, a run says that its environment is lost, takes no other run's, and is given one by `watch`", async () => {
  const lost = await startWith('first-key');
  const { stopped } = (await site.cli('down', '--json')).json;
  expect(stopped.workers).toHaveLength(1);
  const other = await startWith('other-key');
  for (const trial of [lost, other]) trial.open('go');
  await until(() => isDone(other));
  await until(async () => (await lost.status()).stalls.length > 0);
  expect([(await lost.status()).stalls[0].kind, lost.calls('b')]).toEqual(['environment', []]);
  expect((await lost.cli('status')).stdout).toContain(`execgraph watch --run ${lost.id}`);
  expect((await site.cli('doctor')).stdout).toContain(`warning run ${lost.id}: The run's environment was lost`);

  expect((await site.cliWith({ KEY: 'later-key' }, 'watch', '--run', lost.id)).code).toBe(0);
  expect(lost.read('b.txt')).toBe('later-key');
});

test('a server whose record is deleted is stopped, since no command could do that any more', async () => {
  const trial = await startWith('');
  const { server } = await site.services();
  rmSync(join(site.env.EXECGRAPH_HOME, 'server/server.json'));
  await until(() => !isAlive(server.pid));
  trial.open('go');
  await until(() => isDone(trial));
  expect(trial.calls()).toHaveLength(2);
});

test('a damaged database gets one message, whose commands recover', async () => {
  const trial = await startWith('');
  expect((await site.cli('down')).stdout).toContain('takes it up again with the environment of its shell');
  writeFileSync(join(site.env.EXECGRAPH_HOME, 'server/database/temporal.db'), 'junk'.repeat(10_000));
  await site.shell('rm -f "$EXECGRAPH_HOME"/server/database/temporal.db-*');
  const { code, stderr } = await trial.watch();
  expect([code, stderr.match(/database is damaged/g)]).toEqual([1, ['database is damaged']]);
  expect((await site.cli('doctor')).stdout.match(/.*database is damaged/g)).toEqual([
    "FAILED  Temporal: Temporal's database is damaged",
  ]);
  expect((await trial.cli('status')).stdout).toContain('database is damaged');

  trial.open('go');
  const commands = stderr
    .match(/^ {4}.*/gm)
    .join('\n')
    .replaceAll('<id>', trial.id);
  expect(await site.shell(`set -e\n${commands}`)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('2/2 done'),
  });
});
