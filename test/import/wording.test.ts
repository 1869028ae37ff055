// The many ways in which plans say that a task is done, cut, waits for another or is checked.
import { classify } from '../../src/import/commands';
import { pathsIn } from '../../src/import/paths';
import { compile, imported, lines, noted } from './support';

const TASKS = {
  'spec-kit': (text) => `- [ ] T001 ${text}`,
  kiro: (text) => `- [ ] 1. ${text}`,
  superpowers: (text) => `### Task 1: ${text}`,
  list: (text) => `- ${text}`,
};

describe.each(Object.keys(TASKS))('a task of %s', (format) => {
  const read = (text) => imported(TASKS[format](text), { format });

  test.each(['~~Add carts~~', '~~Add carts~~ not needed', 'Add carts (deferred to v2)', 'Add carts - **SKIPPED**'])(
    'is cut by %j',
    (text) => {
      const { graph, notes } = read(text);
      expect(graph.nodes[0].state).toBe('cut');
      expect(notes).toEqual(noted(/so it is cut/));
    },
  );

  test.each([
    'Show ✓ beside each file',
    'Print the result (format: ✅ Added <name>) at the end',
    'Rename the (done) column',
    'Filter by status (cancelled, paid)',
    'Split the bundle (deferred loading)',
  ])('is left as it is by %j', (text) => {
    expect(read(text).graph.nodes[0]).toMatchObject({ state: 'planned', goalCondition: text });
  });
});

test('a problem is done by its mark or its section, and cut by its section', () => {
  const plan = lines('- ✅ A', '- B (done)', '- C', '## Fixed', '- D', '- [ ] E', '## Out of scope', '- F');
  expect(imported(plan).states).toEqual({ a: 'done', b: 'done', d: 'done', f: 'cut' });
});

describe('of two [P] tasks', () => {
  const needs = (first, second, ...rest) =>
    imported(lines('## Phase 1', `- [ ] T001 [P] ${first}`, `- [ ] T002 [P] ${second}`, '', ...rest)).needs;

  test.each([
    [['A (blocks T002)', 'B']],
    [['A', 'B, dependent on completion of T001']],
    [['A', 'B', 'Note: T002 depends on T001.']],
    [['A', 'B', '## Dependencies', '- **T002**: depends on T001']],
    [['A', 'B', '## Dependencies', '- T001 → T002 (same file)']],
    [['A', 'B', '## Dependencies', '```mermaid', 'T001 --> T002', '```']],
    [['A', 'B', '## Dependencies', '| Task | Depends on |', '|-|-|', '| T002 | T001 |']],
  ])('one waits, given %j', ([first, second, ...rest]) => {
    expect(needs(first, second, ...rest)).toEqual({ T002: 'T001' });
  });

  test('neither waits where that is denied', () => expect(needs('A', 'B (does not depend on T001)')).toEqual({}));
});

test("a Spec Kit task's other tags reach its agent", () => {
  expect(imported('- [ ] T001 [P] [US1] [API] Sign it').node.T001.contextPacket).toBe('Tags: [API]');
});

test("a subtask's dependency on another task is an edge", () => {
  const tasks = [
    { id: 1, title: 'A', subtasks: [{ id: 1, title: 'a' }] },
    { id: 2, title: 'B', subtasks: [{ id: 2, title: 'b', dependencies: [1, '2.1'] }] },
    { id: 3, title: 'C', subtasks: [{ id: 1, title: 'c', dependencies: ['1.1'] }] },
  ];
  expect(imported(JSON.stringify({ tasks })).needs).toEqual({ 3: '1' });
});

test.each([
  'npm run deploy',
  'npm run build && npm publish',
  './scripts/deploy.sh staging',
  'npx prisma migrate dev',
  'npm run db:seed',
  'terraform apply',
  'python -m pip install pytest',
  'dotnet new xunit -o tests',
  'docker compose -f test.yml up',
  'npx tsc -w',
  'npx jest -u',
])('%s is no check, even where the plan expects it to succeed', (command) => {
  expect(classify(command, true).kind).toBe('other');
});

test('the commands of a step that says to run them are checks, unless they should fail', () => {
  const { node } = imported(
    lines(
      '### Task 1: Carts',
      '**Step 1: Write a test**',
      '',
      'Run: `go test ./old` (should fail)',
      '',
      '**Step 2: Update the tests, run all**',
      '',
      'Remove the old ones.',
      '```go',
      'func TestCart() { test() }',
      '```',
      '```bash',
      'go test ./cart',
      '```',
    ),
  );
  expect(node[1].checks.map(({ run }) => run)).toEqual(['go test ./cart']);
});

test.each([
  ['Create Parser.swift in Sources/Lib/ now', ['Sources/Lib/Parser.swift']],
  ['Use Node.js in server/', ['server/']],
  ['Create (app/{src/{a,b}.ts, c.ts})', ['app/src/a.ts', 'app/c.ts', 'app/src/b.ts']],
  ['Create a Dockerfile in deploy/Dockerfile', ['deploy/Dockerfile']],
  ['src/models.pyのAnimal', ['src/models.py']],
  ['speciesが犬/猫', []],
])('the paths in %j', (text, paths) => expect(pathsIn(text)).toEqual(paths));

