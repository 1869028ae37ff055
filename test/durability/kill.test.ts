import { appendFileSync, cpSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { checks, CLI, exec, isAlive, Site, until } from '../support/cli';
import { tempDir } from '../support/repo';

let site: Site;
beforeAll(async () => {
  site = await Site.open();
});

const held = [{ usual: true as const, waitFor: 'go' }];
const names = (trial) => trial.calls().map(({ name }) => name);

test('after kill -9 of the CLI, the worker and the server while three agents work, the run finishes by itself', async () => {
  const node = (id: string) => checks(`echo ${id} >> $DIR/checked`);
  const trial = site.plan(
    { execution_policy: { parallel_execution: 'allowed' }, nodes: { a: node('a'), b: node('b'), c: node('c') } },
    { a: held, b: held, c: [{ usual: true, waitFor: 'unseen' }] },
  );
  const running = trial.run();
  await until(() => trial.calls().length === 3);
  const { server, workers } = await site.services();
  const killed = [running.child.pid, workers[0].pid, server.pid];
  for (const pid of killed) process.kill(pid, 'SIGKILL');
  await until(() => !killed.some(isAlive));

  trial.open('unseen');
  await until(() => !isAlive(trial.calls('c')[0].pid));
  await until(() => trial.landed().length === 1);
  trial.open('go');

  // `status` starts nothing.
  await until(async () => (await trial.status()).state === 'done');
  expect((await trial.status()).cost.calls).toBe(3);
  expect([names(trial).sort(), trial.landed().sort()]).toEqual([
    ['a', 'b', 'c'],
    ['a', 'b', 'c'],
  ]);
  // `c` landed on its own base, so its one result stood for the landing too.
  expect(trial.lines('checked').filter((id) => id === 'c')).toHaveLength(1);
});

test('one agent call outlasts a freeze past the heartbeat timeout, and then a new build of the worker', async () => {
  const trial = await site.plan({ nodes: { a: {} } }, { a: held }).start();
  const { pid: agent } = await until(() => trial.calls()[0]);
  const id = `${(await trial.status()).workflow_id}/node/a`;
  const { server, workers } = await site.services();
  const attempt = async () => {
    const described = await site.temporalAt(server.address, 'workflow', 'describe', '-w', id, '-o', 'json');
    return described.json.pendingActivities[0].attempt;
  };

  process.kill(workers[0].pid, 'SIGSTOP');
  await until(async () => (await attempt()) > 1).finally(() => process.kill(workers[0].pid, 'SIGCONT'));

  const installed = tempDir();
  for (const part of ['dist', 'package.json'])
    cpSync(join(dirname(CLI), '..', part), join(installed, part), { recursive: true });
  symlinkSync(join(dirname(CLI), '../node_modules'), join(installed, 'node_modules'));
  appendFileSync(join(installed, 'dist/cli.js'), '\n// The next version.\n');
  const upgraded = (...args: string[]) =>
    exec(process.execPath, [join(installed, 'dist/cli.js'), ...args], { cwd: site.repo.root, env: site.env });
  expect(await upgraded('up')).toMatchObject({ code: 0, stderr: expect.stringContaining('Replacing a worker') });
  expect([isAlive(workers[0].pid), isAlive(agent)]).toEqual([false, true]);

  trial.open('go');
  const { code, json } = await upgraded('watch', '--json', '--run', trial.id);
  expect([code, json.error]).toEqual([0, undefined]);
  expect([json.cost.calls, names(trial), trial.landed()]).toEqual([1, ['a'], ['a']]);
});

test("when Temporal's database is lost, cancel closes the run and run --from goes on", async () => {
  const steps = [{ write: { 'b.txt': 'half\n' }, waitFor: 'never' }, { sh: 'echo rest >> b.txt' }];
  const trial = await site.plan({ nodes: { a: {}, b: { depends_on: ['a'] } } }, { b: steps }).start();
  const agent = await until(() => trial.calls('b')[0]);
  await site.cli('down');
  rmSync(join(site.env.EXECGRAPH_HOME, 'server/database'), { recursive: true });

  expect(await trial.watch()).toMatchObject({ code: 1, stderr: expect.stringContaining('does not know the run') });
  expect(
    await until(async () => (await trial.status()).stalls.find(({ kind }) => kind === 'connection')),
  ).toMatchObject({
    reason: expect.stringContaining('does not know the run'),
  });
  expect([(await trial.cli('cancel')).code, isAlive(agent.pid)]).toEqual([0, false]);
  const { code, json } = await site.cli('run', '--from', trial.id, '--json');
  expect([code, names(trial), site.repo.git('show', `${json.branch}:b.txt`)]).toEqual([
    0,
    ['a', 'b', 'b'],
    'half\nrest',
  ]);
});
