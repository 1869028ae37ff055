// What `import` must not guess: it reads it rightly, notes it, or refuses the document.
import { compile, imported, lines, noted } from './support';

const jsonl = (...issues: object[]) => lines(...issues.map((issue) => JSON.stringify(issue)));

describe('is refused in favour of draft', () => {
  const bullets = ['- It is kept in memory', '- It is fast', '- It has no locks'];
  test.each([
    ['prose bullets', ['# Cache', '## Background', ...bullets, '## Design', ...bullets]],
    ['bullets in numbered chapters', ['# Cache', '## 1. Surface', ...bullets, '## 2. Storage', ...bullets]],
    ['a report of finished work', ['# Cache', '## What was built', ...bullets]],
    ['a change log', ['# Cache', '## 1.2.0', ...bullets]],
    ['numbered chapters', ['# Cache plan', '## 1. Core ideas', 'Keys expire.', '## 2. Data layout', 'One map.']],
    ['the parts of a proposal', ['# Cache', '## Part 1: Keys', 'They expire.', '## Part 2: An example', 'Like so.']],
    ['how a program will run', ['# Plan', '## Approach', 'Flow:', '1. Launch the browser', '2. Click the card']],
    ['a title that is a phase', ['# Phase 2: Cache', 'Keep pages.', '## Details', 'One map.']],
    ['instructions to a reader', ['# Cache', '## Installation', '### Step 1: Download', '### Step 2: Unpack']],
    ['two series of steps', ['# Plan', '## A', '### Step 1: X', '## B', '### Step 1: Y']],
  ])('%s', (_, text) => {
    expect(() => compile(lines(...text))).toThrow(/not a plan in a known format[^]*`execgraph draft <file>`/);
  });

  test('a document that is half recognised, unless its format is named', () => {
    const text = lines('- [ ] T001 Add a', '- [ ] Add b', '- [ ] Add c');
    expect(() => compile(text)).toThrow(/^plan:2: This is only half recognised.*execgraph draft.*--format spec-kit/);
    const { ids, notes } = imported(text, { format: 'spec-kit' });
    expect([ids, notes]).toEqual([['T001'], noted(/^2: A checkbox with no T-id/, /^3: /)]);
  });
});

test('bullets of prose beside a list of problems are context, with a note', () => {
  const { ids, notes } = imported(lines('## Background', '- It is old', '## Bugs', '- Login hangs'));
  expect([ids, notes]).toEqual([['login-hangs'], noted(/bullets under "Background" are not taken as problems/)]);
});

test('a list of tasks is taken as independent, with a note', () => {
  expect(imported(lines('## Tasks', '- [ ] Add a', '- [ ] Use a')).notes).toEqual(noted(/taken as independent/));
});

test("a wrapper of tags does not hide Task Master's master tag", () => {
  const tag = (title: string) => ({ tasks: [{ id: 1, title }] });
  for (const json of [
    { tags: { side: tag('Side') }, master: tag('Main') },
    { tags: { side: tag('Side'), master: tag('Main') } },
  ]) {
    const { node, notes } = imported(JSON.stringify(json));
    expect([node[1].goalCondition, notes]).toEqual(['Main', noted(/The tag "side" is left out/)]);
  }
});

test.each([
  ['Set up Knex.js and Chart.js', ''],
  ['Create Widget.js', 'Widget.js'],
  ['Poll at 30s/次 in src/poll.ts', 'src/poll.ts'],
  ['Seed it in a test/dev environment', ''],
  ['Add src/models/Bed.ts, Path.ts', 'src/models/Bed.ts src/models/Path.ts'],
  ['Mend it [src/a.ts:4, src/b.ts]', 'src/a.ts src/b.ts'],
  ['Add app/[id]/page.tsx', 'app/[id]/page.tsx'],
])('the files of "%s"', (text, files) => {
  expect(imported(`- [ ] T001 ${text}`).node.T001.files.join(' ')).toBe(files);
});

