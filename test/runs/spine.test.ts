import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { checks, gates, Site, states, until } from '../support/cli';
import { makeRepo } from '../support/repo';

let site: Site;
beforeAll(async () => {
  site = await Site.open(makeRepo({ 'README.md': 'A project.\n', '.gitignore': 'ignored/\n.env\n' }));
});

const parallel = { parallel_execution: 'allowed' };

test('a migration and three components land in two phase children, one checked commit each', async () => {
  const component = (id: string) => ({ depends_on: ['schema'], ...checks(`test -f ${id}.txt && test -f schema.txt`) });
  // Each of the three ends only once all have started.
  const script = (open: string, waitFor: string) => [{ usual: true as const, open, waitFor }];
  const trial = site.plan(
    {
      execution_policy: parallel,
      ...checks('test -f README.md'),
      nodes: { schema: {}, a: component('a'), b: component('b'), c: component('c') },
    },
    {
      schema: [{ usual: true, report: { status: 'DONE', summary: 'The table is called orders.' } }],
      a: script('a', 'b'),
      b: script('b', 'c'),
      c: script('c', 'a'),
    },
  );
  const { code, json } = await trial.run();
  expect({ code, ...json }).toMatchObject({
    code: 0,
    state: 'done',
    strategy: 'HYBRID',
    branch: trial.branch,
    gates: [],
  });
  expect(json.nodes.map(({ id, phase }) => `${id} ${phase}`)).toEqual(['schema 1', 'a 2', 'b 2', 'c 2']);
  expect(trial.landed().sort()).toEqual(['a', 'b', 'c', 'schema']);
  expect(json.nodes.map(({ commit }) => commit).sort()).toEqual(
    site.repo.git('rev-list', `main..${trial.branch}`).split('\n').sort(),
  );
  expect(trial.calls('a')[0].prompt).toContain('The table is called orders.');

  const history = (await site.temporal('workflow', 'show', '-w', json.workflow_id, '-o', 'json')).json;
  const children = history.events.flatMap(
    (event) => event.childWorkflowExecutionCompletedEventAttributes?.workflowExecution.workflowId ?? [],
  );
  expect(children).toEqual([`${json.workflow_id}/phase/1`, `${json.workflow_id}/phase/2`]);

  const [repo] = readdirSync(join(site.env.EXECGRAPH_HOME, 'repos'));
  const dir = join(site.env.EXECGRAPH_HOME, 'repos', repo, 'runs', trial.id);
  expect([existsSync(dir), existsSync(join(dir, 'workspaces'))]).toEqual([true, false]);
});

test('by default nothing starts until it is activated, and independent nodes do not overlap', async () => {
  const trial = site.plan(
    {
      execution_policy: { require_human_activation: undefined },
      nodes: { a: {}, b: {}, c: {}, d: { depends_on: ['c'] } },
    },
    { b: [{ usual: true, sh: 'sleep 0.3' }], c: [{ usual: true, sh: 'sleep 0.3' }] },
  );
  const first = await trial.run();
  expect([first.code, first.json.state]).toEqual([3, 'waiting']);
  expect(gates(first.json)).toEqual(['a/1 activation', 'b/1 activation', 'c/1 activation']);
  expect(trial.calls()).toEqual([]);

  const input = JSON.stringify({ nodes: ['a'], by: 'someone' });
  await site.temporal('workflow', 'signal', '-w', first.json.workflow_id, '--name', 'activate', '--input', input);
  await until(async () => states(await trial.status()).a === 'done');
  expect(states(await trial.status())).toEqual({ a: 'done', b: 'ready', c: 'ready', d: 'planned' });

  expect((await trial.steer('activate', '--all')).code).toBe(0);
  expect(trial.mostAtOnce()).toBe(1);
});

test('naming several nodes in one activate lets just those overlap, and an early activation is remembered', async () => {
  const trial = site.plan(
    { execution_policy: { require_human_activation: true }, nodes: { a: {}, b: {}, c: { depends_on: ['a'] } } },
    { a: [{ usual: true, open: 'a', waitFor: 'b' }], b: [{ usual: true, open: 'b', waitFor: 'a' }] },
  );
  await trial.run();
  expect((await trial.cli('activate', 'c')).stdout).toContain('remembered: c');
  expect((await trial.steer('activate', 'a', 'b')).code).toBe(0);
  expect(
    trial
      .events()
      .map(({ name, event }) => `${name} ${event}`)
      .slice(-2),
  ).toEqual(['c start', 'c end']);
});

