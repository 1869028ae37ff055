// The plan is the authority: scope, manual checks, ties, and the way back to planning.
import { checks, gates, Site, states, type Trial, until } from '../support/cli';
import { makeRepo } from '../support/repo';

let site: Site;
beforeAll(async () => {
  const tests = "test('one', () => {});\ntest('two', () => {});\n";
  site = await Site.open(
    makeRepo({
      'config.js': 'strict\n',
      'shared.md': 'one\n',
      'old.md': 'old\n',
      'run.sh': 'true\n',
      'a.test.js': tests,
    }),
  );
});

describe('under scope: gate', () => {
  let trial: Trial;
  let status: any;
  const gateOf = (node: string) => status.gates.find((gate) => gate.node === node);
  beforeAll(async () => {
    const sh =
      'mv old.md moves.txt; ln -s moves.txt link; chmod +x run.sh; echo {} | tee package.json > package-lock.json';
    trial = site.plan(
      {
        nodes: {
          mends: {},
          insists: checks({ manual: 'It looks right.' }),
          moves: { files: ['moves.txt', 'package.json'] },
        },
      },
      {
        mends: [{ write: { 'mends.txt': 'a', 'stray.txt': 'x' } }, { write: { 'stray.txt': null } }],
        insists: [{ write: { 'insists.txt': 'a', 'extra.txt': 'x' } }, {}, { write: { 'insists.txt': 'better' } }],
        moves: [{ sh }, {}],
      },
    );
    status = (await trial.run()).json;
  });

  test('a stray write gets one round to be put back', () => {
    expect(states(status).mends).toBe('done');
    expect(trial.calls('mends')[1].prompt).toMatch(/not among your files.*\n- stray\.txt/);
    expect(trial.files()).not.toContain('stray.txt');
  });

  test('renames, deletions, symlinks and mode changes count, and a lock file goes with its manifest', () => {
    expect(gateOf('moves').question).toContain('It wrote outside its files: link, old.md, run.sh.');
  });

  test('a stray write that stays opens a gate, the report has its approval, and a rejection reaches the agent', async () => {
    expect(gateOf('insists')).toMatchObject({ kind: 'scope', question: expect.stringContaining('extra.txt') });
    const manual = (await trial.steer('approve', 'insists')).json;
    expect([gates(manual)[0], manual.gates[0].commit]).toEqual(['insists/2 manual', gateOf('insists').commit]);
    expect(await trial.report()).toContain('Writes outside its files were approved: extra.txt');
    expect(gates((await trial.steer('reject', 'insists', '-m', 'Make it better.')).json)[0]).toBe('insists/3 scope');
    expect(trial.calls('insists')[2].prompt).toContain('A person rejected it: Make it better.');
  });
});

test('under scope: report a stray write lands and is listed, but not one protected or outside the boundary', async () => {
  const trial = site.plan(
    {
      project: { id: 'p', protect: ['config.js'], boundary: ['*.txt', '*.js'] },
      execution_policy: { scope: 'report' },
      nodes: { a: {}, b: {}, c: {} },
    },
    {
      a: [{ write: { 'a.txt': 'a', 'config.js': 'lax\n' } }],
      b: [{ write: { 'b.txt': 'b', 'far/away.md': 'x' } }],
      c: [{ write: { 'c.txt': 'c', 'stray.txt': 'x' } }],
    },
  );
  const { json } = await trial.run();
  expect([gates(json), trial.landed(), trial.read('stray.txt')]).toEqual([['a/1 blocked', 'b/1 blocked'], ['c'], 'x']);
  expect((await trial.cli('approve', 'a')).code).toBe(2);
  expect(await trial.report()).toContain('stray.txt');
});

test('a skipped test is pointed out to the reviewers and in the report, as is a manual check for the end', async () => {
  const trial = site.plan(
    {
      execution_policy: { reviews: ['spec'] },
      nodes: { a: { files: ['a.test.js'], ...checks({ manual: 'Try it on a phone.', when: 'end' }) } },
    },
    { a: [{ write: { 'a.test.js': "test('one', () => {});\ntest.skip('two', () => {});\n" } }] },
  );
  expect((await trial.run()).code).toBe(0);
  expect(trial.calls('a:spec')[0].prompt).toContain('a.test.js: a test is skipped');
  expect(await trial.report()).toMatch(/\[ \].*Try it on a phone[^]*a\.test\.js/);
});

test('a failing test lands with the code that makes it pass, as one green commit', async () => {
  const trial = site.plan({
    ...checks('test ! -f red.txt || test -f green.txt'),
    nodes: { red: { lands_with: 'green' }, green: { depends_on: ['red'] }, after: { depends_on: ['red'] } },
  });
  const { code, json } = await trial.run();
  expect([code, trial.landed(), json.nodes[0].commit]).toEqual([0, ['red+green', 'after'], json.nodes[1].commit]);
});

