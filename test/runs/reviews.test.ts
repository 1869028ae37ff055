import { awaiting, checks, gates, Site } from '../support/cli';

let site: Site;
beforeAll(async () => void (site = await Site.open()));

const reviews = (...names: unknown[]) => ({ execution_policy: { reviews: names } });
const writes = (...versions: string[]) => versions.map((text) => ({ write: { 'a.txt': `${text}\n` } }));
const approves = { report: { verdict: 'APPROVED' } };
const objects = (line = 1) => ({
  report: {
    verdict: 'NEEDS_CHANGES',
    findings: [{ severity: 'blocking', claim: 'It is off by one.', file: 'a.txt', line }],
  },
});
const counts = (trial) => trial.calls().reduce((all, { name }) => ({ ...all, [name]: (all[name] ?? 0) + 1 }), {});

test.each([
  { approved: true, passed: true },
  { approved: true, passed: false },
  { approved: false, passed: true },
  { approved: false, passed: false },
])('review approved: $approved, checks passed: $passed, and the two overlap', async ({ approved, passed }) => {
  // Each waits until the other has started.
  const check = `touch $DIR/checking; ${awaiting('reviewing')}; ${passed ? 'true' : 'grep -q second a.txt'}`;
  const trial = site.plan(
    { ...reviews('combined'), nodes: { a: checks({ name: 'the check', run: check }) } },
    {
      a: writes('first', 'second'),
      'a:combined': [{ open: 'reviewing', waitFor: 'checking', ...(approved ? approves : objects()) }, approves],
    },
  );
  expect((await trial.run()).code).toBe(0);
  const fix = trial.calls('a')[1]?.prompt.split('## What to do now')[1] ?? '';
  expect([fix.includes('off by one'), fix.includes('`the check` exited with 1')]).toEqual([!approved, !passed]);
  expect(trial.read('a.txt')).toBe(approved && passed ? 'first' : 'second');
});

test('two approvals and one blocking finding give a fix round, after which those who approved read only the fix', async () => {
  const trial = site.plan(
    {
      ...reviews('spec', 'quality', { name: 'security', focus: 'Injection.' }),
      nodes: { a: { files: ['*.txt'], acceptance: ['It counts right.'] } },
    },
    {
      a: [{ write: { 'a.txt': 'first\n', 'other.txt': 'untouched\n' } }, ...writes('second')],
      'a:security': [objects(), approves],
    },
  );
  expect((await trial.run()).code).toBe(0);
  expect(counts(trial)).toEqual({ a: 2, 'a:spec': 2, 'a:quality': 2, 'a:security': 2, 'run:whole-change': 1 });
  expect(trial.calls('a:spec')[0].prompt).toContain('It counts right.');
  expect(trial.calls('a:spec').map(({ prompt }) => prompt.includes('+untouched'))).toEqual([true, false]);
  expect(trial.calls('a:security')[1].prompt).toMatch(/You found these earlier[^]*\+untouched/);
});

test('a finding that cites no real line is retried alone and narrower; a reviewer that never answers blocks the node', async () => {
  const trial = site.plan(
    { ...reviews('spec', 'quality'), nodes: { a: checks('echo >> $DIR/checked') } },
    { 'a:spec': [objects(99), {}, {}, approves] },
  );
  const { json } = await trial.run();
  expect([gates(json), trial.landed()]).toEqual([['a/1 blocked'], []]);
  expect(json.gates[0].question).toContain('The spec reviewer');
  expect(trial.calls('a:spec')[1].prompt).toMatch(/Look only at these claims.*\n- It is off by one/);

  expect((await trial.steer('retry', 'a')).code).toBe(0);
  expect(counts(trial)).toEqual({ a: 1, 'a:spec': 4, 'a:quality': 1, 'run:whole-change': 1 });
  expect(trial.lines('checked')).toHaveLength(1);
});

