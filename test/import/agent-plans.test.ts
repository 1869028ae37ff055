// The formats that share the reader of steps: plan mode, Cursor, OpenSpec, Ralph, GSD and BMAD.
import { compile, fixture, imported, lines, noted } from './support';

describe('plan mode', () => {
  test('its steps are a chain, and its verification checks the last of them', () => {
    const { needs, assumed, files, checks, notes, graph } = imported(fixture('plan-mode'));
    expect(needs).toEqual({ 2: '1', 3: '2' });
    expect(assumed).toEqual({});
    expect(files).toEqual({ 1: 'src/packet.ts test/packet.test.ts', 2: 'src/offers.ts src/index.ts', 3: 'README.md' });
    expect(checks).toEqual({ 3: 'npm test' });
    expect(notes).toEqual(noted(/verification is not a task/, /`npm run dev` is not taken as a check/));
    expect(graph.project.context).toMatch(/No new dependencies[^]*the lookup to reuse/);
  });

  test.each([
    ['a numbered list', ['## Steps', '1. Add a', '2. Add b', '## Verification', '1. Look at it']],
    ['numbered headings', ['## Changes', '### 1. Add a', '### 2. Add b']],
    ['numbered headings under an approach', ['## Approach', '### 1. Add a', '### 2. Add b']],
    ['phases', ['## Phase 1 -- Add a', '## Phase 2 -- Add b']],
    ['steps under a title that is a phase', ['## Step 1: Add a', '## Step 2: Add b'], '# Phase 4: Swap'],
  ])('%s', (_, body, title = '# Plan') => {
    const { format, graph } = imported(lines(title, ...body));
    expect(format.name).toBe('plan-mode');
    expect(graph.nodes.map((node) => `${node.id} ${node.goalCondition}`)).toEqual(['1 Add a', '2 Add b']);
  });

  test('steps that are numbered again in each phase get its number', () => {
    const text = lines('## Phase 1', '### Step 1: A', '### Step 2: B', '## Phase 2', '### Step 1: C');
    expect(imported(text).ids).toEqual(['1.1', '1.2', '2.1']);
  });

  test('steps that are said to be independent overlap', () => {
    const steps = ['A', 'B', 'C', 'D'].map((name, index) => `## Step ${index + 1}: ${name}`);
    const { needs } = imported(lines('# Plan', 'Steps 2 and 3 are independent.', ...steps));
    expect(needs).toEqual({ 2: '1', 3: '1', 4: '2 3' });
  });

  test.each([
    ['a table', ['| File | Change |', '|---|---|', '| `a/x.ts` (new) | Like `a/z.ts` |', '| `a/y.ts` | Export it |']],
    ['a heading', ['### `a/x.ts` and `a/y.ts`', 'Both get a header.']],
  ])("a step's files may be in %s", (_, body) => {
    expect(imported(lines('## Step 1: Go', ...body)).files).toEqual({ 1: 'a/x.ts a/y.ts' });
  });

  test('a chapter among the steps is pointed out', () => {
    const { notes } = imported(lines('# Swap plan', '## 1. Add offers', '## 2. Remove email', '## 3. Later ideas'));
    expect(notes).toEqual(noted(/^4: No change and no file is named by 3/));
  });

  test('steps in another language are found by their structure, and the unknown words are noted', () => {
    const step = (n: number, path: string) => [`## Étape ${n} : Créer le module`, `**Fichiers :** \`${path}\``, ''];
    const { files, notes } = imported(lines('# Échange de graines', ...step(1, 'src/a.ts'), ...step(2, 'src/b.ts')));
    expect(files).toEqual({ 1: 'src/a.ts', 2: 'src/b.ts' });
    expect(notes).toEqual(
      noted(/The word "étape" is not known/, /not in English are unread.*Fichiers/, /not seem to be in English/),
    );
  });
});

describe('Cursor', () => {
  test('its to-dos are the nodes, and its body their context', () => {
    const { needs, assumed, states, files, node, graph } = imported(fixture('cursor'));
    expect(needs).toEqual({ borrow: 'model', remind: 'model' });
    expect(assumed).toEqual({ borrow: 'model' });
    expect(states).toEqual({ model: 'done', fines: 'cut' });
    expect(files.borrow).toContain('src/loans/borrow.ts');
    expect(node.remind.source).toBe('plan:14');
    expect(graph.project.context).toContain('A loan lasts a week.');
  });

  test('with no to-dos, the steps of its body are read', () => {
    expect(imported(lines('---', 'name: Shed', 'todos: []', '---', '## Step 1: A', '## Step 2: B')).ids).toEqual([
      '1',
      '2',
    ]);
  });

  test('older ones list their to-dos at the end', () => {
    const { ids, states } = imported(
      lines('# Shed', 'Lend tools.', '### To-dos', '- [x] Add loans', '- [ ] Add fines'),
    );
    expect([ids, states]).toEqual([['add-loans', 'add-fines'], { 'add-loans': 'done' }]);
  });

  test('broken front matter is refused with its line', () => {
    expect(() => compile(lines('---', 'todos:', '  - id: a', '    content: Fix: this: now', '---'))).toThrow(
      /^plan:4: Its front matter is not valid YAML/,
    );
  });
});

describe('OpenSpec', () => {
  test('its boxes are a chain, and the agents are pointed to its own documents', () => {
    const { needs, states, files, checks, graph } = imported(fixture('openspec'));
    expect(needs).toEqual({ 1.2: '1.1', 2.1: '1.2' });
    expect(states).toEqual({ 1.1: 'done' });
    expect(files).toEqual({ 1.1: 'db/plots.sql', 1.2: 'src/plots.ts' });
    expect(checks).toEqual({ 2.1: 'npm run lint; npm test' });
    expect(graph.project.context).toContain('proposal.md, design.md and specs/');
  });

  test("its folder tells it from Kiro's, where its headings do not", () => {
    const formatAt = (path: string) => compile(lines('## Phase 1: Data', '- [ ] 1.1 Add a'), {}, path).format.name;
    expect(['openspec/changes/plots/tasks.md', 'tasks.md'].map(formatAt)).toEqual(['openspec', 'kiro']);
  });
});

