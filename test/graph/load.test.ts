import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { z } from 'zod';
import { jsonSchemaText } from '../../src/graph/json-schema';
import { parseGraph } from '../../src/graph/load';
import { agentSchema } from '../../src/graph/agent-schema';
import { nodeSchema, notifySchema, parseYaml, settingsSchema } from '../../src/graph/schema';
import { graphOf, load, manyNodes, problemsIn, SEEDED, textOf } from './graphs';

const CHECKED = 'verification: { required_checks: [npm test] }\n';
/** A graph whose node `a` has these lines, from line 5 on. */
const withNode = (...lines) =>
  `${CHECKED}nodes:\n  a:\n    goal_condition: Goal.\n${lines.map((line) => `    ${line}\n`).join('')}`;
const nodeWith = (...lines) => load(withNode(...lines)).graph.nodes[0];

test('the defaults are conservative', () => {
  expect(load(withNode()).graph).toMatchObject({
    project: { id: 'g', boundary: [], protect: [] },
    policy: {
      requireHumanActivation: true,
      parallelExecution: 'explicit_only',
      scope: 'gate',
      maxFixRounds: 3,
      reviews: [{ kind: 'spec' }, { kind: 'quality' }],
    },
    checks: [{ run: 'npm test', name: 'npm test', resources: [] }],
    nodes: [{ state: 'planned', access: 'write', files: [], idempotent: true, exclusive: false }],
  });
});

test('checks, agents, reviews and setup each have a short and a long form', () => {
  const graph = graphOf(
    {
      a: {
        agent: 'codex',
        verification: { required_checks: ['x', { run: 'y', stage: 2, timeout: '1h30m' }, { manual: 'Look.' }] },
      },
    },
    {
      agents: {
        implementer: { command: 'my agent' },
        reviewer: { use: 'acp', command: ['r', ''], env: { N: 1 }, silence: '90s' },
      },
      execution_policy: { reviews: ['self', { name: 'security', focus: 'Injection.' }] },
      workspace: { setup: ['make', { run: 'npm ci', inputs: 'package-lock.json' }] },
    },
  );
  expect(graph.agents).toEqual({
    implementer: { use: 'command', command: ['sh', '-c', 'my agent'] },
    reviewer: { use: 'acp', command: ['r', ''], env: { N: '1' }, silence: 90_000 },
  });
  expect(graph.policy.reviews[1]).toEqual({ kind: 'specialist', name: 'security', focus: 'Injection.' });
  expect(graph.workspace.setup).toEqual([
    { run: 'make', inputs: [] },
    { run: 'npm ci', inputs: ['package-lock.json'] },
  ]);
  expect(graph.nodes[0]).toMatchObject({
    agent: { use: 'codex' },
    checks: [{ run: 'x' }, { run: 'y', name: 'y', stage: 2, timeout: 5_400_000 }],
    manualChecks: [{ manual: 'Look.', when: 'landing' }],
  });
});

test('only nodes that will write need checks, and a read node asks its goal', () => {
  const { graph } = load('nodes: { a: { goal_condition: Why?, access: read }, b: { goal_condition: G, state: done } }');
  expect(graph.nodes[0].questions).toEqual(['Why?']);
});

