import { awaiting, checks, until } from '../support/cli';
import { expectProven, guarded, SHARED, SOON_LOST, team } from './team';

test('when a host is killed for good at the head of the train, the commit behind is checked anew', async () => {
  const { remote, first: survivor, second: lost } = await team();
  await Promise.all([survivor.start(), lost.start()]);
  const graph = guarded({ a: {}, b: {} });
  const onLost = `case "$PWD $EXECGRAPH_NODE" in '${lost.site.env.EXECGRAPH_HOME}'*' '[ab])`;
  graph.verification.required_checks.unshift(`${onLost} echo >> '$DIR/stuck'; ${awaiting('never')};; esac`);
  const script = { a: [{ usual: true as const, waitFor: 'a' }], b: [{ usual: true as const, waitFor: 'b' }] };
  const run = await survivor.site.plan(graph, script).start(...SOON_LOST);
  await until(() => run.calls().length === 2);
  const [ahead, behind] = [lost, survivor].map((host) => host.calls(run)[0].name);
  run.open(ahead);
  await until(() => run.lines('stuck').length > 0);
  run.open(behind);
  await until(() => run.lines('checked').length === 2);
  expect(survivor.repo.files(run.lines('checked')[1])).toEqual(['README.md', 'a.txt', 'b.txt']);
  await lost.kill();

  expectProven(remote, run, (await run.watch()).json);
  expect([run.landed(), run.calls().length]).toEqual([[behind, ahead], 2]);
});

/** The first host is checking the base, and the second has nothing to do. */
async function checkingBase(flags: string[]) {
  const { first, second } = await team();
  await first.start();
  const check = `test -e a.txt || echo base >> '$DIR/checks'; ${awaiting('go')}`;
  const run = await first.site.plan({ ...checks(check), nodes: { a: {} } }).start(...flags);
  await until(() => run.lines('checks').length === 1);
  await second.start();
  return { first, second, run };
}

test("the run's own check starts again elsewhere when its host is killed for good", async () => {
  const { first, second, run } = await checkingBase(SOON_LOST);
  await first.kill();
  run.open('go');
  expect((await second.cli(run, 'watch', '--json')).json.state).toBe('done');
  expect(run.lines('checks')).toEqual(['base', 'base']);
});

test("a worker that is back in time adopts the run's own check, which no other host repeats", async () => {
  const { first, run } = await checkingBase(SHARED);
  first.worker.child.kill();
  await first.worker;
  await first.start();
  run.open('go');
  expect((await run.watch()).json.state).toBe('done');
  expect(run.lines('checks')).toEqual(['base']);
});
