// What a planner's report can and cannot do to a graph.
import fc from 'fast-check';
import { parseReport } from '../../src/agents/report';
import { parseGraph } from '../../src/graph/load';
import { nodeChanges } from '../../src/policy/planner/changes';
import { statedLast } from '../../src/policy/planner/lost-order';
import { applyRefinement, batchesOf, startRefining, statedEdges } from '../../src/policy/planner/refinement';
import { refinePrompt } from '../../src/policy/prompts/refine';

const GRAPH = `# The shop.
version: 1
verification:
  required_checks: [npm test] # the whole tree

nodes:
  # Phase 1
  1.10:
    goal_condition: The schema exists.
    acceptance: [It has an index.]
    resources: [database]
    verification:
      required_checks:
        - make schema # slow
  api:
    depends_on: [1.10]
    goal_condition: The API stores orders.
    files:
      # from the plan
      - src/api.ts # stays
      - Knex.js # goes
  ui:
    depends_on: [1.10, api] # as listed
    assumed_order: [api]
    goal_condition: The page shows orders.
  old:
    state: cut
    goal_condition: A fax is sent.
  past:
    state: done
    goal_condition: There is a repository.

# The end.
`;

function start(text: string, checks?: string[]) {
  const started = startRefining(text, 'g.yaml', checks);
  if (started.kind === 'invalid') throw new Error(JSON.stringify(started.problems));
  return started.refining;
}

function refine(nodes: object, { text = GRAPH, rest = {}, ...rules }: any = {}): any {
  const ending: any = parseReport('plan', JSON.stringify({ status: 'DONE', nodes, ...rest }), String);
  const before = start(text);
  const judged = applyRefinement(before, ending.report, batchesOf(before.graph)[0], {
    ...{ keepOrder: false, hasGivenChecks: false, exists: () => false, ...rules },
  });
  if (judged.kind === 'invalid') return judged;
  return { ...judged.value, node: (id) => judged.value.graph.nodes.find((node) => node.id === id) };
}

test('it changes the keys that were named, and every comment survives', () => {
  const { text } = refine({
    '1.10': { files: ['db/schema.sql'], resources: ['port'], verification: { required_checks: ['make lint'] } },
    api: { files: ['src/api.ts', 'test/api.test.ts'], tier: 'capable' },
    ui: { depends_on: ['1.10'], files: ['*.tsx'], estimate: '20m' },
  });
  const edits = [
    ['[database]', '[database, port]'],
    ['# slow\n', '# slow\n        - make lint\n    files: [db/schema.sql]\n'],
    ['stores orders.\n', 'stores orders.\n    # goes (about Knex.js, which was removed)\n'],
    ['- Knex.js # goes\n', '- test/api.test.ts\n    tier: capable\n'],
    ['[1.10, api] # as listed\n    assumed_order: [api]\n', '[1.10] # as listed\n'],
    ['shows orders.\n', 'shows orders.\n    files: ["*.tsx"]\n    estimate: 20m\n'],
  ];
  expect(text).toBe(edits.reduce((graph, [from, to]) => graph.replace(from, to), GRAPH));
});

