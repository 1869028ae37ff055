import { awaiting, checks, gates, Site, type Trial } from '../support/cli';

let site: Site;
beforeAll(async () => void (site = await Site.open()));

const reviews = (...names: unknown[]) => ({ execution_policy: { reviews: names } });
const writes = (...versions: string[]) => versions.map((text) => ({ write: { 'a.txt': `${text}\n` } }));
const approves = { report: { verdict: 'APPROVED' } };
const objects = (line = 1, file = 'a.txt') => ({
  report: {
    verdict: 'NEEDS_CHANGES',
    findings: [{ severity: 'blocking', claim: 'It is off by one.', file, line }],
  },
});
const counts = (trial) => trial.calls().reduce((all, { name }) => ({ ...all, [name]: (all[name] ?? 0) + 1 }), {});

test('a review and the checks overlap, and one fix round is told of both', async () => {
  // Each waits until the other has started.
  const check = `touch $DIR/checking; ${awaiting('reviewing')}; grep -q second a.txt`;
  const trial = site.plan(
    { ...reviews('combined'), nodes: { a: checks({ name: 'the check', run: check }) } },
    {
      a: writes('first', 'second'),
      'a:combined': [{ open: 'reviewing', waitFor: 'checking', ...objects() }, approves],
    },
  );
  expect([(await trial.run()).code, trial.read('a.txt')]).toEqual([0, 'second']);
  const fix = trial.calls('a')[1].prompt.split('## What to do now')[1];
  expect([fix.includes('off by one'), fix.includes('`the check` exited with 1')]).toEqual([true, true]);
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
  expect(trial.calls('a:security')[1].prompt).toMatch(/\+untouched[^]*This review found these earlier/);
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

describe('a blocking finding', () => {
  const disputed = (node: string, verdict: string) => {
    const place = { file: `${node}.txt`, line: 1 };
    const disputes = [{ finding: 'F1', reason: 'It counts from zero.', ...place }];
    return {
      [node]: [{ write: { [place.file]: 'first\n' } }, { report: { status: 'DONE', disputes } }],
      [`${node}:spec`]: [objects(1, place.file), approves],
      [`${node}:arbitrate`]: [{ report: { verdict, reason: 'I read it.', ...place } }],
    };
  };
  let trial: Trial;
  let status: any;
  beforeAll(async () => {
    trial = site.plan(
      { ...reviews('spec'), nodes: { a: {}, overruled: {}, unsettled: {} } },
      {
        'a:spec': [objects(99), {}, approves],
        ...disputed('overruled', 'OVERRULED'),
        ...disputed('unsettled', 'UNSETTLED'),
      },
    );
    status = (await trial.run()).json;
  });

  test('that cites no real line is retried narrower, as is a review with no verdict', () => {
    expect(trial.calls('a:spec')[1].prompt).toMatch(/Look only at these claims.*\n- It is off by one/);
    expect([trial.calls('a').length, trial.calls('a:spec').length, trial.read('a.txt')]).toEqual([1, 3, 'a']);
  });

  test('is overruled by an arbiter whose evidence is real', () => {
    expect(trial.read('overruled.txt')).toBe('first');
  });

  test('goes to a person, with both positions, when the arbiter cannot settle it', async () => {
    expect(gates(status)).toEqual(['unsettled/1 dispute']);
    expect(status.gates[0].question).toMatch(
      /off by one.*verified by the spec review: unsettled\.txt:1[^]*counts from zero.*unsettled\.txt:1/,
    );
    expect([(await trial.steer('approve', 'unsettled')).code, trial.read('unsettled.txt')]).toEqual([0, 'first']);
    expect(await trial.report()).toContain('A blocking finding was overruled');
  });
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
