// Which order is stated, which is only assumed, and which tests are tied to which code.
import { analyse } from '../../src/graph/analysis';
import { compile, imported, lines, noted } from './support';

const boxes = (...all: string[]) => lines(...all.map((one) => (one.startsWith('#') ? one : `- [ ] ${one}`)));

describe('assumed_order', () => {
  test('holds the edges that come from the order of listing alone', () => {
    const { needs, assumed } = imported(boxes('T001 A', 'T002 B', 'T003 C (depends on T001)', 'T004 D (after T003)'));
    expect(needs).toEqual({ T002: 'T001', T003: 'T001 T002', T004: 'T003' });
    expect(assumed).toEqual({ T002: 'T001', T003: 'T002' });
  });

  test('a stated edge stays though others imply it, so it outlives them', () => {
    expect(imported(boxes('T001 A', 'T002 B', 'T003 C (depends on T001)')).node.T003.dependsOn).toContain('T001');
  });

  test("Kiro's waves are stated", () => {
    const waves = JSON.stringify({ waves: [{ tasks: ['1'] }, { tasks: ['2'] }] });
    const { needs, assumed } = imported(lines(boxes('1. A', '2. B', '3. C'), '```json', waves, '```'));
    expect([needs, assumed]).toEqual([{ 2: '1', 3: '2' }, { 3: '2' }]);
  });
});

describe("Spec Kit's stories", () => {
  const plan = (said: string, file = 'src/b.ts') =>
    imported(
      lines(
        boxes('## Phase 1: Foundational', 'T001 Add src/base.ts'),
        boxes('## Phase 2: User Story 1', 'T002 Add src/a.ts'),
        boxes('## Phase 3: User Story 2', `T003 Add ${file}`),
        boxes('## Phase 4: Polish', 'T004 Add README.md'),
        '## Dependencies',
        `- ${said}`,
      ),
    );

  test.each([
    'User Story 2 can run in parallel with User Story 1',
    '**User Story 2 (P2)**: Can start after Foundational (Phase 1) - May integrate with US1',
    'US2: no dependencies on other stories',
  ])('overlap where it says "%s"', (said) => {
    expect(plan(said).needs).toEqual({ T002: 'T001', T003: 'T001', T004: 'T002 T003' });
  });

  test.each(['Each story is independently testable', 'US2 cannot run in parallel with US1', 'US2 depends on US1'])(
    'keep their order where it says "%s"',
    (said) => expect(plan(said).needs).toEqual({ T002: 'T001', T003: 'T002', T004: 'T003' }),
  );

  test('a dependency of one on another is stated', () => {
    expect(plan('US2 depends on US1').assumed).toEqual({ T002: 'T001', T004: 'T003' });
  });

  test('still take turns at a file', () => {
    expect(plan('US1 and US2 are independent', 'src/a.ts').needs.T003).toBe('T002');
  });
});

test("Kiro's `Depends: none` frees a task of the listed order", () => {
  const task = (id: number, needs: string) => `- [ ] ${id}. Go\n  - _Depends: ${needs}_`;
  const { needs, assumed } = imported(lines(task(1, 'none'), task(2, 'none'), task(3, '1')));
  expect([needs, assumed]).toEqual([{ 3: '1' }, {}]);
});

test.each([
  ['Task Master', (tasks) => JSON.stringify({ tasks })],
  ['beads', (tasks) => lines(...tasks.map((task) => JSON.stringify(task)))],
])('%s tasks overlap by the files that they say they write', (_, write) => {
  const texts = [
    'Create `src/a.py`. See `src/b.py` for the style.',
    'In src/b.py, count the rows.',
    'Add a flag to src/c.py.',
  ];
  const { files, graph } = imported(
    write(texts.map((description, id) => ({ id: `t${id}`, title: 'Go', description }))),
  );
  expect(files).toEqual({ t0: 'src/a.py', t1: 'src/b.py', t2: 'src/c.py' });
  expect(analyse(graph, { parallel: true }).strategy).toBe('PARALLEL');
});

test('the advice on a serial graph names refine and --optimistic, and a parallel one gets none', () => {
  const advice = (mark: string) =>
    compile(boxes(`T001 ${mark} Add a.ts`, `T002 ${mark} Add b.ts`), { check: ['true'] }).advice;
  expect(advice('')).toEqual(noted(/one at a time. `execgraph refine`.*--optimistic/));
  expect(advice('[P]')).toEqual([]);
});

describe('tests written first', () => {
  const tied = (text: string) => analyse(imported(text).graph, {}).tied.map((ids) => [...ids].sort().join(' '));

  test('land with the code in the next section, and not with the run that follows it', () => {
    const text = boxes(
      '## 1. Show the bug',
      '1.1 Add failing cases for a leap year',
      '1.2 Run them and confirm that they fail',
      '## 2. Mend it',
      '2.1 Count the extra day',
      '2.2 Run the tests',
    );
    expect(tied(text)).toEqual(['1.1 1.2 2.1']);
  });

  test('each lands with its own code, and no more', () => {
    const names = ['bed', 'path', 'shed', 'gate'];
    const text = boxes(
      '## Phase 1: Garden',
      ...names.map((name, index) => `T00${index + 1} Write failing tests in test/${name}.test.ts`),
      ...names.map((name, index) => `T01${index + 1} Implement src/${name}.ts`),
    );
    expect(tied(text)).toEqual(['T001 T011', 'T002 T012', 'T003 T013', 'T004 T014']);
  });

  test('one whose code is not known waits for the last of it, with a note', () => {
    const code = Array.from({ length: 20 }, (_, index) => `T${101 + index} Implement the part ${index}`);
    const text = boxes('## Phase 1: Garden', 'T100 Write a failing integration test', ...code);
    expect(tied(text)).toEqual(['T100 T120']);
    expect(imported(text).needs.T100).toBe('T119');
    expect(imported(text).notes).toEqual(noted(/not known which code makes T100 pass/));
  });

  test("a tracker's failing test lands with the nearest task that depends on it", () => {
    const tasks = [
      { id: 1, title: 'Write failing tests for the sum' },
      { id: 2, title: 'Implement the sum', dependencies: [1] },
      { id: 3, title: 'Implement the report', dependencies: [1, 2] },
    ];
    expect(tied(JSON.stringify({ tasks }))).toEqual(['1 2']);
  });

  test.each([
    [['## 1. Pin it (Red)', '1.1 Cover a leap year', '1.2 Cover a century']],
    [['## 1. テスト追加 (TDD)', '1.1 うるう年を検証', '1.2 テストを実行し、失敗を確認']],
  ])('are known by their heading: %s', (tests) => {
    expect(tied(boxes(...tests, '## 2. Code', '2.1 Count the extra day'))).toEqual(['1.1 1.2 2.1']);
  });

  test.each([
    [['## 2. Testing', '2.1 Backend tests', '2.2 Manual testing']],
    [['## 2. Testing and Validation', '2.1 Test every command', '2.2 Ensure that nothing was lost']],
    [['## 2. Testing', '2.1 Test that it fails for the wrong key', '## 3. Documentation', '3.1 Add a section on keys']],
  ])('tests of code that exists are tied to nothing: %s', (later) => {
    expect(tied(boxes('## 1. Code', '1.1 Add the key', ...later))).toEqual([]);
  });
});
