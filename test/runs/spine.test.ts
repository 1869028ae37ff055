import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { awaiting, checks, gates, type Result, Site, states, type Trial, until } from '../support/cli';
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

test('by default nothing starts until `activate`, which takes a node ahead of time, several together, or all', async () => {
  const trial = site.plan(
    {
      execution_policy: { require_human_activation: undefined },
      nodes: { a: {}, b: {}, c: { depends_on: ['a'] }, d: {} },
    },
    { a: [{ usual: true, open: 'a', waitFor: 'b' }], b: [{ usual: true, open: 'b', waitFor: 'a' }] },
  );
  const { code, json } = await trial.run();
  expect([code, json.state, trial.calls()]).toEqual([3, 'waiting', []]);
  expect(gates(json)).toEqual(['a/1 activation', 'b/1 activation', 'd/1 activation']);

  expect((await trial.cli('activate', 'c')).stdout).toContain('remembered: c');
  expect(gates((await trial.steer('activate', 'a', 'b')).json)).toEqual(['d/1 activation']);
  expect((await trial.steer('activate', '--all')).code).toBe(0);
  const events = trial.events().map(({ name, event }) => `${name} ${event}`);
  expect(events.slice(-4)).toEqual(['c start', 'c end', 'd start', 'd end']);
});

describe('in a run where nothing may land', () => {
  const meet = (mine: string, other: string) => ({ stage: 1, run: `touch $DIR/${mine}; ${awaiting(other)}` });
  const nothing = [{ report: { status: 'NO_CHANGE' } }];
  let trial: Trial;
  let result: Result;
  const nodeOf = (id: string) => result.json.nodes.find((node) => node.id === id);
  const gateOf = (id: string) => result.json.gates.find((gate) => gate.node === id);
  beforeAll(async () => {
    trial = site.plan(
      {
        execution_policy: { max_fix_rounds: 0 },
        nodes: {
          claims: checks('true'),
          ignored: checks('test -f ignored/x'),
          dies: { files: ['half.txt'] },
          staged: checks(
            meet('x', 'y'),
            meet('y', 'x'),
            { stage: 2, run: 'false' },
            { stage: 3, run: 'touch $DIR/third' },
          ),
          holds: checks('true'),
          fails: checks('false'),
        },
      },
      {
        claims: [{ report: { status: 'DONE' } }],
        ignored: [{ write: { 'ignored.txt': 'a', 'ignored/x': '' } }],
        dies: [{ write: { 'half.txt': 'half' }, exit: 1 }],
        holds: nothing,
        fails: nothing,
      },
    );
    result = await trial.run();
  });

  test('nothing does, and a person is asked', () => {
    const blocked = ['claims', 'ignored', 'dies', 'staged', 'fails'].map((id) => `${id}/1 blocked`);
    expect([result.code, gates(result.json), trial.landed()]).toEqual([3, blocked, []]);
  });

  test('a claim of success with nothing written is caught', () => {
    expect(gateOf('claims').question).toContain('no file has changed');
  });

  test('a check does not pass thanks to an ignored file', () => {
    expect(gateOf('ignored').question).toContain('test -f ignored/x');
  });

  test('an agent that keeps dying is called three times: narrower, then on the top tier', async () => {
    expect(trial.calls('dies').map(({ tier }) => tier)).toEqual(['standard', 'standard', 'capable']);
    expect(trial.calls('dies')[1].prompt).toMatch(/The work so far has changed these files.*\n- half\.txt/);
    expect(nodeOf('dies').delegation_failed).toBe(true);
    expect((await trial.cli('status')).stdout).toMatch(/delegation failed/i);
  });

  test('checks of a stage run together, and a later stage only if the earlier passed', () => {
    expect(gateOf('staged').question).toContain('`false` exited with 1');
    expect(existsSync(join(trial.dir, 'third'))).toBe(false);
  });

  test('NO_CHANGE is done with no commit, if the checks pass', () => {
    expect([nodeOf('holds'), nodeOf('fails')]).toMatchObject([{ state: 'done', commit: null }, { state: 'blocked' }]);
  });
});

test('the later of two changes that pass alone and fail together does not land', async () => {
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
