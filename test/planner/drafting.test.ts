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
const draft = (subject, report: object, { checks = ['make'], earlier = [] } = {}): any =>
  applyDraft(earlier, read(report).report, { subject, repo, fileName: 'g.yaml', checks, answers: [] });

test("a document's nodes keep its ids, its order, its cuts and its words, and the rest of it is listed", () => {
  const { value } = draft(DOCUMENT, {
    nodes: {
      2: { source: '9', state: 'cut', goal_condition: 'Fax' },
      1.1: { source: 'plan.md:5', goal_condition: 'A page exists.', depends_on: ['1'], assumed_order: ['1'] },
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
      { from: 1, to: 1, text: '# Plan' },
      { from: 7, to: 8, text: 'Risiken:' },
    ],
    reworded: ['1.1'],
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
