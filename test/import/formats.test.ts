import { commandLine } from '../../src/cli/program';
import { detectFormat, FORMATS } from '../../src/import/detect';
import { fixture, FIXTURES, imported, lines, noted } from './support';

describe('recognising a format', () => {
  test.each(Object.keys(FIXTURES))('%s', (name) => expect(detectFormat(fixture(name))?.name).toBe(name));

  test('a problem that starts like a task id is still in a list', () => {
    expect(detectFormat('- T800 printers jam\n- The logo is blurred')?.name).toBe('list');
  });

  test.each([
    ['a graph', 'nodes:\n  a:\n    files:\n    - src/a.ts\n    - src/b.ts'],
    [
      'a graph that quotes a plan',
      '---\nnodes:\n  a:\n    context_packet: |\n      - [ ] T001 Go\n      ### Task 1: Go',
    ],
    ['a graph between document marks', '---\nnodes:\n  a: {}\n---\n- x'],
    ['a graph with a misspelt key', 'version: 1\nnode:\n- id: a\n- id: b'],
    ['a graph in JSON', '{"nodes": {"a": {"id": "a", "title": "A"}}}'],
    ['a README', '# Tool\n\nIt does a thing.\n\n- fast\n- small\n\nInstall it:\n\n```\nnpm i tool\n```'],
    ['other JSON', '{"name": "tool"}'],
    ['nothing', ''],
  ])('%s is in none', (_, text) => expect(detectFormat(text)).toBeUndefined());
});

describe('Spec Kit', () => {
  test('phases follow each other, and neighbouring [P] tasks go together', () => {
    const { needs, node, ties, graph } = imported(fixture('spec-kit'));
    expect(needs).toEqual({ T002: 'T001', T003: 'T001', T004: 'T002 T003', T005: 'T004', T006: 'T005', T007: 'T005' });
    expect(ties).toEqual({ T004: 'T005' });
    expect(node.T005).toMatchObject({
      source: 'plan:25',
      files: ['src/sum.js'],
      acceptance: ['The sum of no numbers is 0.'],
    });
    expect(node.T005.contextPacket).toContain('User Story 1 - Add numbers');
    expect(node.T003.files).toEqual([]);
    expect(graph.project).toMatchObject({
      id: 'tally',
      context: expect.stringContaining('A list of numbers has a sum.'),
    });
    expect(graph.policy.scope).toBe('report');
  });

  test.each([
    ['- [X] T001 [P] [US1] Add it', 'T001', 'done'],
    ['* [x] **T-001** [DONE] Add it', 'T-001', 'done'],
    ['1. [ ] **T001: Add it**', 'T001', 'planned'],
    ['- [] [T001a] Add it', 'T001a', 'planned'],
    ['      - [~] t001 - Add it', 'T001', 'cut'],
    ['### T001 [P] - Add it\n**Status**: Complete', 'T001', 'done'],
    ['- T001 Add it', 'T001', 'planned'],
    ['| ID | Task | Done |\n|-|-|-|\n| T001 | Add it | [x] |', 'T001', 'done'],
  ])('reads %j', (text, id, state) => {
    expect(imported(text).graph.nodes).toMatchObject([{ id, state, goalCondition: 'Add it' }]);
  });

  test.each([
    '- [ ] T009 [P] Last (depends on T001-T003)',
    '- [ ] T009 [P] Last\n  - **Depends on**: T-001, T-002 (its types), and T-003',
    '- [ ] T009 [P] Last\n  **Dependencies**: T001–T002, T003',
    '- [ ] T009 [P] 最后（依赖 T001、T002、T003）',
    '- [ ] T009 [P] Last\n## Dependencies\n- T001-T002 block T009\n- T009 depends on T003',
  ])('reads the dependencies in %j', (last) => {
    const text = lines('- [ ] T001 [P] One', '- [ ] T002 [P] Two', '- [ ] T003 [P] Three', last);
    expect(imported(text).needs).toEqual({ T009: 'T001 T002 T003' });
  });

  test('says what it did not take as a task', () => {
    const { ids, notes } = imported(lines('- [ ] T001 One', '- [ ] Tell the team', '```', '- [ ] T002 Two'));
    expect(ids).toEqual(['T001']);
    expect(notes).toEqual(noted(/^2: A checkbox with no T-id/, /^4: T002 looks like a task/));
  });
});