describe('what must not land', () => {
  test('a claim of success with nothing written', async () => {
    const trial = site.plan({ nodes: { a: checks('true') } }, { a: [{ report: { status: 'DONE' } }] });
    const { code, json } = await trial.run();
    expect([code, json.nodes[0].state, json.nodes[0].outcome, trial.landed()]).toEqual([
      3,
      'blocked',
      'retry_or_block',
      [],
    ]);
    expect(trial.calls()).toHaveLength(2);
  });

  test('a check that passes only thanks to an ignored file', async () => {
    const trial = site.plan(
      { nodes: { a: checks('test -f ignored/x') } },
      { a: [{ write: { 'a.txt': 'a', 'ignored/x': '' } }] },
    );
    const { json } = await trial.run();
    expect([gates(json), trial.landed()]).toEqual([['a/1 blocked'], []]);
    expect(json.gates[0].question).toContain('test -f ignored/x');
  });

  test('the later of two changes that pass alone and fail together', async () => {
    const trial = site.plan(
      { execution_policy: parallel, ...checks('! { test -f a.txt && test -f b.txt; }'), nodes: { a: {}, b: {} } },
      { a: [{ usual: true, waitFor: 'b' }], b: [{ usual: true, open: 'b', waitFor: 'go' }] },
    );
    await trial.start();
    await until(() => trial.landed().length > 0);
    trial.open('go');
    const { json } = await trial.watch();
    expect([states(json), trial.landed()]).toEqual([{ a: 'done', b: 'blocked' }, ['a']]);
    // Its fix round was on the new tip, and its work is kept.
    expect(site.repo.files(json.nodes[1].work)).toEqual(expect.arrayContaining(['a.txt', 'b.txt']));
  });
});

test('an agent that keeps dying is called three times: narrower, then on the top tier', async () => {
  const trial = site.plan(
    { nodes: { a: { files: ['half.txt'] } } },
    { a: [{ write: { 'half.txt': 'half' }, exit: 1 }] },
  );
  const { code, json } = await trial.run();
  expect(trial.calls().map(({ tier }) => tier)).toEqual(['standard', 'standard', 'capable']);
  expect(trial.calls()[1].prompt).toMatch(/It had written these files.*\n- half\.txt/);
  expect([code, json.nodes[0].delegation_failed]).toEqual([3, true]);
  expect((await trial.cli('status')).stdout).toMatch(/delegation failed/i);
});

test("an agent's git commands leave the user's repository as it was", async () => {
  const { repo } = site;
  repo.write({ 'README.md': 'Stashed.\n' }).git('stash');
  repo.write({ 'README.md': 'Dirty.\n', 'untracked.txt': 'x' });
  const before = repo.state();
  const sh =
    'git stash pop; git config user.name Agent; git config user.email a@example.com; git add -A; git commit -m mine';
  const trial = site.plan({ nodes: { a: {} } }, { a: [{ usual: true, sh }] });
  const { code, stderr } = await trial.run();
  expect([code, trial.landed(), trial.read('README.md')]).toEqual([0, ['a'], 'A project.']);
  expect(stderr).toMatch(/without 2 uncommitted changes/);
  expect(repo.state()).toEqual(before);
  repo.write({ 'untracked.txt': null }).git('checkout', '.');
});

test('setup and copy reach both the agent and the checks, and never land', async () => {
  site.repo.write({ '.env': 'KEY=1\n' });
  const ready = 'test -f .env && test -f ignored/installed';
  const trial = site.plan(
    {
      workspace: { setup: 'mkdir -p ignored && touch ignored/installed && echo >> $DIR/setups', copy: ['.env'] },
      nodes: { a: checks(ready), b: checks(ready), c: checks(ready) },
    },
    { a: [{ usual: true, sh: ready }] },
  );
  expect((await trial.run()).code).toBe(0);
  expect(trial.files()).toEqual(['.gitignore', 'README.md', 'a.txt', 'b.txt', 'c.txt']);
  // Once for the agents' workspace and once for the checks', not once for each node.
  expect(trial.lines('setups')).toHaveLength(2);
});

test('checks of a stage run together, and a later stage only if the earlier passed', async () => {
  const meet = (mine: string, other: string) => ({
    stage: 1,
    run: `touch $DIR/${mine}; while [ ! -e $DIR/${other} ]; do sleep 0.05; done`,
  });
  const trial = site.plan({
    execution_policy: { max_fix_rounds: 0 },
    nodes: {
      a: checks(meet('x', 'y'), meet('y', 'x'), { stage: 2, run: 'false' }, { stage: 3, run: 'touch $DIR/third' }),
    },
  });
  expect(gates((await trial.run()).json)).toEqual(['a/1 blocked']);
  expect(existsSync(join(trial.dir, 'third'))).toBe(false);
});

test('NO_CHANGE is done with no commit, if the checks pass', async () => {
  const nothing = [{ report: { status: 'NO_CHANGE' } }];
  const trial = site.plan({ nodes: { a: checks('true'), b: checks('false') } }, { a: nothing, b: nothing });
  const { json } = await trial.run();
  expect(json.nodes).toMatchObject([{ state: 'done', commit: null }, { state: 'blocked' }]);
  expect(trial.landed()).toEqual([]);
});
