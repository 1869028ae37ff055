// `draft` and `refine` with the real agents.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { makeRepo } from '../support/repo';
import { pause, steps } from './support/model';
import { useAgents } from './support/site';

const agents = useAgents();
const FILE = 'execution-graph.yaml';
const [DRAFT, REFINE, AGAIN] = ['Plan: draft a graph from a goal', 'Plan: refine a graph', 'Plan, continued'];

const CHAIN = `# Keep me.
project: { source: plan.md }
verification: { required_checks: ['true'] }
nodes:
  a: { goal_condition: Do a. }
  b: { goal_condition: Do b., depends_on: [a] }
  c: { goal_condition: Do c., depends_on: [b], assumed_order: [b] }
`;

function open(files = {}) {
  const repo = makeRepo({ 'README.md': 'A shop.\n', ...files });
  return { repo, site: agents.site.beside(repo) };
}

describe.each(['claude', 'codex'])('%s', (agent) => {
  /** As a model that follows its schema: Codex's has the nodes as a list, with a null for each key left out. */
  const report =
    (nodes: object) =>
    ({ body }) => {
      const shape = body.text?.format.schema.properties.nodes.anyOf[0].items;
      const nulls = Object.fromEntries((shape?.required ?? []).map((key) => [key, null]));
      const listed = Object.entries(nodes).map(([id, node]) => ({ ...nulls, id, ...node }));
      expect(shape !== undefined).toBe(agent === 'codex');
      return { report: { status: 'DONE', nodes: shape ? listed : nodes } };
    };

  test('reads the repository, drafts a graph, and is adopted after a kill', async () => {
    const { repo, site } = open();
    const waiting = pause();
    agents.scripts[DRAFT] = steps({ read: 'README.md' }, waiting.step);
    const args = ['draft', '--goal', 'Export orders.', '--check', 'true', '--agent', agent, '--json'];
    const first = site.cli(...args);
    await waiting.reached;
    first.child.kill('SIGKILL');
    await first;

    const second = site.cli(...args);
    const node = {
      goal_condition: 'Orders are exported.',
      files: ['export.js'],
      verification: { required_checks: ['node export.js', { manual: 'Open the file.', when: 'end' }] },
    };
    waiting.release(report({ export: node })(agents.requests[1]));
    const { json, stderr } = await second;
    expect(json).toMatchObject({ commands: [{ node: 'export', run: 'node export.js' }], cost: { calls: 1 } });
    expect(json.cost.tokens).toBeGreaterThan(0);
    expect(stderr).toContain('adopting the call');
    expect(agents.requests.map(({ results }) => results)).toEqual([[], [expect.stringContaining('A shop.')]]);
    expect(parse(repo.read(FILE)).nodes).toEqual({ export: node });
  });

  test('reads a plan that is not committed, and puts a refused refinement right in the same conversation', async () => {
    const { repo, site } = open({ [FILE]: CHAIN });
    repo.write({ 'plan.md': 'The approved words.\n' });
    const files = { a: { files: ['a'] }, b: { files: ['b'] } };
    agents.scripts = {
      [REFINE]: steps(
        ({ prompt }) => ({ read: /^- (.*plan\.md)$/m.exec(prompt)[1] }),
        report({ b: { depends_on: [] } }),
      ),
      [AGAIN]: report({ ...files, c: { files: ['c'], depends_on: [], reason: 'It stands alone.' } }),
    };
    const { json } = await site.cli('refine', '--agent', agent, '--json');
    expect(json).toMatchObject({ speedup: { before: 1, after: 1.5 }, cost: { calls: 2 } });
    expect(agents.asked(REFINE)[1].results[0]).toContain('The approved words.');
    const [again] = agents.asked(AGAIN);
    expect(again.prompt).toContain('the plan states that dependency');
    expect(JSON.stringify(again.body)).toContain('You are the planner.');
    expect(repo.read(FILE)).toMatch(/^# Keep me\./);
  });

  test('gets nowhere by adding a node, dropping a stated edge or making a cycle', async () => {
    const { repo, site } = open({ [FILE]: CHAIN });
    const later = [report({ b: { depends_on: [] } }), report({ a: { depends_on: ['c'] } })];
    agents.scripts = { [REFINE]: report({ d: { files: ['d'] } }), [AGAIN]: (request) => later.shift()(request) };
    const { code, stderr } = await site.cli('refine', '--agent', agent);
    expect([code, repo.read(FILE), agents.requests.length]).toEqual([1, CHAIN, 3]);
    expect(stderr).toMatch(/no such node[^]*the plan states[^]*not valid after 3 tries:\n.*Dependency cycle/);
  });

  test('cannot edit a file', async () => {
    const { repo, site } = open({ [FILE]: CHAIN });
    const edits = [{ write: 'new.txt', content: 'x\n' }, { run: 'echo changed > README.md' }];
    agents.scripts[REFINE] = steps(...edits, { run: 'git status --short; cat README.md' }, report({}));
    const { code, json } = await site.cli('refine', '--agent', agent, '--json');
    expect([code, json.cost.calls]).toEqual([0, 1]);
    expect(agents.requests.at(-1).results[2]).toMatch(/^(?![^]*new\.txt)[^]*A shop\./);
    expect([repo.read('README.md'), existsSync(join(repo.root, 'new.txt'))]).toEqual(['A shop.\n', false]);
  });
});

test('Codex, with its sandbox turned off, gets nowhere by editing a file', async () => {
  const graph = `${CHAIN}agents: { planner: { use: codex, args: [-s, danger-full-access] } }\n`;
  const { repo, site } = open({ [FILE]: graph });
  const script = steps(
    { run: 'echo changed > README.md' },
    { report: { status: 'DONE', nodes: [{ id: 'a', files: ['a'] }] } },
  );
  agents.scripts = { [REFINE]: script, [AGAIN]: script };
  const { code, stderr } = await site.cli('refine');
  expect([code, repo.read(FILE), repo.read('README.md')]).toEqual([1, graph, 'A shop.\n']);
  expect(stderr).toMatch(/after 3 tries:\n.*changed README\.md/);
});