describe('as people type it', () => {
  const clean = withNode('files: [src]');

  test.each([
    ['a BOM', `\ufeff${clean}`],
    ['CRLF', clean.replaceAll('\n', '\r\n')],
    ['comments and document marks', `# Shop\n\n---\n${clean}\n---\n`],
    [
      'JSON with tabs',
      JSON.stringify(
        { verification: { required_checks: ['npm test'] }, nodes: { a: { goal_condition: 'Goal.', files: ['src'] } } },
        null,
        '\t',
      ),
    ],
    ['a list over several lines', withNode('files: [', '  src,', ']')],
    ['capitals in keys', clean.replace('nodes', 'Nodes').replace('goal_condition', 'GOAL_CONDITION')],
    ['merge keys', `x-base: &base { files: [src], goal_condition: Other. }\n${withNode('<<: *base')}`],
    ['anchors under a key of their own', `shared: &files [src]\n${withNode('files: *files')}`],
    ['blank values', withNode('files: [src]', 'title:', 'depends_on: ~', 'source: ""', 'reads:', '  -')],
  ])('%s', (_, text) => expect(load(text).graph).toStrictEqual(load(clean).graph));

  test.each([
    ['files: src', 'files: [src]'],
    ['files: [./src/, src//a/../b]', 'files: [src, src/b]'],
    ['files: .\\src\\[id]\\a.ts', 'files: ["src/[id]/a.ts"]'],
    ['files: app/\\[id\\]/a.ts', 'files: ["app/[id]/a.ts"]'],
    ['files: [., next.js/]', 'files: ["**", "next.js/**"]'],
    ['state: Done', 'state: done'],
    ['exclusive: yes', 'exclusive: true'],
    ['idempotent: "No"', 'idempotent: false'],
    ['estimate: 1 hour 30 minutes', 'estimate: 90m'],
    ['agent: Claude', 'agent: { use: claude }'],
    ['context_packet: .\\docs\\a.md', 'context_packet: docs/a.md'],
    ['verification: { required_checks: true }', 'verification: { required_checks: ["true"] }'],
  ])('%s reads as %s', (typed, plain) => expect(nodeWith(typed)).toEqual(nodeWith(plain)));

  test('a closing bracket under its key leaves text with such lines as it is', () => {
    expect(nodeWith('files: [', '  src', ']', 'context_packet: |', '  f() {', '  }').contextPacket).toBe('f() {\n}');
  });

  test('numeric ids stay as written, in the order of the file', () => {
    const { graph } = load(
      `${CHECKED}nodes:\n  1.10: &n { goal_condition: G }\n  1.1: *n\n  010: *n\n  2: { <<: *n, depends_on: 1.10 }\n  1: *n`,
    );
    expect(graph.nodes.map(({ id }) => id)).toEqual(['1.10', '1.1', '010', '2', '1']);
    expect(graph.nodes[3].dependsOn).toEqual(['1.10']);
  });

  test.each(['two words', `it's "x"`, '..', '../x', '-rf', '支払い', '__proto__', 'constructor', 'null'])(
    'the id %s is just a name',
    (id) => {
      const { nodes } = graphOf({ [id]: {}, b: { depends_on: [id] } });
      expect([nodes[0].id, nodes[1].dependsOn]).toEqual([id, [id]]);
    },
  );

  test('an id is found however its accents were typed', () => {
    expect(graphOf({ 'caf\u00e9': {}, b: { depends_on: 'cafe\u0301' } }).nodes[1].dependsOn).toEqual(['caf\u00e9']);
  });
});