test.each([
  '`a/x.ts` (new), `a/y.ts` (new)',
  'a/x.ts (new), a/y.ts',
  '`a/x.ts` (move `run()` here (all of it)), `a/y.ts` — like `a/z.ts`',
])('a remark after a path drops no path: %s', (list) => {
  expect(imported(lines('### Task 1: Go', `**Files:** ${list}`)).files).toEqual({ 1: 'a/x.ts a/y.ts' });
});

test.each([
  'docker run -d --name test-db postgres',
  'docker compose start test-db',
  'npm test -- http://localhost:3000',
])('`%s` is no check', (command) => {
  const { checks, notes } = imported(lines('### Task 1: Go', `Run: \`${command}\``, 'Expected: PASS'));
  expect([checks, notes]).toEqual([{}, noted(/starts a service, or needs one/)]);
});

test('labels in another language are read by what follows them, and noted', () => {
  const task = [
    '### 任务 1: 计时',
    '**文件：**',
    '- 创建: `src/a.js`',
    '- 测试: `test/a.test.js`',
    '',
    '运行: `node --test`',
    '预期: PASS',
  ];
  const { files, checks, notes } = imported(lines(...task));
  expect([files, checks]).toEqual([{ 1: 'src/a.js test/a.test.js' }, { 1: 'node --test' }]);
  expect(notes).toEqual(noted(/not in English are unread.*文件/, /not seem to be in English/));
});

describe("a person's task", () => {
  const around = (middle: string) => imported(lines('- [ ] T001 Add a', `- [ ] T002 ${middle}`, '- [ ] T003 Add b'));

  test.each(['Get sign-off from the treasurer', '[MANUAL] Turn the key', 'Order the sign (needs a person)'])(
    '"%s" is no node, and what follows waits for it',
    (text) => {
      const { needs, assumed, node, notes } = around(text);
      expect([needs, assumed, node.T003.requireHumanActivation]).toEqual([{ T003: 'T001' }, {}, true]);
      expect(notes).toEqual(noted(/T002 is for a person.*T003 will wait/));
    },
  );

  test.each([
    ['Customer sign-off page', []],
    ['Publish to the channel on each sale', []],
    ['Publish to npm', [/may not be for an agent/]],
    ['Manually test the form', [/may not be for an agent/]],
  ])('"%s" stays a node', (text, notes) => {
    expect(around(text)).toMatchObject({ ids: ['T001', 'T002', 'T003'], notes: noted(...notes) });
  });

  test("at the end, it goes on the report's checklist", () => {
    const { node } = imported(lines('- [ ] T001 Add a', '- [ ] T002 Final sign-off'));
    expect(node.T001.manualChecks).toMatchObject([{ manual: 'Final sign-off', when: 'end' }]);
  });

  test.each([
    ['gate', 'open', true],
    ['gate', 'closed', undefined],
    ['milestone', 'open', undefined],
  ])('a beads %s that is %s passes its order on', (issue_type, status, waits) => {
    const { needs, node } = imported(
      jsonl(
        { id: 'a', title: 'A' },
        { id: 'b', title: 'B', issue_type, status, dependencies: ['a'] },
        { id: 'c', title: 'C', dependencies: ['b'] },
      ),
    );
    expect([needs, node.c.requireHumanActivation]).toEqual([{ c: 'a' }, waits]);
  });
});

test('a beads epic is known by the dotted ids of its children, and a note or a fallback is cut', () => {
  const { ids, states } = imported(
    jsonl(
      { id: 'a', title: 'Epic', issue_type: 'epic' },
      { id: 'a.1', title: 'Part' },
      { id: 'b', title: 'House rules', status: 'pinned' },
      { id: 'c', title: 'Plan B', dependencies: [{ depends_on_id: 'a.1', type: 'conditional-blocks' }] },
    ),
  );
  expect([ids, states]).toEqual([['a.1', 'b', 'c'], { b: 'cut', c: 'cut' }]);
});

test("a terminal's colour codes hide no step", () => {
  expect(imported(lines('## Step 1: A', '\x1b[1;32m## Step 2: B\x1b[0m')).ids).toEqual(['1', '2']);
});
