// `draft` and `refine` as a user runs them, with a scripted planner.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { CLI, exec, isAlive, Site, type Step, until } from '../support/cli';
import { type Files, makeRepo, Repo } from '../support/repo';
import { inTerminal, KEYS } from '../views/pty';

const CTRL_D = '\x04';
const FILE = 'execution-graph.yaml';
const report = (nodes: object, rest = {}): Step => ({ report: { status: 'DONE', nodes, ...rest } });
const task = (id: string, keys = {}) => ({ goal_condition: `Do ${id}.`, files: [`${id}.txt`], ...keys });
const DRAFT = report({ a: task('a') });
const GOAL = ['draft', '--goal', 'Orders can be exported.'];

const CHAIN = `# Keep me.
verification:
  required_checks: ['true']
nodes:
  a:
    goal_condition: Do a.
  b:
    depends_on: [a] # stated
    goal_condition: Do b.
  c:
    depends_on: [b]
    assumed_order: [b]
    goal_condition: Do c.
`;

/** A repository whose user's config has the scripted agent as its implementer. */
async function open(steps: Step[], files: Files = {}) {
  const repo = makeRepo({ Makefile: 'test:\n\ttrue\n', ...files });
  const site = await Site.open(repo);
  const trial = site.plan({ nodes: {} }, { plan: steps });
  const agent = { command: [process.execPath, join(__dirname, '../support/agent.cjs'), trial.dir] };
  const configure = (agents: object) =>
    new Repo(site.env.HOME).write({ '.config/execgraph/config.yaml': JSON.stringify({ agents }) });
  configure({ implementer: agent });
  return { repo, site, trial, agent, configure, calls: () => trial.calls('plan') };
}

test('a goal becomes a graph that runs, and drafting starts nothing and touches nothing else', async () => {
  const check = { verification: { required_checks: ['test -f b.txt\necho \x1b[2Kdone'] } };
  const nodes = { a: task('a'), b: task('b', { depends_on: ['a'], ...check }), c: task('c', { depends_on: ['a'] }) };
  const questions = [{ question: 'Which format?', assumption: 'CSV.' }];
  const { repo, site, calls } = await open([report(nodes, { questions, usage: { usd: 0.42 } })]);
  const before = repo.state();
  const { code, stdout, stderr } = await site.cli(...GOAL);
  expect([code, stderr]).toEqual([0, expect.stringContaining('then: execgraph run --parallel')]);
  expect(stdout).toContain('1.5× with --parallel');
  expect(stdout).toContain('Assumptions\n- Which format? Assumed: CSV.');
  expect(stdout).toContain('will run as you, so read them first:\n  b\n    $ test -f b.txt\n    > echo \\x1b[2Kdone');
  expect(stdout).toContain('The planner made 1 call: $0.42.');
  expect(calls()).toMatchObject([{ tier: 'capable', prompt: expect.stringContaining('Orders can be exported.') }]);
  expect([calls()[0].cwd.startsWith(site.env.EXECGRAPH_HOME), existsSync(calls()[0].cwd)]).toEqual([true, false]);
  expect(parse(repo.read(FILE))).toMatchObject({
    project: { outcome: 'Orders can be exported.', context: expect.stringContaining('Assumed: CSV.') },
    verification: { required_checks: ['make test'] },
  });
  expect(repo.state()).toEqual({ ...before, status: `${before.status}\n?? ${FILE}` });
  expect(readdirSync(site.env.EXECGRAPH_HOME).sort()).toEqual(['id', 'repos', 'slots']);

  expect((await site.cli(...GOAL, '--force', '--check', 'true')).code).toBe(0);
  expect((await site.cli('run', '--yes', '--parallel', '--json')).json).toMatchObject({ state: 'done' });
});

test('a document that is not committed, with a BOM and CRLF, is drafted in batches', async () => {
  const { repo, site, calls } = await open([
    report({ 1: task('a', { source: '2', title: 'Eins' }) }, { more: true }),
    report({ 2: task('b', { source: '3', title: 'Zwei', depends_on: ['1'] }) }),
  ]);
  repo.write({ 'plan.txt': '\ufeffPlan\r\nEins\r\nZwei\r\n' });
  const { json } = await site.cli('draft', 'plan.txt', '-o', 'g.yaml', '--json');
  expect(json).toMatchObject({
    file: 'g.yaml',
    graph: repo.read('g.yaml'),
    uncovered: [{ from: 1, to: 1, text: 'Plan' }],
    reworded: [],
    cost: { calls: 2, usd: null },
  });
  expect(calls()[0].prompt).toContain('1| Plan\n2| Eins\n3| Zwei\n');
  expect(calls()[1].prompt).toContain('- "1": Eins | at plan.txt:2');
  expect((await site.cli('plan', 'g.yaml', '--json')).json).toMatchObject({ critical_path: ['1', '2'], warnings: [] });
});