test.each([
  ['adds a node', { extra: { goal_condition: 'More.' } }, /"extra": the graph has no such node/],
  ['changes a goal', { api: { goal_condition: 'Less.' } }, /"goal_condition" can't be changed/],
  ['empties the acceptance', { '1.10': { acceptance: [] } }, /"acceptance" can't be changed/],
  ['cuts a node', { api: { state: 'cut' } }, /"state" can't be changed/],
  ['revives a cut node', { old: { state: 'planned' } }, /it is cut/],
  ['changes a done node', { past: { files: ['a'] } }, /it is done/],
  ['ties two nodes', { api: { lands_with: 'ui' } }, /"lands_with" can't be changed/],
  ['names an agent', { api: { agent: { command: 'x' } } }, /"agent" can't be changed/],
  ['adds a formatter', { api: { verification: { autofix: ['x'] } } }, /"verification.autofix"/],
  ['drops a stated edge', { ui: { depends_on: ['api'] } }, /must keep "1.10": the plan states/],
  ['calls a stated edge assumed', { api: { depends_on: [], assumed_order: ['1.10'] } }, /must keep "1.10"/],
  ['makes a cycle', { '1.10': { depends_on: ['ui'] } }, /Dependency cycle/],
  ['waits for a cut node', { api: { depends_on: ['1.10', 'old'] } }, /"old", which is cut/],
  ['names an unknown node', { api: { depends_on: ['1.10', 'apis'] } }, /Node "api": .*"apis", which is no node/],
  ['leaves the repository', { ui: { files: ['../x'] } }, /Node "ui": .*leaves the repository/],
  ['gives no unit', { ui: { estimate: '20' } }, /Node "ui": .*not a duration/],
  [
    'lets a reader pass the maker of its file',
    { ui: { depends_on: ['1.10'], reads: ['src/api.ts'] } },
    /"ui": it reads "src\/api.ts", which "api" creates/,
  ],
])('a report that %s is refused', (_, nodes, problem) => {
  expect(refine(nodes).problems).toEqual([expect.stringMatching(problem)]);
});

test('a reader may pass the writer of a file that exists', () => {
  const { node } = refine({ ui: { depends_on: ['1.10'], reads: ['src/api.ts'] } }, { exists: () => true });
  expect(node('ui').dependsOn).toEqual(['1.10']);
});

test('--keep-order keeps an assumed edge', () => {
  expect(refine({ ui: { depends_on: ['1.10'] } }, { keepOrder: true }).problems).toEqual([
    expect.stringContaining('no order may be dropped'),
  ]);
});

test("an added edge is not the plan's, so it counts as assumed", () => {
  expect(refine({ api: { depends_on: ['1.10', 'past'] } }).node('api').assumedOrder).toEqual(['past']);
});

test('a report that repeats what is there changes nothing', () => {
  const same = { goal_condition: 'The schema exists.', state: 'planned', acceptance: ['It has an index.'], reads: [] };
  const { text } = refine({ '1.10': { ...same, verification: { required_checks: [] } }, old: { state: 'cut' } });
  expect(text).toBe(GRAPH);
});

describe('a graph with no checks', () => {
  const text = 'nodes:\n  a:\n    goal_condition: A.\n  b:\n    goal_condition: B.\n';
  const checked = { verification: { required_checks: ['make a'] } };

  test('needs them from the planner', () => {
    expect(refine({ a: checked, b: { verification: { required_checks: [] } } }, { text }).problems).toEqual([
      expect.stringContaining('No check guards b.'),
    ]);
    for (const refined of [
      refine({ a: checked, b: checked }, { text }),
      refine({}, { text, rest: { whole_tree_checks: ['make'] } }),
    ]) {
      expect(refined.text).not.toContain('[]');
      expect(parseGraph(refined.text, 'g.yaml').kind).toBe('graph');
    }
  });

  test('or from --check', () => {
    expect(start(text, ['make'])).toMatchObject({ unchecked: [], graph: { checks: [{ run: 'make' }] } });
  });
});

test('a change does not reach other nodes through an anchor', () => {
  const text = `verification: { required_checks: [make] }
nodes:
  a: &usual
    goal_condition: Same.
    files: &files [src]
    verification: &checks
      required_checks: [one]
      autofix: [format]
  b: *usual # a twin
  c:
    <<: *usual
    reads: *files
  d: { goal_condition: D., verification: *checks }
`;
  const more = { verification: { required_checks: ['two'] } };
  const refined = refine({ a: { files: ['a'], ...more }, c: { files: [], ...more } }, { text });
  expect(nodeChanges(start(text).graph, refined.graph, new Map()).map(({ node }) => node)).toEqual(['a', 'c']);
  expect(refined.node('c')).toMatchObject({ files: [], reads: ['src'], autofix: [{ run: 'format' }] });
  expect(refined.text).toContain('# a twin');
  expect(refine({ b: { files: ['b'] } }, { text }).graph.nodes.map(({ files }) => files[0])).toEqual([
    ...['src', 'b', 'src', undefined],
  ]);
});

test('the layout of a file stays: JSON, CRLF, four spaces, capitals, blanks and a lone item', () => {
  const change = { a: { files: ['x', 'null'], verification: { required_checks: [{ run: 'true', stage: 1 }] } } };
  const node = { goal_condition: 'A\nB '.repeat(40), exclusive: true };
  const json = JSON.stringify({ version: 1, nodes: { a: node } }, null, 2);
  expect(JSON.parse(refine(change, { text: json }).text)).toMatchObject({
    version: 1,
    nodes: { a: { ...node, files: ['x', 'null'] } },
  });
  const text = 'Nodes:\r\n    a:\r\n        Goal_Condition: A.\r\n        reads:\r\n        FILES: src # one\r\n';
  const refined = refine(change, { text });
  expect(refined.node('a').files).toEqual(['x', 'null']);
  expect(refined.text).toContain(
    'Nodes:\r\n    a:\r\n        Goal_Condition: A.\r\n        reads:\r\n        # one (about src, which was removed)\r\n',
  );
});

test.each([
  ['a BOM', `\ufeff${GRAPH}`],
  ['CR line ends', GRAPH.replaceAll('\n', '\r')],
  ['document markers', `---\n${GRAPH}...\n`],
])('a graph with %s is refined as a clean one', (_, text) => {
  const change = { ui: { depends_on: ['1.10'], files: ['ui'] } };
  expect(refine(change, { text }).graph).toEqual(refine(change).graph);
});

test('batches are even, leave out what is finished, and follow the edges', () => {
  const nodes = Array.from({ length: 90 }, (_, index) => [
    `n${index}`,
    { goal_condition: 'G.', depends_on: index < 89 ? [`n${index + 1}`] : [], ...(index > 80 && { state: 'done' }) },
  ]);
  const batches = batchesOf(start(JSON.stringify({ nodes: Object.fromEntries(nodes) })).graph);
  expect(batches.map((batch) => [batch.length, batch[0]])).toEqual([
    [27, 'n80'],
    [27, 'n53'],
    [27, 'n26'],
  ]);
});

test('whatever a report says, one that is accepted leaves the plan as it was', () => {
  const id = fc.constantFrom('1.10', 'api', 'ui', 'ui', 'api', 'old');
  const paths = fc.subarray(['src/a.ts', '*.md', 'a: b', '#x', 'true', '007']);
  const node = fc.record(
    {
      depends_on: fc.subarray(['api', 'past', 'ui']).map((more) => ['1.10', ...more]),
      assumed_order: fc.array(id),
      files: paths,
      resources: paths,
      verification: fc.record({ required_checks: fc.array(fc.string({ minLength: 1 }), { maxLength: 2 }) }),
    },
    { requiredKeys: [] },
  );
  const planOf = ({ nodes }) => nodes.map((one) => [one.id, one.state, one.goalCondition, statedEdges(one)]);
  let accepted = 0;
  fc.assert(
    fc.property(fc.dictionary(id, node, { minKeys: 1, maxKeys: 2 }), (nodes) => {
      const refined = refine(nodes);
      if (refined.kind === 'invalid') return;
      accepted++;
      const loaded: any = parseGraph(refined.text, 'g.yaml');
      expect(planOf(loaded.graph)).toEqual(planOf(start(GRAPH).graph));
      expect(loaded.graph.nodes[0].checks[0].run).toBe('make schema');
      expect(loaded.graph.nodes[0].resources).toContain('database');
      for (const [comment] of GRAPH.matchAll(/# .*/g)) expect(refined.text).toContain(comment);
    }),
    { seed: 15, numRuns: 100 },
  );
  expect(accepted).toBeGreaterThan(20);
});

test("the node with a plan's verification stays last", () => {
  const nodes = {
    a: { goal_condition: 'Do.' },
    b: { goal_condition: 'Do.', depends_on: ['a'], assumed_order: ['a'] },
    c: { goal_condition: 'Do.', depends_on: ['b'] },
  };
  const text = JSON.stringify({ verification: { required_checks: ['true'] }, nodes });
  const problemsOf = (report) => refine(report, { text, last: statedLast(start(text).graph) }).problems;
  expect(problemsOf({ b: { depends_on: [] } })).toEqual([expect.stringMatching(/"c".*after all other work.*"a"/)]);
  expect(problemsOf({ b: { depends_on: [] }, c: { depends_on: ['a', 'b'] } })).toBeUndefined();
});

describe("a person's sign-off", () => {
  const after = (id: string, keys = {}) => ({ goal_condition: 'Do.', depends_on: [id], assumed_order: [id], ...keys });
  const nodes = {
    a: { goal_condition: 'Do.' },
    b: after('a'),
    ok: after('b', { require_human_activation: true }),
    c: after('ok'),
    d: after('c'),
  };
  const text = JSON.stringify({ verification: { required_checks: ['true'] }, nodes });

  test.each([
    [{ d: [] }, [/"d".*after a person's sign-off.*"ok"/]],
    [{ c: ['b'] }, [/"c".*"ok"/, /"d".*"ok"/]],
    [{ ok: ['a'] }, [/"ok".*sign-off on all before it.*"b"/]],
    [{ b: [] }, [/"ok".*"a"/]],
    [{ b: [], ok: ['a', 'b'], d: ['ok'] }, undefined],
  ])('with the edges %j gives the problems %j', (edges, problems) => {
    const report = Object.fromEntries(Object.entries(edges).map(([id, depends_on]) => [id, { depends_on }]));
    expect(refine(report, { text }).problems).toEqual(problems?.map((one) => expect.stringMatching(one)));
  });

  test.each(['ok', 'd'])('is shown in the prompt for %s', (id) => {
    const request: any = { graph: start(text).graph, batch: [id], position: { number: 1, count: 1 }, rules: {} };
    expect(refinePrompt(request)).toMatch(/is a person's sign-off[^]*"ok"[^#]*require_human_activation/);
  });
});

test('the comment of a single file that is removed says so too', () => {
  const text = 'verification:\n  required_checks: [x]\nnodes:\n  a:\n    goal_condition: A.\n    files: old.ts # hot\n';
  expect(refine({ a: { files: ['new.ts'] } }, { text }).text).toContain(
    '    # hot (about old.ts, which was removed)\n    files: [new.ts]\n',
  );
});