test('with --optimistic, a conflict is mended in a fix round on the new tip', async () => {
  const trial = site.plan(
    { nodes: { a: { files: [] }, b: { files: [] } } },
    {
      a: [{ write: { 'shared.md': 'a\n' }, waitFor: 'b' }],
      b: [
        { write: { 'shared.md': 'b\n' }, open: 'b', waitFor: 'go' },
        { sh: "grep -q '^<<<<<<<' shared.md && echo 'a and b' > shared.md" },
      ],
    },
  );
  await trial.start('--parallel', '--optimistic');
  await until(() => trial.landed().length > 0);
  trial.open('go');
  expect([(await trial.watch()).code, trial.landed(), trial.read('shared.md')]).toEqual([0, ['a', 'b'], 'a and b']);
  expect(trial.calls('b')[1].prompt).toMatch(/These files now hold conflict markers.*\n- shared\.md/);
});

test('PLAN_CONFLICT stops new work until a replan, which repeats no done node and may alter none', async () => {
  const nodes = {
    a: {},
    b: { depends_on: ['a'], return_to_planning_if: ['It needs a queue.'], estimate: '9h' },
    c: { depends_on: ['a'] },
  };
  const trial = site.plan(
    { nodes },
    {
      b: [
        { write: { 'b.txt': 'half' }, report: { status: 'PLAN_CONFLICT', advice: 'It does need a queue.' } },
        { sh: 'test -f queue.txt && grep -q half b.txt' },
      ],
    },
  );
  const { json } = await trial.run();
  expect(trial.calls('b')[0].prompt).toMatch(/Report PLAN_CONFLICT at once.*\n- It needs a queue/);
  expect([gates(json), states(json).c, json.nodes[1].outcome]).toEqual([
    ['b/1 planning'],
    'ready',
    'return_to_planning',
  ]);

  trial.setGraph({ nodes: { ...nodes, a: { goal_condition: 'Something else.' } } });
  const refused = await trial.cli('replan');
  expect([refused.code, refused.stderr]).toEqual([2, expect.stringContaining('already done: a')]);
  expect((await trial.status()).gates).toEqual(json.gates);

  trial.setGraph({ nodes: { ...nodes, queue: {}, b: { ...nodes.b, depends_on: ['a', 'queue'] } } });
  expect((await trial.cli('replan')).stdout).toContain('+ queue\n~ b: depends_on');
  expect([(await trial.watch()).code, trial.landed(), trial.calls('a').length]).toEqual([
    0,
    ['a', 'queue', 'b', 'c'],
    1,
  ]);
});

test('a replan lets active work end, but a node that it changes or cuts does not land meanwhile', async () => {
  const held = { usual: true as const, waitFor: 'go' };
  const trial = await site
    .plan({ nodes: { a: {}, b: { depends_on: ['a'] }, c: {} } }, { a: [held, { sh: 'echo more >> a.txt' }], c: [held] })
    .start('--parallel');
  await until(() => trial.calls().length === 2);
  trial.setGraph({ nodes: { a: { goal_condition: 'Something else.' }, c: { state: 'cut' } } });
  const { code, stdout } = await trial.cli('replan');
  expect([code, stdout]).toEqual([0, expect.stringContaining('when active work has ended')]);
  trial.open('go');
  expect([(await trial.watch()).code, trial.landed(), trial.read('a.txt')]).toEqual([0, ['a'], 'a\nmore']);
  expect(trial.calls('a')[1].prompt).toContain('Something else.');
});

test('a done node is not cut or changed by a replan, even after one has marked it as done', async () => {
  const b = { require_human_activation: true };
  const trial = site.plan({ nodes: { a: {}, b } });
  const { commit } = (await trial.run()).json.nodes[0];
  const codes = [];
  for (const a of [{ state: 'cut' }, { state: 'done' }, { state: 'done', goal_condition: 'Else.' }, {}]) {
    trial.setGraph({ nodes: { a, b } });
    codes.push((await trial.cli('replan')).code);
  }
  expect(codes).toEqual([2, 0, 2, 0]);
  expect([(await trial.steer('activate', 'b')).json.nodes[0].commit, trial.calls('a').length]).toEqual([commit, 1]);
});

test('a replan that is refused later says so in the status', async () => {
  const trial = site.plan({ execution_policy: { require_human_activation: true }, nodes: { a: {} } });
  const { json } = await trial.run();
  await site.temporal('workflow', 'signal', '-w', json.workflow_id, '--name', 'replan', '--input', '{"plan":"none"}');
  expect((await trial.cli('watch')).stdout).toContain('The last replan had no effect. This repository holds no plan');
});

test('a replan takes an edited context file to the nodes still to do, and a changed budget over the flag', async () => {
  site.repo.write({ 'notes.md': 'Old notes.' });
  const nodes = {
    a: { context_packet: 'notes.md' },
    b: { context_packet: 'notes.md', require_human_activation: true },
  };
  const trial = site.plan({ nodes });
  await trial.run('--budget', '5');
  site.repo.write({ 'notes.md': 'New notes.' });
  expect((await trial.cli('replan', '--json')).json).toMatchObject({
    budget: { usd: 5 },
    difference: { changed: [{ id: 'b' }] },
  });
  trial.setGraph({ nodes, execution_policy: { budget: { usd: 9 } } });
  expect((await trial.cli('replan', '--json')).json.budget).toEqual({ usd: 9 });
  await trial.steer('activate', 'b');
  expect(trial.calls().map(({ prompt }) => /\w+ notes\./.exec(prompt)?.[0])).toEqual(['Old notes.', 'New notes.']);
});
