import { awaiting, checks, Site, type Trial, until } from '../support/cli';

let site: Site;
beforeAll(async () => void (site = await Site.open()));

const IDS = ['a', 'b', 'c', 'd'];
const nodes = Object.fromEntries(IDS.map((id) => [id, {}]));
const parallel = { parallel_execution: 'allowed' };

/** A whole-tree check that logs its start and its end. On the base it does nothing. */
const logged = (log: string, body: string) =>
  `test -n "$(ls ?.txt)" || exit 0
  echo start $EXECGRAPH_NODE $(git rev-parse HEAD^{tree}) $(ls ?.txt | cut -c1 | tr -d '\\n') >> '$DIR/${log}'
  ${body}
  code=$?
  echo end $EXECGRAPH_NODE $(git rev-parse HEAD^{tree}) $code >> '$DIR/${log}'
  exit $code`;

const entries = (trial: Trial, event: string, log = 'log') =>
  trial
    .lines(log)
    .map((line) => line.split(' '))
    .filter(([kind]) => kind === event)
    .map(([, node, tree, detail]) => ({ node, tree, detail }));

/** What each distinct tree held that was checked for a node, such as `abc`. */
const checkedFor = (trial: Trial, id: string) => [
  ...new Set(entries(trial, 'start').flatMap(({ node, detail }) => (node === id ? detail : []))),
];

function mostAtOnce(trial: Trial, log: string): number {
  let now = 0;
  return Math.max(...trial.lines(log).map((line) => (now += line.startsWith('start') ? 1 : -1)));
}

function uncheckedTrees(trial: Trial): string[] {
  const passed = entries(trial, 'end').flatMap(({ tree, detail }) => (detail === '0' ? tree : []));
  const landed = site.repo.git('log', '--format=%T', `HEAD..${trial.branch}`).split('\n');
  return landed.filter((tree) => !passed.includes(tree));
}

/** Lets the agents finish one after another, and returns while the check of each is still running. */
async function formTrain(trial: Trial): Promise<void> {
  await trial.start();
  await until(() => trial.calls().length === IDS.length);
  for (const id of IDS) {
    trial.open(`finish-${id}`);
    await until(() => checkedFor(trial, id).length > 0);
  }
}

const heldAgents = Object.fromEntries(IDS.map((id) => [id, [{ usual: true as const, waitFor: `finish-${id}` }]]));

test('when one fails, only those behind it are rebuilt, and they are not blamed', async () => {
  const trial = site.plan(
    { nodes, execution_policy: parallel, ...checks(logged('log', `${awaiting('go')}; ! grep broken ?.txt`)) },
    { ...heldAgents, b: [{ write: { 'b.txt': 'broken\n' }, waitFor: 'finish-b' }, { usual: true }] },
  );
  await formTrain(trial);
  expect(entries(trial, 'end')).toEqual([]);
  trial.open('go');
  expect((await trial.watch()).code).toBe(0);

  expect(trial.landed()).toEqual(['a', 'c', 'd', 'b']);
  expect(IDS.map((id) => checkedFor(trial, id))).toEqual([['a'], ['ab', 'abcd'], ['abc', 'ac'], ['abcd', 'acd']]);
  expect(entries(trial, 'start').filter(({ node }) => node === 'a')).toHaveLength(1);
  expect(checkedFor(trial, 'run')).toEqual(['abcd']);
  expect(IDS.map((id) => trial.calls(id).length)).toEqual([1, 2, 1, 1]);
  expect(uncheckedTrees(trial)).toEqual([]);
});

test('checks in the train take turns for a resource', async () => {
  // No first check ends until all have started, so all want the resource at once.
  const together = logged('log', `while [ $(grep -c start '$DIR/log') -lt ${IDS.length} ]; do sleep 0.05; done`);
  const alone = { run: logged('db', 'sleep 0.3'), resources: ['db'] };
  const trial = site.plan({ nodes, execution_policy: parallel, ...checks(together, alone) });
  expect((await trial.run()).code).toBe(0);
  expect([mostAtOnce(trial, 'log'), mostAtOnce(trial, 'db'), entries(trial, 'end', 'db').length]).toEqual([
    4,
    1,
    4 + 1,
  ]);
});

test('no more checks run at once than the cap allows', async () => {
  const trial = site.plan({
    nodes,
    execution_policy: { ...parallel, max_concurrent_checks: 2 },
    ...checks(logged('log', `${awaiting('go')}; sleep 0.3`)),
  });
  await trial.start();
  await until(async () => (await trial.status()).nodes.every(({ step }) => step === 'land'));
  await until(() => entries(trial, 'start').length >= 2);
  trial.open('go');
  expect((await trial.watch()).code).toBe(0);
  expect([mostAtOnce(trial, 'log'), trial.landed().length, uncheckedTrees(trial)]).toEqual([2, 4, []]);
});
