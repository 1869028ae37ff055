import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { analyse } from '../../src/graph/analysis';
import { hashSource } from '../../src/api/graph-file';
import { planMarkdown, planMermaid, planText } from '../../src/views/plan';
import { Repo, tempDir } from '../support/repo';
import { graphOf, load, problemsIn, textOf } from './graphs';

const NODES = {
  schema: { goal_condition: 'Orders have a table.', files: 'db' },
  api: { title: 'Store an order', depends_on: 'schema', files: 'src/api' },
  ui: { title: 'Add a checkout button', depends_on: 'schema', files: 'src/ui' },
};
const SHOP = textOf(NODES, { project: { id: 'shop' }, execution_policy: { parallel_execution: 'allowed' } });

function folderWith(files) {
  const cwd = tempDir();
  for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, name), content as string);
  return cwd;
}

const planIn = (cwd, ...args) =>
  spawnSync(process.execPath, [resolve('dist/cli.js'), 'plan', ...args], { cwd, encoding: 'utf8' });
const plan = (text, ...args) => planIn(folderWith({ 'execution-graph.yaml': text }), ...args);

test('plan draws the phases, with no repository or server', () => {
  expect(plan(SHOP)).toMatchObject({
    status: 0,
    stderr: '',
    stdout: expect.stringContaining(`Phase 1: sequential, 1 node
└─ schema  Orders have a table.

Phase 2: parallel, 2 nodes
├─ api     Store an order
│          after schema
└─ ui      Add a checkout button
           after schema
`),
  });
});

test('--json prints the record', () => {
  expect(JSON.parse(plan(SHOP, '--json', '--parallel', '2').stdout)).toMatchObject({
    strategy: 'HYBRID',
    justification: expect.stringContaining('--parallel'),
    phases: [{ nodes: ['schema'] }, { nodes: ['api', 'ui'] }],
    conflicts: [],
    nodes: [{ id: 'schema' }, { id: 'api', state: 'planned', depends_on: ['schema'] }, { id: 'ui' }],
  });
});

test('the file may follow a bare --parallel', () => {
  const { stdout } = planIn(folderWith({ 'shop.yaml': textOf(NODES) }), '--parallel', 'shop.yaml', '--json');
  expect(JSON.parse(stdout).justification).toContain('--parallel');
});

test.each([
  ['mermaid', '  n0 --> n2'],
  ['markdown', '| api | Store an order | schema | src/api |'],
])('--format %s', (format, line) => expect(plan(SHOP, '--format', format).stdout.split('\n')).toContain(line));

test.each([
  ['a bad graph', 'nodes:\n  a: { access: read }', [], 'execution-graph.yaml:2:3: Node "a" needs a goal_condition'],
  ['a missing file', '', ['other.yaml'], 'no such file'],
  ['a folder', '', ['.'], 'is a folder'],
  ['a file past the limit', Buffer.alloc(11e6, '#'), [], 'limit of 10 MB'],
  ['UTF-16', Buffer.from(`\ufeff${SHOP}`, 'utf16le'), [], 'Save it as UTF-8'],
  [
    'a plan of another tool',
    '# Tasks\n\n- [ ] T001 Add a table\n- [ ] T002 Add a route\n',
    [],
    'execgraph import execution-graph.yaml',
  ],
  ['two files', SHOP, ['a.yaml', '--parallel', 'b.yaml'], 'whole number'],
  ['a cap of none', SHOP, ['--parallel', '0'], 'whole number'],
  ['--parallel against the policy', SHOP.replace('allowed', 'never'), ['--parallel'], 'never'],
])('%s exits 2', (_, text, args, message) => {
  expect(plan(text, ...args)).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining(message) });
});

test("plan warns once the source has changed, and finds it from the repository's root", () => {
  const repo = new Repo(tempDir());
  repo.git('init', '--quiet');
  const graph = textOf(NODES, { project: { source: 'docs/plan.md', source_hash: hashSource('One.\n') } });
  repo.write({ 'graphs/g.yaml': graph, 'docs/plan.md': '\ufeffOne.\r\n' });
  expect(planIn(repo.root, 'graphs/g.yaml').stderr).toBe('');
  repo.write({ 'docs/plan.md': 'Two.\n' });
  expect(planIn(repo.root, 'graphs/g.yaml')).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('docs/plan.md has changed'),
  });
});

test('markup and control sequences stay text in every form', () => {
  const graph = graphOf(
    { 'end"]': { title: '<b>|`x`\u001b[2J %%{init}%%' } },
    { project: { outcome: '\u001b]0;x\u0007' } },
  );
  const analysis = analyse(graph, {});
  expect(planText(graph, analysis, 80)).not.toContain('\u001b');
  expect(planMarkdown(graph, analysis)).toContain('\\<b\\>\\|\\`x\\`\\\\x1b');
  expect(planMermaid(graph, analysis)).toMatch(/^ {4}n0\["end#34;#93;<br>[^"<>`%\]]+"\]$/m);
});

test('text fits the width', () => {
  const graph = graphOf({ a: { title: 'long '.repeat(50) }, b: { depends_on: 'a' }, c: {} });
  const lines = planText(graph, analyse(graph, {}), 40).split('\n');
  expect(lines.filter((line) => line.length > 40)).toEqual([]);
});

const TEMPLATE = '../shared/corpus/execution-graph/mattlane66__planning-skills-for-agents-and-humans.yaml';

(existsSync(TEMPLATE) ? test : test.skip)('the public template lacks only its goals', () => {
  const blank = readFileSync(TEMPLATE, 'utf8');
  expect(problemsIn(blank)).toEqual([
    expect.stringContaining('"TG1" needs a goal'),
    expect.stringContaining('"TG2" needs a goal'),
  ]);
  const { graph, warnings } = load(blank.replaceAll('goal_condition:', 'goal_condition: It works.'));
  expect(warnings).toEqual([]);
  expect(analyse(graph, {})).toMatchObject({ strategy: 'SEQUENTIAL', unchecked: ['TG1', 'TG2'] });
});