describe('Ralph', () => {
  test('its stories follow their priority, and a criterion that names a command is a check', () => {
    const { ids, assumed, states, files, checks, node } = imported(fixture('ralph'));
    expect(ids).toEqual(['US-001', 'US-002']);
    expect(assumed).toEqual({ 'US-002': 'US-001' });
    expect(states).toEqual({ 'US-001': 'done' });
    expect(files).toEqual({ 'US-002': 'src/turn.ts' });
    expect(checks).toEqual({ 'US-002': 'npm run types:check; npm test' });
    expect(node['US-001'].acceptance).toEqual(['A heap has a start date', 'Typecheck passes']);
  });

  test('stated dependencies replace the order, and what cannot be read is noted', () => {
    const userStories = [
      { id: 'a', title: 'A', priority: 'high' },
      { id: 'b', title: 'B', dependsOn: [] },
      { id: 'c' },
    ];
    const { needs, notes } = imported(JSON.stringify({ userStories }));
    expect(needs).toEqual({});
    expect(notes).toEqual(noted(/Story 3 has no title/, /no number as its priority/));
  });
});

describe('GSD', () => {
  test('its tasks are the nodes, and the one after a checkpoint waits for a person', () => {
    const { ids, needs, assumed, files, checks, node, notes, graph } = imported(fixture('gsd'));
    expect([ids, needs, assumed]).toEqual([['1', '2'], { 2: '1' }, {}]);
    expect(node[2].requireHumanActivation).toBe(true);
    expect(files).toEqual({ 1: 'src/sensor.ts test/sensor.test.ts', 2: 'src/valve.ts' });
    expect(checks).toEqual({ 1: 'npm run build && npm test', 2: 'npm run lint' });
    expect(node[1].contextPacket).toContain('Promise<number>, where a < b && b > 0');
    expect(node[1].acceptance).toEqual(['A reading is between 0 and 1']);
    expect(graph.project.context).toContain('A dry bed is watered');
    expect(graph.project.context).not.toContain('execute-plan');
    expect(notes).toEqual(
      noted(/depends on 01-03/, /<execution_context>/, /checkpoint-2 is for a person.* 2 will wait/, /checks of 2/),
    );
  });

  test('the feature of a test-first plan is its one task', () => {
    const feature = ['<name>Dew point</name>', '<files>src/dew.ts</files>', '<behavior>It rises with damp</behavior>'];
    const { files, node } = imported(lines('<feature>', ...feature, '</feature>'));
    expect(files).toEqual({ 1: 'src/dew.ts' });
    expect(node[1].contextPacket).toContain('It rises with damp');
  });
});

describe('BMAD', () => {
  test("an epic's stories are the nodes, and each scenario is an acceptance condition", () => {
    const { needs, assumed, files, node, notes } = imported(fixture('bmad'));
    expect(needs).toEqual({ 1.2: '1.1', 2.1: '1.1 1.2' });
    expect(assumed).toEqual({ 1.2: '1.1', 2.1: '1.2' });
    expect(files).toEqual({});
    expect(node['1.1'].acceptance).toEqual(noted(/^Given an empty list When.* And the app/, /^Given I am.*changes$/));
    expect(notes).toEqual(noted(/sprint-status.yaml/, /not in their files: 1.1 \(data\/list.csv\)/));
    expect(imported(fixture('bmad'), { group: 'phase' }).ids).toEqual(['epic-1', 'epic-2']);
  });

  const story = (...tasks: string[]) =>
    imported(
      lines(
        '# Story 1.1: Join',
        '## Acceptance Criteria',
        '1. It is saved',
        '2. It is shown',
        '## Tasks / Subtasks',
        ...tasks,
      ),
    );

  test.each([
    [
      'checkboxes',
      ['- [x] Task 1: Save (AC: #1, #2)', '  - [x] Create `src/a.ts`', '- [ ] Task 2: Show (AC2)', '  - [ ] Sort it'],
    ],
    [
      'headings',
      [
        '### Task 1: Save (AC: 1-2)',
        '- [x] Create `src/a.ts`',
        '### Task 2: Show (AC2)',
        '- [x] Draw it',
        '- [ ] Sort it',
      ],
    ],
  ])("a story's tasks may be %s, and each criterion goes to the last that cites it", (_, tasks) => {
    const { graph, states, files } = story(...tasks);
    expect(graph.nodes.map((node) => node.acceptance)).toEqual([['It is saved'], ['It is shown']]);
    expect([states, files]).toEqual([{ 1: 'done' }, { 1: 'src/a.ts' }]);
  });

  test("a review's findings are tasks, unless they are put off or for a person to decide", () => {
    const findings = [
      '[Patch] Trim names [src/a.ts:4, src/b.ts:9]',
      '[Defer] Add paging',
      '[Decision] Keep old names?',
    ];
    const { ids, states, files, notes } = story(
      '- [x] Save',
      '## Review Findings',
      ...findings.map((one) => `- [ ] [Review]${one}`),
    );
    expect([ids, states]).toEqual([['1', '2', '3'], { 1: 'done', 3: 'cut' }]);
    expect(files).toEqual({ 2: 'src/a.ts src/b.ts' });
    expect(notes).toEqual(noted(/3 is deferred/, /4 is for a person/));
  });
});
