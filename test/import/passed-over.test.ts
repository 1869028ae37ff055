// Work that a plan holds is a node, or has a note.
import { imported, lines, noted } from './support';

const steps = lines(
  '# Plan',
  '## Core',
  '### Step 1: Add the kiln',
  'Create `src/kiln.ts`.',
  '### Step 2: Add the timer',
  'Create `src/timer.ts`.',
);

describe('plan mode', () => {
  test.each(['Testing and docs', 'Installer changes', 'CLI options'])(
    'a step under "%s" continues the series',
    (heading) => {
      const { ids, notes } = imported(lines(steps, `## ${heading}`, '### Step 3: Add a flag'));
      expect([ids, notes]).toEqual([['1', '2', '3'], []]);
    },
  );

  test('so does a first step, and a numbered list under another heading', () => {
    expect(imported(lines('# Plan', '## Installer', '### Step 1: Add a', '## Core', '### Step 2: Add b')).ids).toEqual([
      '1',
      '2',
    ]);
    const list = lines(
      '# Plan',
      '## Steps',
      '1. Add a',
      '2. Add b',
      '## Tests',
      '3. Add c',
      '## Risks',
      '1. W',
      '2. X',
      '3. Y',
      '4. Z',
    );
    expect(imported(list).ids).toEqual(['1', '2', '3']);
  });

  test('a series of its own is noted, and refused if it outnumbers the steps', () => {
    const rollback = lines(steps, '## Rollback', '### Step 1: Stop', '### Step 2: Restore');
    expect(imported(rollback).notes).toEqual(
      noted(/^8: Numbered, but not taken as steps.*"Step 1: Stop", "Step 2: Restore"/),
    );
    expect(() => imported(lines(rollback, '### Step 3: Start'))).toThrow(/half recognised/);
  });

  test('a section that names files to write is noted, unless it only sums up the steps', () => {
    const { notes } = imported(
      lines(steps, '## Screen', 'Create `web/dial.tsx`.', '## Files summary', '- `src/kiln.ts`'),
    );
    expect(notes).toEqual(noted(/^7: "Screen" names files to write \(web\/dial.tsx\)/));
  });

  test('a numbered chapter about the steps is none of them', () => {
    const { ids, notes } = imported(
      lines('# Plan', '## 1. Add a', '## 2. Add b', '## 3. Rollout order', '## 4. Next steps'),
    );
    expect([ids, notes]).toEqual([['1', '2'], noted(/"3. Rollout order", "4. Next steps"/)]);
  });
});

test.each([
  { id: 'a', title: 'Sign-off for firings', description: 'As a potter I can approve a firing' },
  { id: 'US-1', title: 'Sign-off for firings' },
  { id: 'a', title: 'Sign-off for firings', files: ['src/firing.ts'] },
  { id: 'a', title: 'Add a cooling mode (manual)' },
  { id: 'a', title: 'Start the app and manually test the dial' },
])('%j stays a node, with a note', (story) => {
  const { ids, notes } = imported(JSON.stringify({ userStories: [story] }));
  expect([ids, notes]).toEqual([[story.id], noted(/may not be for an agent/)]);
});

test.each([
  ['**AC1 — Heats:**', '**AC2 — Cools:**'],
  ['### AC-1: Heats:', '### AC-2: Cools:'],
])("BMAD's criteria may be labelled like %s", (first, second) => {
  const { node } = imported(
    lines(
      '# Story 1.1: Kiln',
      '## Acceptance Criteria',
      first,
      '- fast',
      '',
      second,
      '- slowly',
      '## Tasks',
      '- [ ] Task 1: Heat (AC: AC1)',
      '- [ ] Task 2: Cool (AC: AC2)',
    ),
  );
  expect([node[1].acceptance, node[2].acceptance]).toEqual([['Heats:\n- fast'], ['Cools:\n- slowly']]);
});

describe('a task marked Red', () => {
  test('is tied to its code though it names a folder', () => {
    const text = lines(
      '- [ ] 1.1 编写 __tests__/kiln 用例（Red）',
      '- [ ] 1.2 运行 pnpm test 并确认失败（Red）',
      '- [ ] 1.3 实现 lib/kiln',
    );
    expect(imported(text).ties).toEqual({ 1.1: '1.3', 1.2: '1.3' });
  });

  test('is noted if it has no code', () => {
    expect(imported('- [ ] 1. Write the kiln tests (Red)').notes).toEqual(noted(/1 is marked Red, but no code/));
  });
});