test('a draft goes back once for other words, and shows what will not run and each line that is left out', async () => {
  const { repo, site, calls } = await open([
    report({
      1: task('a', { source: '1', title: 'Orders are exported', goal_condition: 'Orders are exported.' }),
      2: task('b', { source: '2', title: 'List users', state: 'done' }),
    }),
  ]);
  const notes = Array.from({ length: 203 }, (_, index) => `Note ${index}`);
  const lines = ['- [ ] Export orders', '- [x] List users', '## Rules', '', 'Never change the public API.', ...notes];
  repo.write({ 'plan.md': lines.join('\n') });
  const { code, stdout } = await site.cli('draft', 'plan.md');
  expect([code, calls().length]).toEqual([0, 2]);
  expect(stdout).toContain('  3: ## Rules\n  5: Never change the public API.\n');
  expect(stdout).toContain('  203: Note 197\n  204-208: … 5 more lines\n');
  expect(stdout).toMatch(/2 is done, at 2: - \[x\] List users\n\nNot in the plan's own words.*: 1/);
});

test('on a terminal the questions are asked, and an answer leads to a new draft', async () => {
  const questions = [
    { question: 'Which format?', assumption: 'CSV.' },
    { question: 'How often?' },
    { question: 'Who may?', assumption: 'Admins.' },
  ];
  const { repo, site, calls } = await open([
    report({ csv: task('a') }, { questions }),
    report({ json: task('a') }, { questions }),
  ]);
  const terminal = inTerminal([process.execPath, CLI, ...GOAL], { cwd: repo.root, env: site.env });
  for (const [index, keys] of [`JSON${KEYS.enter}`, CTRL_D, KEYS.enter].entries()) {
    await terminal.shows(questions[index].question);
    await terminal.shows('Your answer:');
    terminal.type(keys);
  }
  expect(await terminal.ended).toBe(0);
  expect(calls()[1].prompt).toContain('Which format?\n  Answer: JSON');
  const { nodes, project } = parse(repo.read(FILE));
  expect(Object.keys(nodes)).toEqual(['json']);
  expect(project.context).toMatch(
    /answered:\n- Which format\? JSON\n\n.*assumptions:\n- How often\? Left open\.\n- Who may\? Assumed: Admins\.$/,
  );
});

test('refine rewrites the graph in place, and shows each change, its reason and the speed-up', async () => {
  const checked = { verification: { required_checks: ['test -f c.txt'] } };
  const nodes = { a: { files: ['a'] }, b: { files: ['b'] }, c: { files: ['c'], depends_on: [], ...checked } };
  const { repo, site } = await open([report({ ...nodes, c: { ...nodes.c, reason: 'It needs nothing of b.' } })], {
    [FILE]: CHAIN,
  });
  const copied = await site.cli('refine', '-o', 'copy.yaml', '--json');
  expect(copied.json).toMatchObject({
    speedup: { before: 1, after: 1.5 },
    commands: [{ node: 'c', run: 'test -f c.txt' }],
  });
  expect(repo.read(FILE)).toBe(CHAIN);
  const { stdout } = await site.cli('refine');
  expect(stdout).toContain('c: It needs nothing of b.\n  depends_on  - b\n  files       + c\n');
  expect(stdout).toContain('1× before, 1.5× after.');
  expect(repo.read(FILE)).toBe(copied.json.graph);
  expect(repo.read(FILE)).toMatch(/^# Keep me\.\n[^]*\[a\] # stated/);
});

test.each<[string, Step, string, ...string[]]>([
  ['adds a node', report({ d: task('d') }), 'no such node'],
  ['drops a stated edge', report({ b: { depends_on: [] } }), 'the plan states that dependency'],
  ['drops an edge under --keep-order', report({ c: { depends_on: [] } }), 'no order may be dropped', '--keep-order'],
  ['makes a cycle', report({ a: { depends_on: ['c'] } }), 'Dependency cycle'],
  ['edits a file', { ...report({ a: { files: ['a'] } }), write: { Makefile: 'no' } }, 'but changed Makefile'],
  ['writes no report', {}, 'without a report'],
])('a planner that %s gets nowhere', async (...[, step, problem, ...flags]) => {
  const { repo, site, calls } = await open([step], { [FILE]: CHAIN });
  const before = repo.state();
  const { code, json } = await site.cli('refine', '--json', ...flags);
  expect([code, json.error]).toEqual([1, expect.stringContaining(problem)]);
  expect(calls().map(({ prompt }) => prompt.includes(problem))).toEqual([false, true, true]);
  expect(repo.state()).toEqual(before);
});

test('a report that is put right is taken, and the workspace is reset for it', async () => {
  const { site } = await open([
    { ...DRAFT, write: { 'notes.txt': 'x' } },
    { ...DRAFT, sh: 'test ! -e notes.txt' },
  ]);
  expect((await site.cli(...GOAL, '--json')).json).toMatchObject({ cost: { calls: 2 } });
});

test.each(['SIGKILL', 'SIGINT'] as const)('after %s, the same command adopts the call', async (signal) => {
  const { site, trial, calls } = await open([report({}), { ...DRAFT, waitFor: 'go' }]);
  const first = site.cli(...GOAL);
  await until(() => calls().length === 2);
  expect(await site.cli(...GOAL)).toMatchObject({ code: 1, stderr: expect.stringContaining('already') });
  first.child.kill(signal);
  await first;
  const second = site.cli(...GOAL, '--json');
  let told = '';
  second.child.stderr.on('data', (text) => (told += text));
  await until(() => told.split('adopting the call').length === 3);
  trial.open('go');
  expect((await second).json).toMatchObject({ file: FILE, cost: { calls: 2 } });
  expect(calls()).toHaveLength(2);
});

test('a planner that was left behind is stopped by another request for its file, or by clean', async () => {
  const { site, calls } = await open([{ waitFor: 'never' }]);
  for (const [index, goal] of ['One.', 'Two.'].entries()) {
    const command = site.cli('draft', '--goal', goal);
    await until(() => calls().length > index);
    command.child.kill('SIGKILL');
    await command;
  }
  expect(calls().map(({ pid }) => isAlive(pid))).toEqual([false, true]);
  expect((await site.cli('clean', '--yes', '--json')).json).toMatchObject({ removed: true });
  expect([isAlive(calls()[1].pid), existsSync(calls()[1].cwd)]).toEqual([false, false]);
});

test('it shows what the planner is doing, and keeps a graph that was saved meanwhile', async () => {
  const { repo, site, trial } = await open([], { [FILE]: CHAIN });
  const sh = `echo Reading the code; until [ -e '${trial.dir}/go' ]; do sleep 0.05; done`;
  trial.setScript({ plan: [{ ...report({ a: { files: ['a'] } }), sh }] });
  const command = site.cli('refine');
  let told = '';
  command.child.stderr.on('data', (text) => (told += text));
  await until(() => told.includes('Reading the code'));
  repo.write({ [FILE]: `${CHAIN}# Mine.\n` });
  trial.open('go');
  const { code, stderr } = await command;
  expect([code, repo.read(FILE)]).toEqual([1, `${CHAIN}# Mine.\n`]);
  expect(new Repo('/').read(/graph is in (.*)\./.exec(stderr)[1])).toContain('files: [a]');
});

test('a large graph goes in batches, and after a usage limit those that are done are not paid for again', async () => {
  const ids = Array.from({ length: 50 }, (_, index) => `t${index}`);
  const nodes = Object.fromEntries(ids.map((id) => [id, { goal_condition: `Do ${id}.` }]));
  const filled = (batch: string[]) => report(Object.fromEntries(batch.map((id) => [id, { files: [id] }])));
  const { site, calls } = await open([filled(ids.slice(0, 25)), { resetsIn: 60_000 }, filled(ids.slice(25))], {
    'g.json': JSON.stringify({ nodes }),
  });
  const refine = () => site.cli('refine', 'g.json', '--check', 'true', '--json');
  expect(await refine()).toMatchObject({ code: 1, stderr: expect.stringContaining('a usage limit, until') });
  expect((await refine()).json).toMatchObject({ speedup: { before: 1, after: 5 }, commands: [] });
  expect(calls().map(({ prompt }) => /^### "(\w+)"/m.exec(prompt)[1])).toEqual(['t0', 't25', 't25']);
  expect(calls()[2].prompt).toContain('- "t0": Do t0. | files t0');
});

test('at a usage limit, the call goes to the fallback', async () => {
  const { site, agent, configure } = await open([{ resetsIn: 60_000 }, { ...DRAFT, sh: 'test "$WHO" = second' }]);
  configure({ planner: { ...agent, fallback: { ...agent, env: { WHO: 'second' } } } });
  expect(await site.cli('draft', '--goal', 'Export', '--check', 'true')).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('goes to its fallback, command'),
  });
});

test("the planner's role outranks the implementer's, the graph the config, and --agent both", async () => {
  const { repo, site, agent, configure, calls } = await open([{ ...report({}), sh: 'test "$WHO" = planner' }]);
  const planner = { ...agent, env: { WHO: 'planner' } };
  repo.commit({ [FILE]: `${CHAIN}agents: { implementer: claude }\n` });
  configure({ planner });
  expect((await site.cli('refine')).code).toBe(0);
  configure({ planner: 'claude' });
  repo.commit({ [FILE]: `${CHAIN}agents: ${JSON.stringify({ planner })}\n` });
  expect((await site.cli('refine')).code).toBe(0);
  configure({ codex: { command: ['no-such-codex'] } });
  const { code, stderr } = await site.cli('refine', '--agent', 'codex');
  expect([code, stderr, calls().length]).toEqual([1, expect.stringContaining('no-such-codex is not on PATH'), 2]);
});

test('bad input is refused before a call is paid for', async () => {
  const files = { 'plan.md': '- [ ] One\n', 'empty.md': '\n', 'long.md': 'x'.repeat(400_001), 'bad.yaml': 'nodes: 1' };
  const { site, calls } = await open([DRAFT], { ...files, 'taken.yaml': CHAIN });
  const cases: [string[], string][] = [
    [['draft'], 'Say what to draft from'],
    [['draft', '--goal', 'two', 'words'], 'needs quotes'],
    [['draft', '--goal', ' '], 'The goal is empty'],
    [['draft', 'Add an export'], 'give a goal with --goal'],
    [['draft', 'empty.md'], 'empty.md is empty'],
    [['draft', 'long.md'], 'limit of 400,000'],
    [['draft', 'plan.md', '-o', 'plan.md', '--force'], 'the plan itself'],
    [['draft', 'plan.md', '-o', 'taken.yaml'], 'Add --force'],
    [['draft', 'plan.md', '-o', 'no/g.yaml'], 'folder does not exist'],
    [['draft', '.git'], 'it is a folder'],
    [['draft', 'Add', 'CSV', 'export'], "--goal 'Add CSV export'"],
    [['refine'], 'no such file'],
    [['refine', 'plan.md'], 'execgraph import plan.md'],
    [['refine', 'bad.yaml'], 'bad.yaml:1:1'],
    [['refine', 'taken.yaml', '-o', 'plan.md'], 'Add --force'],
  ];
  for (const [args, message] of cases)
    expect({ args, ...(await site.cli(...args)) }).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  expect(calls()).toEqual([]);
});

test('the API drafts and refines from another folder', async () => {
  const { repo, site } = await open([
    report({ a: task('a') }, { questions: ['Which?'] }),
    DRAFT,
    report({ a: { tier: 'fast' } }),
  ]);
  const program = `
    const { draftGraph, refineGraph } = require(${JSON.stringify(join(CLI, '../index.js'))});
    const cwd = ${JSON.stringify(repo.root)};
    draftGraph({ goal: 'A goal.' }, { cwd, ask: async () => 'This.' })
      .then(({ file }) => refineGraph(file, { cwd }))
      .then(({ changes }) => console.log(JSON.stringify(changes)));`;
  const { json } = await exec(process.execPath, ['-e', program], { cwd: '/', env: site.env });
  expect(json).toEqual([{ node: 'a', reason: null, keys: [{ key: 'tier', added: ['fast'], removed: [] }] }]);
  expect(repo.read(FILE)).toContain('Which? This.');
});
