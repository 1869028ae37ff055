// The plan is the authority: scope, manual checks, ties, and the way back to planning.
import { awaiting, checks, gates, Site, states, until } from '../support/cli';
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

const strays = { write: { 'a.txt': 'a', 'stray.txt': 'x' } };

test('a stray write gets one round to be put back', async () => {
  const trial = site.plan({ nodes: { a: {} } }, { a: [strays, { write: { 'stray.txt': null } }] });
  expect((await trial.run()).code).toBe(0);
  expect(trial.calls()[1].prompt).toMatch(/not among your files.*\n- stray\.txt/);
  expect(trial.files()).not.toContain('stray.txt');
});

test('then it opens a scope gate, whose approval holds for that commit only', async () => {
  const trial = site.plan(
    { nodes: { a: checks({ manual: 'It looks right.' }) } },
    { a: [strays, {}, { write: { 'a.txt': 'better' } }] },
  );
  const first = (await trial.run()).json;
  expect([gates(first), first.gates[0].question]).toEqual([['a/1 scope'], expect.stringContaining('stray.txt')]);
  const manual = (await trial.steer('approve', 'a')).json;
  expect([gates(manual), manual.gates[0].commit]).toEqual([['a/2 manual'], first.gates[0].commit]);

  const second = (await trial.steer('reject', 'a', '-m', 'Make it better.')).json;
  expect(trial.calls()[2].prompt).toContain('A person rejected it: Make it better.');
  expect(gates(second)).toEqual(['a/3 scope']);
  expect(second.gates[0].commit).not.toBe(first.gates[0].commit);
  await trial.steer('approve', 'a');
  const done = await trial.steer('approve', 'a');
  expect([done.code, done.json.nodes[0].commit]).toEqual([0, second.gates[0].commit]);
  expect(await trial.report()).toContain('Writes outside its files were approved: stray.txt');
});

test('renames, deletions, symlinks and mode changes count, and a lock file goes with its manifest', async () => {
  const sh = 'mv old.md a.txt; ln -s a.txt link; chmod +x run.sh; echo {} | tee package.json > package-lock.json';
  const trial = site.plan({ nodes: { a: { files: ['a.txt', 'package.json'] } } }, { a: [{ sh }, {}] });
  expect((await trial.run()).json.gates[0].question).toContain('It wrote outside its files: link, old.md, run.sh.');
});

test.each(['gate', 'report'])(
  'under scope: %s, what is protected or outside the boundary never lands',
  async (scope) => {
    const trial = site.plan(
      {
        project: { id: 'p', protect: ['config.js'], boundary: ['*.txt', '*.js'] },
        execution_policy: { scope },
        nodes: { a: {}, b: {} },
      },
      { a: [{ write: { 'a.txt': 'a', 'config.js': 'lax\n' } }], b: [{ write: { 'b.txt': 'b', 'far/away.md': 'x' } }] },
    );
    const { json } = await trial.run();
    expect([gates(json), trial.landed(), (await trial.cli('approve', 'a')).code]).toEqual([
      ['a/1 blocked', 'b/1 blocked'],
      [],
      2,
    ]);
  },
);

test('under scope: report a stray write lands and is listed, unless an active node owns the file', async () => {
  const trial = site.plan(
    { execution_policy: { scope: 'report', parallel_execution: 'allowed' }, nodes: { a: {}, b: {}, c: {} } },
    { a: [strays], b: [{ write: { 'b.txt': 'b', 'c.txt': 'mine' } }], c: [{ usual: true, waitFor: 'go' }] },
  );
  await trial.start();
  await until(async () => (await trial.status()).gates.length > 0);
  trial.open('go');
  const { json } = await trial.watch();
  expect([gates(json), trial.landed().sort(), trial.read('stray.txt')]).toEqual([['b/1 scope'], ['a', 'c'], 'x']);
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
  expect(trial.calls('b')[1].prompt).toMatch(/These files conflict.*\n- shared\.md/);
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
  expect(trial.calls('b')[0].prompt).toMatch(/Stop at once with PLAN_CONFLICT.*\n- It needs a queue/);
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

test('a replan lets active work end, but a node that it changes does not land meanwhile', async () => {
  const trial = await site
    .plan(
      { nodes: { a: {}, b: { depends_on: ['a'] } } },
      { a: [{ usual: true, waitFor: 'go' }, { sh: 'echo more >> a.txt' }] },
    )
    .start();
  await until(() => trial.calls('a')[0]);
  trial.setGraph({ nodes: { a: { goal_condition: 'Something else.' } } });
  expect((await trial.cli('replan')).stdout).toContain('when active work has ended');
  trial.open('go');
  expect([(await trial.watch()).code, trial.landed(), trial.read('a.txt')]).toEqual([0, ['a'], 'a\nmore']);
  expect(trial.calls('a')[1].prompt).toContain('Something else.');
});

test('a node that a replan cuts does not land, even if its landing has begun', async () => {
  // Only the landing puts both files in one tree.
  const held = `if [ -e a.txt -a -e b.txt ]; then echo >> '$DIR/landing'; ${awaiting('go')}; fi`;
  const script = { b: [{ usual: true as const, waitFor: 'second' }] };
  const trial = await site.plan({ ...checks(held), nodes: { a: {}, b: {} } }, script).start('--parallel');
  await until(async () => states(await trial.status()).a === 'done');
  trial.open('second');
  await until(() => trial.lines('landing').length > 0);
  trial.setGraph({ ...checks(held), nodes: { a: {}, b: { state: 'cut' } } });
  expect((await trial.cli('replan')).code).toBe(0);
  trial.open('go');
  expect([states((await trial.watch()).json), trial.landed()]).toEqual([{ a: 'done', b: 'cut' }, ['a']]);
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