describe('problems', () => {
  test('come all at once, each with its place', () => {
    const text = `nodes:
  schema:
    goal_condition: A table.
    depends_on: [api, apis]
    estimate: soon
    verification: { required_checks: [] }
  api:
    depends_on: [schema]
    file: [src]
`;
    expect(problemsIn(text)).toEqual([
      expect.stringMatching(/^g.yaml:4:5: Dependency cycle: (schema -> api -> schema)/),
      expect.stringMatching(/^g.yaml:4:23: Unknown node "apis". Did you mean "api"\?/),
      expect.stringMatching(/^g.yaml:5:5: nodes.schema.estimate has "soon", which is not a duration/),
      expect.stringMatching(/^g.yaml:7:3: Node "api" needs a goal_condition/),
      expect.stringMatching(/^g.yaml:7:3: Node "api" has no checks/),
      'g.yaml:9:5: Unknown key "file". Did you mean "files"?',
    ]);
  });

  test.each([
    ['dependsOn: []', 'Did you mean "depends_on"?'],
    ['__proto__: { state: done }', 'Unknown key "__proto__"'],
    ['goal_condition: Again.', 'Duplicate key "goal_condition": it is also on line 4'],
    ['depends_on: a', 'cycle: a -> a'],
    ['depends_on: b, c', 'write a list'],
    ['lands_with: a', 'lands with itself'],
    ['state: finished', 'must be one of planned, done, cut'],
    ['exclusive: maybe', 'must be true or false'],
    ['estimate: 20', 'Give a unit'],
    ['timeout: 1y', 'limit of 24 days'],
    ['agent: clod', 'must be one of claude'],
    ['agent: command', 'needs a command'],
    ['questions: [Why?]', 'need access: read'],
    ['outcomes: { success: cut }', 'must be one of done'],
    ['acceptance: [Note: this]', 'needs quotes'],
    ['title: Fix: this', 'needs quotes'],
    ['files: [*.ts]', 'put it in quotes'],
    ['files: a.ts, b.ts', 'Write a list'],
    ['files: "!src"', 'negation'],
    [`files: "${'{a,b}'.repeat(30)}"`, 'alternatives'],
    ['verification: { required_checks: [! grep x y] }', 'as a tag'],
    ['verification: { required_checks: [{ name: x }] }', 'run is missing'],
    ['verification: { required_checks: [{ manual: x, when: never }] }', 'landing, end'],
    ['verification: { required_checks: [{ run: x, timout: 1m }] }', 'Did you mean "timeout"?'],
    ['verification: npm test', 'must be a mapping'],
  ])('%s', (line, message) => {
    expect(problemsIn(withNode(line))).toEqual([expect.stringContaining(message)]);
    expect(problemsIn(withNode(line))[0]).toMatch(/^g.yaml:5:\d+: /);
  });

  test.each(['../x.md', '/etc/x.md', '~/x.md', 'C:\\x.md', 'a/../../x.md', '..\\my notes.md'])(
    '%s leaves the repository',
    (path) => {
      const text = textOf(
        { a: { files: path, reads: path, context_packet: path, execution_contract: path } },
        { workspace: { copy: path }, project: { context: path } },
      );
      expect(problemsIn(text)).toEqual(Array(6).fill(expect.stringContaining('leaves the repository')));
    },
  );

  const bomb = Array.from({ length: 30 }, (_, i) => `x-${i + 1}: &a${i + 1} [${Array(9).fill(`*a${i}`)}]`).join('\n');

  test.each([
    ['an empty file', '# nothing\n', 'is empty'],
    ['a tab', 'nodes:\n\ta: b', 'A tab indents'],
    ['a code fence', '```yaml\nnodes: {}\n```', 'code fence'],
    ['prose', 'Some notes.', 'not an execution graph'],
    ['no nodes', 'nodes: {}', 'no nodes'],
    ['a list of nodes', 'nodes: [{ id: a }]', 'not a list'],
    ['two documents', `${withNode()}---\n${withNode()}`, 'second YAML document'],
    ['another version', `version: 2\n${withNode()}`, 'must be 1'],
    [
      'a lone dash for checks',
      'nodes:\n  a:\n    goal_condition: G\n    verification:\n      required_checks:\n        -\n',
      'no checks',
    ],
    ['an empty id', textOf({ '': {} }), 'is empty'],
    ['the id run', textOf({ run: {} }), 'reserved'],
    ['a control character in an id', textOf({ 'a\u001b[2J': {} }), 'control character'],
    ['a long id', textOf({ ['x'.repeat(101)]: {} }), 'longer than 100'],
    ['ids that look the same', textOf({ 'caf\u00e9': {}, 'cafe\u0301': {} }), 'accents'],
    ['a tie to a read node', textOf({ a: { access: 'read' }, b: { lands_with: 'a' } }), 'lands nothing'],
    ['files on a read node', textOf({ a: { access: 'read', files: 'x' } }), 'writes no files'],
    ['a review twice', textOf({ a: {} }, { execution_policy: { reviews: ['spec', 'spec'] } }), 'twice'],
    ['too many nodes', textOf(manyNodes(2001, () => ({}))), 'limit is 2,000'],
    ['too much text', '#'.repeat(11e6), 'limit of 10 MB'],
    ['an alias bomb', `x-0: &a0 []\n${bomb}\n${withNode('acceptance: *a30')}`, 'Aliases expand'],
    ['an alias inside its anchor', withNode('acceptance: &a [*a]'), 'no such anchor'],
    ['deep brackets', '['.repeat(1e6), 'nests deeper'],
    ['deep lists', '- '.repeat(1e6), 'nests deeper'],
  ])('%s', (_, text, message) => expect(problemsIn(text)).toEqual([expect.stringContaining(message)]));

  test('no damage to a graph makes loading throw', () => {
    const text = withNode(
      'files: [src/a, "b/**"]',
      'agent: { use: acp, command: [x], env: { A: b } }',
      'verification:',
      '  required_checks:',
      '    - run: x',
    );
    const junk = fc.constantFrom(
      ...':-?[]{},&*!|>\'"\n\t ',
      '<<: ',
      '&a ',
      '*a',
      ': ',
      '- ',
      '? ',
      '---\n',
      '~',
      '!!set ',
      '!!binary ',
      '!!omap ',
      '%',
    );
    fc.assert(
      fc.property(
        fc.array(fc.tuple(fc.nat(text.length), fc.nat(12), junk), { minLength: 1, maxLength: 3 }),
        (edits) => {
          const damaged = edits.reduce(
            (sofar, [at, cut, add]) => sofar.slice(0, at) + add + sofar.slice(at + cut),
            text,
          );
          const parsed = parseGraph(damaged, 'g.yaml');
          return (
            parsed.kind === 'graph' || (parsed.problems.length > 0 && parsed.problems.every(({ line }) => line >= 1))
          );
        },
      ),
      { ...SEEDED, numRuns: 2000 },
    );
  });
});

describe('a fact stated twice', () => {
  test('may be stated in either place', () => {
    const graph = graphOf(
      { a: {}, b: {} },
      { edges: [{ from: 'a', to: 'b' }], runtime_state: { done: ['a'] }, authority: { planning_source: 'plan.md' } },
    );
    expect(graph).toMatchObject({ project: { source: 'plan.md' }, nodes: [{ state: 'done' }, { dependsOn: ['a'] }] });
  });

  test.each([
    [{ edges: [{ from: 'a', to: 'b' }] }],
    [{ runtime_state: { done: ['b'] } }],
    [{ runtime_state: { done: ['a'], cut: ['a'] } }],
    [{ project: { source: 'a.md' }, authority: { planning_source: 'b.md' } }],
  ])('must agree: %j', (settings) => {
    const text = textOf({ a: {}, b: { depends_on: [], state: 'planned' } }, settings);
    expect(problemsIn(text)).toEqual([expect.stringContaining('Make them agree')]);
  });
});