test.each(['quality', 'self'])(
  'a %s reviewer that edits a file is caught, and its edit never lands',
  async (review) => {
    const trial = site.plan(
      { ...reviews(review), nodes: { a: {} } },
      {
        a: [...writes('first'), { sh: 'echo second >> a.txt' }],
        [`a:${review}`]: [{ write: { 'a.txt': 'meddled\n' }, ...objects(99) }, objects(), approves],
      },
    );
    expect((await trial.run()).code).toBe(0);
    expect(trial.read('a.txt')).toBe('first\nsecond');
    expect(await trial.report()).toContain('reviewer changed files');
    // Its verdict was thrown away whole, so the next try reads the whole change.
    expect(trial.calls(`a:${review}`)[1].prompt).not.toContain('Look only at these claims');
  },
);

describe('a disputed finding', () => {
  const disputes = {
    report: { status: 'DONE', disputes: [{ finding: 'F1', reason: 'It counts from zero.', file: 'a.txt', line: 1 }] },
  };
  const disputed = (verdict: string) =>
    site.plan(
      { ...reviews('spec'), nodes: { a: {} } },
      {
        a: [...writes('first'), disputes, ...writes('second')],
        'a:spec': [objects(), approves],
        'a:arbitrate': [{ report: { verdict, reason: 'I read it.', file: 'a.txt', line: 1 } }],
      },
    );

  test.each([
    ['OVERRULED', 'first'],
    ['UPHELD', 'second'],
  ])('is %s by the arbiter', async (verdict, landed) => {
    const trial = disputed(verdict);
    expect([(await trial.run()).code, trial.read('a.txt')]).toEqual([0, landed]);
  });

  test('goes to a person, with both positions, when the arbiter cannot settle it', async () => {
    const trial = disputed('UNSETTLED');
    const { json } = await trial.run();
    expect(gates(json)).toEqual(['a/1 dispute']);
    expect(json.gates[0].question).toMatch(/off by one.*verified: a\.txt:1[^]*counts from zero.*a\.txt:1/);
    expect([(await trial.steer('approve', 'a')).code, trial.read('a.txt')]).toEqual([0, 'first']);
    expect(await trial.report()).toContain('A blocking finding was overruled');
  });
});

test('a blocking finding on the whole change opens a final gate, and a replan mends it', async () => {
  const graph = { ...reviews('combined'), nodes: { a: {} } };
  const trial = site.plan(graph, { 'run:whole-change': [objects(), approves] });
  expect(gates((await trial.run()).json)).toEqual(['run/1 final']);
  trial.setGraph({ ...graph, nodes: { a: {}, b: {} } });
  expect([(await trial.steer('replan')).code, trial.landed()]).toEqual([0, ['a', 'b']]);
});

test('a read node is retried for its missing answers only, and passes them on', async () => {
  const answer = (question: number, text: string, line = 1) => ({ question, answer: text, file: 'README.md', line });
  const done = (...answers: object[]) => ({ write: { 'scratch.txt': 'x' }, report: { status: 'DONE', answers } });
  const trial = site.plan(
    {
      ...reviews('spec'),
      nodes: {
        look: { access: 'read', questions: ['What is it?', 'Who made it?'] },
        never: { access: 'read', questions: ['Why?'] },
        a: { depends_on: ['look'] },
      },
    },
    {
      look: [done(answer(1, 'A project.'), answer(2, 'Invented.', 50)), done(answer(2, 'Nobody says.'))],
      never: [done()],
    },
  );
  const { json } = await trial.run();
  expect(trial.calls('look')[1].prompt).toMatch(/## The questions\n\n2\. Who made it\?\n\n/);
  expect(trial.calls('a')[0].prompt).toMatch(/A project\. \(README\.md:1\)[^]*Nobody says\./);
  expect([gates(json), trial.calls('never').length, trial.files()]).toEqual([
    ['never/1 blocked'],
    3,
    ['README.md', 'a.txt'],
  ]);
  expect(await trial.report()).toMatch(/Why\?[^]{0,40}unanswered|unanswered[^]{0,60}Why\?/i);
});
