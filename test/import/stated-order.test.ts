// The order that a plan states must hold when `refine` drops every assumed edge.
import { statedLast } from '../../src/policy/planner/lost-order';
import { imported, lines, noted } from './support';

/** What each node waits for, directly or not, through stated edges alone. */
function held(text: string): Record<string, string[]> {
  const { node, ids } = imported(text);
  const before = (id: string, seen = new Set<string>()): Set<string> => {
    for (const on of node[id].dependsOn)
      if (!node[id].assumedOrder?.includes(on) && !seen.has(on)) before(on, seen.add(on));
    return seen;
  };
  return Object.fromEntries(ids.map((id) => [id, [...before(id)].sort()]));
}

const steps = (...texts: string[]) =>
  lines('# Plan', ...texts.map((text, index) => `### Step ${index + 1}: ${text}\n`));

test.each([2, 20])('each of %d tasks of a phase waits for all of the phase that it depends on', (size) => {
  const [first, second] = [100, 200].map((from) => Array.from({ length: size }, (_, index) => `T${from + index}`));
  const phase = (number: number, ids: string[]) =>
    lines(`## Phase ${number}: Work`, ...ids.map((id) => `- [ ] ${id} Add it`));
  const text = lines(phase(1, first), phase(2, second), '## Dependencies', '- Phase 2 depends on Phase 1');
  const waits = held(text);
  for (const id of second) expect(waits[id]).toEqual(first);
  expect(imported(text).counts.edges).toBeLessThan(4 * size);
});

test("the same holds for plan mode's phases", () => {
  const text = lines(
    '# Plan',
    '## Phase 1',
    '### Step 1: Add a',
    '### Step 2: Add b',
    '## Phase 2',
    '### Step 3: Add c',
    '## Order',
    'Phase 2 depends on Phase 1.',
  );
  expect(held(text)[3]).toEqual(['1', '2']);
});

test.each([
  'Requires Step 1.',
  'Must be done after Step 1.',
  'This step requires Step 1.',
  'Step 1 must be done first.',
  'Use the type from step 1.',
])('"%s" is stated', (sentence) => {
  expect(held(steps('Add a', 'Add b', `Add c\n${sentence}`))).toEqual({ 1: [], 2: [], 3: ['1'] });
});

test('words in passing about a later step change no order', () => {
  expect(imported(steps('Add a shim\nRemove it after step 2.', 'Add b')).needs).toEqual({ 2: '1' });
});

test('a table of dependencies is stated, and what it names in vain is noted', () => {
  const todos = ['db', 'api-read', 'api-write'].map((id) => `  - { id: ${id}, content: Add ${id} }`);
  const text = lines(
    '---',
    'todos:',
    ...todos,
    '---',
    '| Task | Depends on |',
    '|-|-|',
    '| db | -- |',
    '| api | db, auth |',
  );
  expect(held(text)).toEqual({ db: [], 'api-read': ['db'], 'api-write': ['db'] });
  expect(imported(text).notes).toEqual(noted(/auth is not a task here/));
  expect(
    held(lines(steps('Add a', 'Add b', 'Add c'), '## Order', '| Step | Depends on |', '|-|-|', '| 3 | Steps 1-2 |'))[3],
  ).toEqual(['1', '2']);
});

test('a summary checklist is read through its sections', () => {
  const text = lines(
    '## 一覧',
    '- [x] 1. 窯',
    '- [ ] 2. 棚',
    '- [ ] 3. 温度',
    '## 詳細',
    '### 1. 窯',
    '**依存関係**: なし',
    '### 2. 棚',
    '**依存関係**: なし',
    '### 3. 温度',
    'src/heat.rs を作る',
    '',
    '**依存関係**: タスク 1（窯）、タスク 2（棚）',
  );
  expect(imported(text)).toMatchObject({ needs: { 3: '1 2' }, files: { 3: 'src/heat.rs' }, states: { 1: 'done' } });
  const drawn = imported(lines(text, '## Dependencies', '```', '1 → 2', '```'));
  expect(drawn.needs[2]).toBe('1');
  expect(drawn.notes.join()).toMatch(/drawing of dependencies is not read/);
});

test('all before a sign-off comes before all after it, and only the first of those is activated', () => {
  const text = lines(
    ...['Add a', 'Add b', 'Get sign-off from the owner', 'Add c', 'Add d'].map(
      (one, index) => `- [ ] ${index + 1}. ${one}`,
    ),
  );
  expect(held(text)).toEqual({ 1: [], 2: [], 4: ['1', '2'], 5: ['1', '2', '4'] });
  expect(
    imported(text)
      .graph.nodes.filter((node) => node.requireHumanActivation)
      .map(({ id }) => id),
  ).toEqual(['4']);
});

test.each(['Add d ✅', 'Get sign-off from the owner'])(
  'the verification passes over "%s", and waits for all other work',
  (last) => {
    const text = lines(steps('Add a', 'Add b', 'Add c', last), '## Verification', '- `npm test`');
    expect(imported(text).checks).toEqual({ 3: 'npm test' });
    expect([imported(text).assumed[2], statedLast(imported(text).graph)]).toEqual(['1', '3']);
  },
);