describe('Kiro', () => {
  test('the leaves are the nodes, in numbered order', () => {
    const { needs, states, node, notes } = imported(fixture('kiro'));
    expect(needs).toEqual({ '2.1': '1', '2.2': '1', '2.3': '2.1 2.2', 3: '2.3' });
    expect(states).toEqual({ 1: 'done', '2.1': 'done' });
    expect(node['2.2'].contextPacket).toMatch(/2\. Lend seeds[^]*Zoë[^]*Loans last one season/);
    expect(notes).toEqual(noted(/^13: 2.3 is optional/));
  });

  test('waves replace that order, and a checkpoint follows what is listed before it', () => {
    const waves =
      '```json\n{"waves": [{"id": 0, "tasks": ["1.1", "3"]}, {"id": 1, "tasks": [1.10, "7"]}, {"tasks": [4]}]}\n```';
    const text = lines(
      '- [ ] 1. A',
      '  - [ ] 1.1 B',
      '  - [ ] 1.10 C',
      '- [ ] 2. Checkpoint',
      '- [ ] 3. D',
      '- [ ] 4. E',
      '',
      waves,
    );
    const { needs, notes } = imported(text);
    expect(needs).toEqual({ '1.10': '1.1 3', 2: '1.10', 4: '1.10 2' });
    expect(notes).toEqual(noted(/^4: 2 is in no wave/, /^8: A wave names "7"/));
  });

  test('a dependency on a parent is one on its leaves, and requirements are not dependencies', () => {
    const text = lines(
      '- [ ] 1. (P) A',
      '  - _Depends: 2_',
      '  - _Requirements: 3_',
      '- [ ] 2. B',
      '- [ ] 2.1 C',
      '- [ ] 3. D',
    );
    expect(imported(text).needs).toEqual({ 1: '2.1', 3: '1' });
  });
});

describe('superpowers', () => {
  test('tasks are serial, and keep their files, passing checks and commit messages', () => {
    const { needs, states, ties, node, notes, graph } = imported(fixture('superpowers'));
    expect({ needs, states, ties }).toEqual({ needs: { 2: '1', 3: '2' }, states: { 1: 'done' }, ties: { 2: '3' } });
    expect(node[1]).toMatchObject({
      files: ['tides/parse.py', 'tides/__init__.py', 'tests/test_parse.py'],
      commitMessage: 'feat: parse readings',
    });
    expect(graph.nodes.map(({ checks }) => checks.map(({ run }) => run))).toEqual([
      ['pytest tests/test_parse.py'],
      [],
      ['pytest tests/test_table.py -q'],
    ]);
    expect(notes).toEqual(noted(/expected to fail/, /`cat tides\/table.py` is not taken as a check/));
    expect(graph.project).toMatchObject({
      outcome: "Print the day's tides.",
      context: expect.stringContaining('No new dependencies.'),
    });
    expect(graph.project.context).not.toContain('SUB-SKILL');
    expect(node[1].contextPacket).not.toContain('Global Constraints');
  });

  test('quoted Markdown with fences of its own does not swallow the next task', () => {
    const text = lines('## Task 1: A', '```markdown', '```sh', 'ls', '```', '## Task 1: Quoted', '```', '## Task 2: B');
    expect(imported(text).graph.nodes.map((node) => node.goalCondition)).toEqual(['A', 'B']);
  });

  test('a task with tasks under it is their phase', () => {
    const text = lines(
      '## Task 1: A',
      '### Task 1.1: B',
      '### Task 1.2: C',
      '## Task 2: D',
      '**Depends on:** Task 1.1',
    );
    expect(imported(text).needs).toEqual({ '1.2': '1.1', 2: '1.1 1.2' });
    expect(imported(text, { group: 'phase' }).ids).toEqual(['task-1-a', '2']);
  });
});

describe('Task Master', () => {
  test('top-level tasks are the nodes, with their subtasks as context', () => {
    const { needs, states, node, notes, graph } = imported(fixture('taskmaster'));
    expect({ needs, states }).toEqual({ needs: { 2: '1 3', 3: '1' }, states: { 1: 'done', 4: 'cut' } });
    expect(node[2]).toMatchObject({
      title: 'Search recipes',
      source: 'plan:5',
      checks: [],
      acceptance: ['Search for an ingredient and see its recipes.'],
    });
    expect(node[2].contextPacket).toMatch(/Use FTS5[^]*Subtask 2.2: Rank results \(after 1\)/);
    expect(node[3].checks).toMatchObject([{ run: 'npm run test:import' }]);
    expect(graph.project.context).toContain('done already: 2.1');
    expect(notes).toEqual(
      noted(/^19: 4 has the status "cancelled"/, /^19: 4 depends on 9, which is not/, /^23: The tag "printing"/),
    );
  });

  test('--tag picks a tag, and an unknown one lists them', () => {
    expect(imported(fixture('taskmaster'), { tag: 'printing' }).node[1].goalCondition).toBe('Print a recipe card');
    expect(() => imported(fixture('taskmaster'), { tag: 'x' })).toThrow('The tags are: master, printing.');
  });

  test('reads the legacy layout, and a dependency on a subtask', () => {
    const tasks = [
      { id: 1, title: 'A', status: 'Done' },
      { id: 2, title: 'B', dependencies: '1.2', owner: 'web' },
    ];
    const { needs, states, node } = imported(JSON.stringify({ tasks }));
    expect({ needs, states }).toEqual({ needs: { 2: '1' }, states: { 1: 'done' } });
    expect(node[2].contextPacket).toBe('owner: web');
  });

  test('1.0 is the id 1', () => {
    expect(
      imported('{"tasks": [{"id": 1.0, "title": "A"}, {"id": 2, "title": "B", "dependencies": [1]}]}').needs,
    ).toEqual({ 2: '1' });
  });

  test('broken JSON is placed', () => {
    expect(() => imported('{\n"tasks": [\n{"id": 1 "title": "A"}]}')).toThrow(/^plan:3: This is not valid JSON/);
  });
});

