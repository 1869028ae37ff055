// The graph that a planner's reports become, and the schema that they are held to.
import { parseReport, reportSchema } from '../../src/agents/report';
import { citedRanges } from '../../src/policy/planner/citations';
import { applyDraft, commandsOf, coverageOf } from '../../src/policy/planner/drafting';

const LINES = [
  '# Plan',
  '',
  '1. Tabelle anlegen',
  '   mit Index',
  '1.1 Seite bauen',
  '',
  'Risiken:',
  'keine',
  '2. Fax',
];
const DOCUMENT = { kind: 'document', path: 'plan.md', lines: LINES, hash: 'abc' } as const;
const GOAL = { kind: 'goal', goal: 'Orders can be exported.' } as const;
const repo = { name: 'shop', root: '/shop', repoFiles: { files: [], ignored: [], manifests: {} } };

const read = (report: object): any => parseReport('plan', JSON.stringify({ status: 'DONE', ...report }), String);
const draft = (subject, report: object, { checks = ['make'], earlier = [], isFirstTry = false } = {}): any =>
  applyDraft(earlier, read(report).report, { subject, repo, fileName: 'g.yaml', checks, answers: [] }, isFirstTry);

test("a document's nodes keep its ids, its order, its cuts and its words, and the rest of it is listed", () => {
  const { value } = draft(DOCUMENT, {
    nodes: {
      2: { source: '9', state: 'cut', goal_condition: 'Fax' },
      1.1: { source: 'plan.md:5', goal_condition: 'Die Seite steht.', depends_on: ['1'], assumed_order: ['1'] },
      1: { source: 'L3-L4', goal_condition: 'Tabelle anlegen.', context_packet: 'See db/.' },
    },
  });
  expect(value.graph.project).toMatchObject({ id: 'shop', source: 'plan.md', sourceHash: 'abc' });
  expect(value.graph.nodes).toMatchObject([
    { id: '1', source: 'plan.md:3-4', contextPacket: expect.stringMatching(/1\. Tabelle anlegen\n {3}mit Index.*db/s) },
    { id: '1.1', source: 'plan.md:5', assumedOrder: ['1'] },
    { id: '2', source: 'plan.md:9', state: 'cut' },
  ]);
  expect(coverageOf(value, DOCUMENT)).toEqual({
    uncovered: [
      { from: 1, to: 1, text: '# Plan', lines: [{ line: 1, text: '# Plan' }] },
      {
        from: 7,
        to: 8,
        text: 'Risiken:',
        lines: [
          { line: 7, text: 'Risiken:' },
          { line: 8, text: 'keine' },
        ],
      },
    ],
    reworded: ['1.1'],
    skipped: [{ node: '2', state: 'cut', lines: '9', text: '2. Fax' }],
  });
});

test("a draft proposes the repository's rules for commits", () => {
  const repoFiles = { ...repo.repoFiles, files: ['.commitlintrc.json'], git: { signOff: true } };
  const request = { subject: GOAL, repo: { ...repo, repoFiles }, fileName: 'g.yaml', checks: ['make'], answers: [] };
  expect(applyDraft([], read({ nodes: { a: { goal_condition: 'A.' } } }).report, request)).toMatchObject({
    value: { graph: { commits: { check: 'commitlint --edit "$1"', signoff: true } } },
  });
});

test.each([
  ['9, 3–4', [3, 4, 9, 9]],
  ['docs/2024-01.md:3', [3, 3]],
  ['lines 3-5', [3, 5]],
  ['plan.md#L3-L5', [3, 5]],
  ...['', 'plan.md', 'step 3', '0', '2', '5-3', '3-10'].map((source) => [source, undefined]),
])('the source %j cites %j', (source: string, lines) => {
  expect(citedRanges(source, LINES)?.flatMap(({ from, to }) => [from, to])).toEqual(lines);
});

const node = (keys: object) => ({ nodes: { a: { goal_condition: 'A.', ...keys } } });

test.each([
  ['adds a task to a plan', DOCUMENT, node({}), /no task may be added/],
  ['has no node', GOAL, {}, /no new node/],
  ['has no goal', GOAL, { nodes: { a: { title: 'A' } } }, /needs a goal_condition/],
  ['calls work done', GOAL, node({ state: 'done' }), /has no state/],
  ['names an agent', GOAL, node({ agent: { command: 'x' } }), /"agent" is not a key that you may set/],
  ['lifts the activation', GOAL, node({ require_human_activation: false }), /only a person/],
  ['makes a cycle', GOAL, node({ depends_on: ['a'] }), /Dependency cycle/],
  ['overrules --check', GOAL, { ...node({}), whole_tree_checks: ['true'] }, /has chosen the whole-tree checks/],
])('a draft that %s is refused', (_, subject, report, problem) => {
  expect(draft(subject, report).problems).toEqual([expect.stringMatching(problem)]);
});

test('a planner cannot leave a node unchecked, and each command of its own is listed', () => {
  const unchecked = node({ verification: { required_checks: [] } });
  expect(draft(GOAL, unchecked, { checks: [] }).problems).toEqual([expect.stringContaining('has no checks')]);
  const checks = ['one', { run: 'two', timeout: '1m' }, { manual: 'Look.' }];
  const report = { ...node({ verification: { required_checks: checks } }), whole_tree_checks: ['all'] };
  expect(commandsOf(draft(GOAL, report, { checks: [] }).value)).toEqual([
    { node: null, run: 'all' },
    { node: 'a', run: 'one' },
    { node: 'a', run: 'two' },
  ]);
});

