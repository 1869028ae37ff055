// Commands and paths among other words.
import { importPlan } from '../../src/import/compile';
import { imported, lines, noted } from './support';

const inRepo = (text: string, files: string[]) =>
  importPlan(
    { name: 'plan', path: 'plan', text, hash: 'hash' },
    { check: ['true'] },
    { name: 'repo', root: '/repo', repoFiles: { files, ignored: [], manifests: {} } },
  );
const story = (fields: object) => imported(JSON.stringify({ userStories: [{ id: 'a', title: 'Kiln', ...fields }] }));

describe('checks', () => {
  test.each([
    ['Run the unit tests (`bun test`) to be sure', 'bun test'],
    ['All is well: run `npx vitest run kiln` and see 0 failures', 'npx vitest run kiln'],
    ['Run npm run lint and fix what it finds', 'npm run lint'],
    ['运行 pnpm exec tsc --noEmit 确认无 error', 'pnpm exec tsc --noEmit'],
  ])('"%s" is one in a task and in a criterion', (text, command) => {
    expect(imported(`- [ ] 1. ${text}`).checks).toEqual({ 1: command });
    expect(story({ acceptanceCriteria: [text] }).checks).toEqual({ a: command });
  });

  test.each([
    ['**Test**: `npm test` — all must pass', 'npm test'],
    ['cargo build compiles with the new crate', 'cargo build'],
    ['go test ./... passes', 'go test ./...'],
  ])('"%s" is one in a verification', (text, command) => {
    expect(imported(lines('# Plan', '## Step 1: Add a', '## Verification', `1. ${text}`)).checks).toEqual({
      1: command,
    });
  });

  test.each([
    ['Do not run `npm test` yet', /does not clearly say to run it/],
    ['Have the hook run `npm test`', /does not clearly say to run it/],
    ['Run npm test for the server', /not clear where the command ends/],
  ])('"%s" is none, and is noted', (text, note) => {
    const { checks, notes } = imported(`- [ ] 1. ${text}`);
    expect([checks, notes]).toEqual([{}, noted(note)]);
  });

  test.each([
    [['web/package.json'], 'cd web && bun test', [/is run in web\//]],
    [['web/package.json', 'package.json'], 'bun test', []],
    [['web/package.json', 'api/package.json'], 'bun test', [/may need a `cd` to web\/, api\//]],
  ])('with %j, it is `%s`', (files, command, expected) => {
    const { graph, notes } = inRepo('- [ ] 1. Run `bun test`', files);
    expect(graph).toContain(`- ${command}\n`);
    expect(notes.map(({ text }) => text)).toEqual(noted(...expected));
  });
});

describe('files', () => {
  test('a remark in brackets keeps its path, unless it says that the file stays', () => {
    const text = lines(
      '# Plan',
      '## Step 1: Migrate',
      '- `a.py` (3 hooks)',
      '- `b.py` (uses `f()`)',
      '- `c.py`',
      '- `d.py` (unchanged)',
    );
    expect(imported(text).files).toEqual({ 1: 'a.py b.py c.py' });
  });

  test("Ralph's lists of files to write are read", () => {
    expect(
      story({ filesToCreate: ['src/a.ts'], filesToModify: ['src/b.ts'], filesToRead: ['src/c.ts'] }).files,
    ).toEqual({ a: 'src/a.ts src/b.ts' });
  });

  test('an import statement names none', () => {
    expect(story({ acceptanceCriteria: ['Add `export { kiln } from "./kiln.js";` to `src/index.ts`'] }).files).toEqual({
      a: 'src/index.ts',
    });
  });

  test.each([
    ['the Kiln 2', 'docs/kiln-2/README.md', 1],
    ['the glaze', 'README.md', 1],
    ['the', 'README.md', 0],
  ])('"%s README.md" is %s', (words, path, count) => {
    const { graph, notes } = inRepo(`- [ ] 1. Update ${words} README.md`, [
      'README.md',
      'docs/kiln-1/README.md',
      'docs/kiln-2/README.md',
    ]);
    expect(/files:\W+(\S+\.md)/.exec(graph)?.[1]).toBe(path);
    expect(notes).toHaveLength(count);
  });
});
