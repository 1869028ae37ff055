// Where a plan can be read in two ways, a note says which was taken.
import { imported, lines, noted } from './support';

const plan = (...step: string[]) =>
  imported(lines('# Plan', '## Step 1: Add the kiln', ...step, '## Step 2: Add the timer', 'Create `src/timer.ts`.'));
const boxes = (...tasks: string[]) =>
  imported(lines('## 1. Kiln', ...tasks.map((task, index) => `- [ ] 1.${index + 1} ${task}`)));
const story = (...acceptanceCriteria: string[]) =>
  imported(JSON.stringify({ userStories: [{ id: 'US-1', title: 'Firing', acceptanceCriteria, passes: false }] }));

describe('files', () => {
  test.each(['The door (`src/door.ts`)', '1a. Find glaze matches (`src/door.ts`)'])(
    'the heading "%s" inside a step needs no verb',
    (heading) => {
      const { files, notes } = plan(`### ${heading}`, 'It opens outwards.');
      expect([files[1], notes]).toEqual(['src/door.ts', []]);
    },
  );

  test('what stands below "Update a file" is not a list of files', () => {
    const { files, notes } = plan('### Update `src/kiln.ts`', '- Its limits come from `cones.json`');
    expect(files[1]).toBe('src/kiln.ts');
    expect(notes).toEqual(noted(/^2: .*not in their files: 1 \(cones.json\)/));
  });

  test.each([
    ['Write the log to `logs/kiln.txt` instead of `kiln.log.txt`', 'logs/kiln.txt'],
    ['Write `src/log.ts` rather than adding to `src/kiln.ts`', 'src/log.ts'],
    ['Implement the loader: fetch `cones.json` at the start', undefined],
    ['Re-fetch `cones.json` each hour', undefined],
    ['Create the fetch helper `src/get.ts`', 'src/get.ts'],
  ])('%s', (task, expected) => expect(boxes(task).files['1.1']).toBe(expected));

  test('a path with no verb, or with a slash before it, is noted', () => {
    expect(story('src/cone.ts exports the table').notes).toEqual(noted(/US-1 \(src\/cone.ts\)/));
    const { files, notes } = plan('Update `/src/kiln.ts`.');
    expect([files[1], notes]).toEqual([undefined, noted(/: 1 \(src\/kiln.ts\)/)]);
  });

  test('a path to read, and one beside a list of files, is not', () => {
    expect(plan('Create `src/kiln.ts`. See `src/oven.ts`.').notes).toEqual([]);
    expect(plan('Files: `src/kiln.ts`', '', 'The limits are in `cones.json`.').notes).toEqual([]);
    const task = '<task><name>Kiln</name><files>src/kiln.ts</files><action>`cones.json` has limits</action></task>';
    expect(imported(lines('<tasks>', task, '</tasks>')).notes).toEqual([]);
  });
});

describe("a task that may be a person's", () => {
  test.each(['Manually fire a test tile', 'Run the suite and manual browser checks'])('"%s" is noted', (task) =>
    expect(boxes('Add the kiln', task).notes).toEqual(noted(/1.2 may not be for an agent/)),
  );

  test('those that only observe, with no file and no check, share a note', () => {
    const { notes } = boxes('Add the kiln', 'Confirm the lamp glows', 'Verify `npm test` passes', 'Verify it cools');
    expect(notes).toEqual(noted(/no check is named by 1.2, 1.4\./));
  });
});

test('tests that are tied to code only by their place are noted', () => {
  const guessed = boxes('Add integration tests for a whole firing', 'Add metrics');
  expect([guessed.ties, guessed.notes]).toEqual([{ 1.1: '1.2' }, noted(/Only by its place is 1.1 /)]);
  const stated = boxes('Add failing tests for a whole firing', 'Add the firing');
  expect([stated.ties, stated.notes]).toEqual([{ 1.1: '1.2' }, []]);
});

test("a Ralph criterion's command that runs on into words is noted", () => {
  const { checks, notes } = story('All tests pass (npm run e2e in the shop)');
  expect([checks, notes]).toEqual([{}, noted(/not clear where the command ends/)]);
});

test("a BMAD story with the template's blank tasks is refused", () => {
  const text = lines('# Story 1.1: Kiln', '## Tasks / Subtasks', '- [ ] Task 1 (AC: #)', '  - [ ] Subtask 1.1');
  expect(() => imported(text)).toThrow(/plan:3: Task 1 is still the template's placeholder/);
});

test('a plan that is not in English says what that costs, while any of it is open', () => {
  const task = 'Crear `horno.md` con un contenido idéntico al de `modelo.md`';
  expect(boxes(task).notes).toEqual(noted(/not seem to be in English/));
  expect(imported(lines('## 1. Horno', `- [x] 1.1 ${task}`)).notes).toEqual([]);
});

test("the files and checks in a Cursor plan's body are noted, unless a to-do has them", () => {
  const cursor = (...body: string[]) =>
    imported(lines('---', 'todos:', '  - id: kiln', '    content: Create kiln.ts', '---', '# Kiln', ...body)).notes;
  expect(cursor('Create `src/kiln.ts`.')).toEqual([]);
  expect(cursor('Update `src/door.ts`.', '## Build', '- `npm test` at the root')).toEqual(
    noted(/^6: .*no to-do has: src\/door.ts/, /^6: .*not taken as checks: `npm test`/),
  );
});

test('a link in a list of files stands for its text', () => {
  const { files } = plan(
    'Files:',
    '- [src/kiln.ts](../../src/kiln.ts)',
    '- `[src/door.ts](door.ts)`',
    '- `app/[id]/(shop)/page.tsx`',
  );
  expect(files[1]).toBe('src/kiln.ts src/door.ts app/[id]/(shop)/page.tsx');
});

test('a list of files to leave alone is not noted as work', () => {
  const after = lines(
    '# Plan',
    '## Step 1: Add a',
    '## Step 2: Add b',
    '## Files NOT Touched',
    '- `src/oven.ts` — fine',
  );
  expect(imported(after).notes).toEqual([]);
});