test('files that could never land get a warning', () => {
  const text = textOf(
    { a: { files: ['docs', 'src/key.pem', 'src/a.ts'] } },
    { project: { boundary: 'src', protect: '**/*.pem' } },
  );
  expect(load(text).warnings).toEqual([
    expect.stringContaining('outside project.boundary'),
    expect.stringContaining('in project.protect'),
  ]);
});

test('another file gets the same forgiveness and messages', () => {
  const schema = z.strictObject({ agent: agentSchema.optional(), notify: notifySchema.optional() });
  expect(parseYaml('Agent: Codex\nnotify:', 'c.yaml', schema)).toEqual({
    kind: 'value',
    value: { agent: { use: 'codex' } },
  });
  expect(parseYaml('\nnotfy: x', 'c.yaml', schema)).toEqual({
    kind: 'invalid',
    problems: [{ file: 'c.yaml', line: 2, column: 1, message: 'Unknown key "notfy". Did you mean "notify"?' }],
  });
});

test('the JSON Schema is up to date (npm run schema)', () => {
  expect(readFileSync('schema/execution-graph.schema.json', 'utf8')).toBe(jsonSchemaText());
});

test('the reference names every key, and its graph loads', () => {
  const page = readFileSync('docs/graph.md', 'utf8');
  const { project, execution_policy, workspace } = settingsSchema.shape;
  const sections = [
    settingsSchema,
    nodeSchema,
    ...[project, execution_policy, workspace].map((section) => section.unwrap()),
  ];
  const keys = sections.flatMap(({ shape }) => Object.keys(shape));
  expect(keys.filter((key) => !page.includes(`${key}\``) && !page.includes(`\`${key}.`))).toEqual([]);
  expect(load(/```yaml\n(.*?)```/s.exec(page)[1]).warnings).toEqual([]);
});

test.each(
  [
    ['files: src/a.ts,src/b.ts'],
    ['files: src/a.ts src/b.ts'],
    ['files: src/ test/'],
    ['files: src/**;test/**'],
    ['files:', '  a.ts', '  b.ts'],
    ['resources: db,port'],
  ].map((lines) => [lines]),
)('%j is several in one', (lines) => {
  expect(problemsIn(withNode(...lines))).toEqual([expect.stringContaining('several in one')]);
});

test.each(['docs/User guide.md', 'My App/a.ts', 'src/{a.ts,b.ts}', 'data/a,b.csv'])('%j is one path', (path) =>
  expect(nodeWith(`files: "${path}"`).files).toEqual([path]),
);

test.each([
  [['title: Fix issue #12 today'], /^g.yaml:5:22: .*"#12".* comment/],
  [['files: [~, a.ts]'], /^g.yaml:5:13: .*~ as a blank/],
  [['verification:', '  required_checks: grep -q "a #x" f'], /^g.yaml:6:.* comment/],
  [['verification:', '  required_checks:', '    make lint', '    make test'], /^g.yaml:7:.*into one command/],
  [['acceptance:', '  - One', '    - Two'], /^g.yaml:7:1: .*not as an item/],
])('%j gets a warning', (lines, warning) => {
  expect(load(withNode(...lines)).warnings).toEqual([expect.stringMatching(warning)]);
});

test('a real comment, and quoted text, get no warning', () => {
  expect(load(withNode('title: "Fix #12" #13', 'state: done # 12 May', 'source: |', '  A', '  - b')).warnings).toEqual(
    [],
  );
});

test('a check of several lines fails when any of them does', () => {
  const [{ run }] = nodeWith('verification:', '  required_checks: |', '    false', '    true').checks;
  expect(spawnSync('sh', ['-c', run]).status).toBe(1);
});

test.each([
  ['files: "src\\test\\b.ts"', 'Write / between folders'],
  ['files: [“src/a.ts”]', 'Use straight ones'],
  ['files: src/a.ts:12', 'line number'],
  ['files: [src/a.ts，src/b.ts]', 'several in one'],
  ['files: [src/{a,b}.ts]', 'brackets or braces needs quotes'],
  ['files: [app/[id]/page.tsx]', 'brackets or braces needs quotes'],
  ['depends_on:[b]', 'A space must follow the colon'],
  ['depends_on: none', 'leave the key out'],
  ['needs: [b]', 'Did you mean "depends_on"?'],
  ['checks: [make]', 'under "verification:"'],
  ['acceptance: [ ] It works', 'starts with a symbol'],
])('%s is answered with its fix', (line, fix) => {
  expect(problemsIn(withNode(line))).toEqual([expect.stringContaining(fix)]);
});