describe('beads', () => {
  test("issues with no children are the nodes, and a parent's links are theirs", () => {
    const { needs, states, node, notes } = imported(fixture('beads'));
    expect(needs).toEqual({ 'bike-2.1': 'bike-1', 'bike-2.2': 'bike-1', 'bike-3': 'bike-1 bike-2.1 bike-2.2' });
    expect(states).toEqual({ 'bike-1': 'done' });
    expect(node['bike-2.1'].acceptance).toEqual(['The dock opens', 'The clock starts']);
    expect(node['bike-2.1'].contextPacket).toContain('Riders pay by the minute.');
    expect(notes).toEqual([]);
  });

  test('--epic and --label pick a part, and say what it still depends on', () => {
    expect(imported(fixture('beads'), { epic: ['bike-2'] }).ids).toEqual(['bike-2.1', 'bike-2.2']);
    const { needs, notes } = imported(fixture('beads'), { label: ['api'] });
    expect(needs).toEqual({ 'bike-3': 'bike-2.1' });
    expect(notes).toContainEqual(expect.stringMatching(/^5: bike-3 depends on bike-2.2, which is not done/));
    expect(() => imported(fixture('beads'), { label: ['ui'] })).toThrow('There is no label "ui". The file has: api.');
  });

  test("a merge conflict's marks are placed", () => {
    expect(() => imported(`${fixture('beads')}<<<<<<< HEAD`)).toThrow(/^plan:6: This is not valid JSON/);
  });
});

describe('Dumplink', () => {
  test('task groups are the nodes', () => {
    const { needs, states, node, notes, graph } = imported(fixture('dumplink'));
    expect({ needs, states }).toEqual({ needs: { TG2: 'TG1', TG3: 'TG1' }, states: { TG1: 'done', TG3: 'cut' } });
    expect(node.TG2).toMatchObject({
      title: 'Rota',
      goalCondition: 'Each concert has all four voices.',
      contextPacket: 'Tasks:\n- T2: Record absences (by date)\n- T3: Balance the voices',
      acceptance: ["A season's rota is printed.", 'TG2 leaves out absent singers: `npm run test:rota`'],
      checks: [{ run: 'npm run test:rota' }],
      returnToPlanningIf: ['Balancing needs a solver.'],
    });
    expect(graph.project).toMatchObject({ id: 'choir-rota', context: expect.stringContaining('ticket sales') });
    expect(notes).toEqual(noted(/^16: T5 is in no task group/));
  });

  test('columns may have other titles and another order', () => {
    const { needs, states } = imported(
      lines(
        '## Vertical task groups',
        '| Judgeable result | Current risk state | ID |\n|-|-|-|',
        '| One works | Done | **TG-01** |\n| Two works | done for reading only | TG-02 |\n',
        '| To | From |\n|-|-|\n| TG2 | TG-01 (its data) |',
      ),
    );
    expect({ needs, states }).toEqual({ needs: { 'TG-02': 'TG-01' }, states: { 'TG-01': 'done' } });
  });
});

test('each top-level bullet of a list is an independent node', () => {
  const { needs, graph } = imported(fixture('list'));
  expect(needs).toEqual({});
  expect(graph.nodes).toMatchObject([
    { id: 'dates-before-1970-are-shown', files: ['src/dates.ts'], contextPacket: '- Seen with 1969-07-20' },
    { state: 'done', files: ['styles/site.css'] },
    { id: 'le-café-n-est-pas', files: [] },
    { state: 'cut', goalCondition: 'Search is slow' },
  ]);
});

test('--format offers every format', () => {
  const command = commandLine().commands.find((one) => one.name() === 'import');
  const { argChoices } = command.options.find(({ long }) => long === '--format');
  expect(argChoices.toSorted()).toEqual(FORMATS.map(({ name }) => name).sort());
});