test("a planner's text is never taken for a file of the checkout", () => {
  expect(draft(GOAL, node({ context_packet: '.env' })).value.graph.nodes[0].contextPacket).toBe('Note: .env');
});

test('a batch that promises more must bring something new', () => {
  const report = { ...node({}), more: true };
  const { reports } = draft(GOAL, report).value;
  expect(draft(GOAL, report, { earlier: reports }).problems).toEqual([expect.stringContaining('no new node')]);
});

describe('the report', () => {
  test('is a map by id, and in a strict schema a list, where every object is closed', () => {
    expect(reportSchema('plan').properties.nodes).toMatchObject({
      type: 'object',
      additionalProperties: { properties: { files: { type: 'array' } } },
    });
    const strict = reportSchema('plan', [], 'strict');
    expect(strict.properties.nodes.anyOf[0]).toMatchObject({ items: { properties: { id: { type: 'string' } } } });
    const objects = [];
    JSON.stringify(strict, (_, one) => (one?.type === 'object' && objects.push(one), one));
    expect(objects.length).toBeGreaterThan(4);
    for (const one of objects)
      expect(one).toMatchObject({ additionalProperties: false, required: Object.keys(one.properties) });
  });

  test('reads the same in both forms', () => {
    const listed = { id: 'a', tier: null, files: 'x', verification: { required_checks: [{ run: 'r', manual: null }] } };
    const { report } = read({ nodes: [listed], questions: [{ question: 'Q?', assumption: null }], more: null });
    expect(report).toEqual({
      status: 'DONE',
      nodes: { a: { files: ['x'], verification: { required_checks: [{ run: 'r' }] } } },
      questions: [{ question: 'Q?' }],
    });
  });

  test.each([[[{ id: 'a' }, { id: 'a' }]], [[{ title: 'A' }]]])('with the nodes %j is refused', (nodes) => {
    expect(read({ nodes }).detail).toContain('nodes: expected each node once, under its id');
  });
});

describe('a careless planner', () => {
  const plan = (text: string) => ({ ...DOCUMENT, lines: text.split('\n') });

  test.each([
    ['- [x] Add the export', '1', ['done']],
    ['- [ ] Add the export', '1', ['planned']],
    ['- [ ] ~~Add the export~~', '1', ['cut']],
    ['- [ ] T003 ~~Add the export~~', '1', ['cut']],
    ['- [x] ~~Add the export~~', '1', ['done', 'cut']],
    ['1. Add the export (deferred)', '1', ['cut']],
    ['~~Add the export~~', '1', ['cut']],
    ['### Step 1: Add the export ✅\nIn CSV.', '1-2', ['done']],
    ['### Add the export\nStatus: done', '1-2', ['done']],
    ['### Add the export ✅\n- [x] CSV\n- [ ] JSON', '1-3', ['planned']],
    ['- [ ] Add the export\n  - [x] CSV\n  - ~~Fax~~', '1-3', ['planned']],
    ['- [x] Add the import\n- [ ] Add the export', '2', ['planned']],
    ['## Out of scope\n- [ ] Add the export', '2', ['planned', 'cut']],
    ['## Später\n- [ ] Export für Bestellungen', '2', ['planned', 'cut']],
    ['- Add the export, and show ✓ beside each file', '1', ['planned', 'done', 'cut']],
  ])('can give %j, at %s, only the states %j', (text, source, allowed) => {
    const isTaken = (state: string) =>
      draft(plan(text), { nodes: { a: { source, state, goal_condition: 'Export' } } }).kind === 'valid';
    expect(['planned', 'done', 'cut'].filter(isTaken)).toEqual(allowed);
  });

  test.each([
    ['quotes the plan', 'Export the orders', '2', undefined, undefined],
    ['rewords it', 'Orders are exported.', '2', /own words/, undefined],
    ['rewords it, in a script with no spaces', '订单可以导出', '4', /own words/, undefined],
    ['invents a task', 'Add the telemetry for all pages.', '2', /next to no words/, /next to no words/],
    ["invents one on another's lines", 'Cache the users.', '3', /belong to other nodes/, /belong to other nodes/],
  ])('that %s is sent back at first, or always, or never', (_, goal_condition, source, ...problems) => {
    const subject = plan('# Plan\n1. Export the orders as CSV\n2. List the users\n3. 导出所有订单');
    const nodes = { a: { source, goal_condition }, b: { source: '3', goal_condition: 'List the users' } };
    expect([true, false].map((isFirstTry) => draft(subject, { nodes }, { isFirstTry }).problems)).toEqual(
      problems.map((one) => one && [expect.stringMatching(one)]),
    );
  });

  test.each([
    ['(after 1)', [], 1],
    ['(depends on 1)', [], 1],
    ['. It depends on step 1 for the table.', [], 1],
    ['(after 1)', ['1'], 0],
    ['(after 1)', ['2'], 0],
    ['after 1 second', [], 0],
    ['(after 9)', [], 0],
  ])('that gives "C %s" the edges %j gets %i warnings', (words, depends_on, count) => {
    const nodes = {
      1: { source: '1', goal_condition: 'A' },
      2: { source: '2', goal_condition: 'B', depends_on: ['1'] },
      3: { source: '3', goal_condition: 'C', depends_on },
    };
    const { warnings } = draft(plan(`1. A\n2. B\n3. C ${words}`), { nodes }).value;
    expect(warnings.filter((one) => one.includes('seem to put it after 1'))).toHaveLength(count);
  });
});
