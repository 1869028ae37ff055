import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '../support/cli';
import { expectProven, guarded, hasTimedOut, refOf, SOON_LOST, team } from './team';

test('a landing that a frozen host had begun is made by another, and its late push changes nothing', async () => {
  const { remote, first: frozen, second: other } = await team();
  await frozen.start();
  frozen.holdLandings();
  const run = await frozen.site.plan(guarded({ a: {}, b: { depends_on: ['a'] } })).start(...SOON_LOST);
  await until(() => frozen.isHoldingLanding);
  const decided = remote.git('rev-parse', refOf(run, 'work/a'));
  frozen.freeze();
  await other.start();
  const { json: status } = await other.cli(run, 'watch', '--json');
  expectProven(remote, run, status);
  expect(status.nodes[0].commit).toBe(decided);
  expect(run.calls().map(({ name }) => name)).toEqual(['a', 'b']);

  const refs = () => [remote.git('rev-parse', refOf(run, 'tip')), remote.git('ls-tree', '-r', refOf(run, 'records'))];
  const before = refs();
  rmSync(join(frozen.dir, 'hold'));
  frozen.thaw();
  await until(() => !frozen.hasWorkspaces(run));
  expect((await run.status()).state).toBe('done');
  expect([refs(), run.landed()]).toEqual([before, ['a', 'b']]);
});

test('a lost host that gets its node back stops its earlier agent first', async () => {
  const { remote, first: host } = await team();
  await host.start();
  const script = { a: [{ write: { 'a.txt': 'unsaved\n' }, waitFor: 'never' }] };
  const run = await host.site.plan(guarded({ a: {} }), script).start(...SOON_LOST);
  const { pid } = await until(() => run.calls()[0]);
  run.setScript({ a: [{ sh: `! kill -0 ${pid} && echo anew >> a.txt` }] });
  const status = await run.status();
  host.worker.child.kill('SIGSTOP');
  await until(() => hasTimedOut(status, 'a'));
  host.thaw();
  expectProven(remote, run, (await run.watch()).json);
  expect([run.calls().length, run.read('a.txt')]).toEqual([2, 'anew']);
  expect(remote.git('show', `${refOf(run, 'work/a')}:a.txt`)).toBe('unsaved');
});