describe('Dumplink', () => {
  const groups = [
    '## Task groups',
    '| ID | Behavior | State |',
    '|-|-|-|',
    '| TG1 | A | done but for B |',
    '| TG2 | B | |',
    '',
  ];

  test('a doubtful state, and dependencies that are only drawn, are reported', () => {
    expect(imported(lines(...groups, 'TG1 → TG2')).notes).toEqual(noted(/not plainly done/, /arrows are not read/));
  });

  test("a group's own stop condition is acceptance, and the handoff's binds the groups that it includes", () => {
    const sequence = ['| Order | Task group | Stop when... |', '|-|-|-|', '| 1 | TG2 | It works. |', ''];
    const { node } = imported(lines(...groups, ...sequence, 'Included task groups: TG1', 'Stop condition: A new API'));
    expect(node.TG1).toMatchObject({ acceptance: [], returnToPlanningIf: ['A new API'] });
    expect(node.TG2).toMatchObject({ acceptance: ['It works.'], returnToPlanningIf: [] });
  });

  test('a plan without its table is not taken for a list', () => {
    expect(() => compile(lines('# Shop — Dumplink Plan', '- Appetite: a week'))).toThrow(/read as Dumplink/);
  });
});

test('a document that quotes JSON is not taken for JSON', () => {
  expect(() => compile(lines('# Brief', '```json', '{}', '```'))).toThrow(/not a plan in a known format/);
});

describe("a superpowers task's script", () => {
  const checks = (...body) => imported(lines('### Task 1: Carts', ...body)).node[1].checks.map(({ run }) => run);
  const script = (...all) => checks('Run:', '```bash', ...all, '```', 'Expected: PASS');

  test.each([
    [['for s in a b; do', '  npm test a', 'done', 'go vet']],
    [['node -e "', 'test()', '"', 'go vet']],
    [['go vet', 'git commit -m "$(cat <<EOF', 'Add a test', 'EOF', ')"']],
    [['npm test -- $SUITE', 'npm --prefix web ci', 'go vet']],
  ])('%j has one check', (all) => expect(script(...all)).toEqual(['go vet']));

  test('is not code that stands before "Expected"', () => {
    expect(checks('```js', 'test(cart)', '```', 'Expected: PASS')).toEqual([]);
  });

  test('is not expected to fail for saying what to do if it does', () => {
    expect(checks('Run: `make gates`', 'Expected: all exit 0. If one fails, stop.')).toEqual(['make gates']);
  });

  test('runs in the workspace, though the plan names the checkout', () => {
    const { node, notes } = imported(
      lines(
        '### Task 1: Carts',
        '**Files to Create/Modify:** `/home/me/repo/src/a.ts`',
        '',
        'Run: `cd /home/me/repo && npm test`, `/home/me/repo/test.sh` and `cd /home/me/repo-2 && make test`',
      ),
    );
    expect(node[1].files).toEqual(['src/a.ts']);
    expect(node[1].checks.map(({ run }) => run)).toEqual(['npm test', './test.sh']);
    expect(notes).toEqual(noted(/^2: Paths in/, /outside the repository/));
  });
});

test("a task's status line is its state, and no part of its text", () => {
  const { states, node } = imported(lines('## Task 1: A', '**Status**: Done', '', 'Status: 404', '## Task 2: B'));
  expect(states).toEqual({ 1: 'done' });
  expect(node[1].contextPacket.trim()).toBe('Status: 404');
});

test("Kiro's parents may be headings", () => {
  const plan = lines('### 1. Store', '- [ ] 1.1 (P) A', '- [ ] 1.2 (P) B', '### 2. Serve', '- [ ] 2.1 (P) C');
  expect(imported(plan).needs).toEqual({ 2.1: '1.1 1.2' });
  expect(imported(plan, { group: 'phase' }).ids).toEqual(['1-store', '2-serve']);
  const mixed = lines('## Work', '- [ ] 1. A', '- [ ] 2. B', '  - [ ] 2.1 C', '- [ ] 3. D');
  expect(imported(mixed, { group: 'phase' }).needs).toEqual({ 2: '1', 3: '2' });
});

test('a bare file name is also the one path of that name in the plan', () => {
  const { node } = imported(lines('- Fix src/cart.ts and web/package.json', '- Tidy cart.ts and package.json'));
  expect(Object.values(node).at(-1).files).toEqual(['cart.ts', 'package.json', 'src/cart.ts']);
});

test('--only takes a range, and says which earlier work it leaves undone', () => {
  const plan = lines('- [x] T-01 A', '- [ ] T-02 B', '- [ ] T-03 C', '- [ ] T-04 D', '- [ ] T-05 E', '- [ ] T-06 F');
  const { ids, notes } = imported(plan, { only: ['T-03-T-05'] });
  expect(ids).toEqual(['T-03', 'T-04', 'T-05']);
  expect(notes).toEqual(noted(/^2: Not done.*: T-02\.$/));
});
