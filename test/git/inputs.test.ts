import { createHash } from 'node:crypto';
import { chmodSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkOut } from '../../src/workspaces/check-out';
import { ABSENT, fingerprint } from '../../src/workspaces/inputs';
import { requireReady } from '../../src/workspaces/workspace';
import { type Files, makeRepo, type Repo } from '../support/repo';
import { openWorkspace } from './support';

async function open(files: Files) {
  const repo = makeRepo(files);
  const { pool, workspace } = await openWorkspace(repo);
  /** Commits what the repository holds now, and gives the fingerprint of these inputs there. */
  async function print(...inputs: string[]) {
    await checkOut(pool, workspace, repo.commit());
    return fingerprint(pool, workspace, requireReady(workspace).parts, { run: 'make', inputs });
  }
  return { repo, print };
}

function link({ root }: Repo, path: string, target: string): void {
  rmSync(join(root, path), { force: true });
  symlinkSync(target, join(root, path));
}

test('plain files have the fingerprint that open runs have stored', async () => {
  const { print } = await open({ b: 'two', 'dir/a': '1', '.gitattributes': '' });
  const stored = createHash('sha256').update(['make', 'b', '3', 'two', 'dir/a', '1', '1'].join('\0')).digest('hex');
  expect(await print('b', './dir/a', 'b')).toBe(stored);
  expect(await print('b', 'missing', 'dir/a')).toBe(stored);
  expect(await print()).toBe(createHash('sha256').update('make').digest('hex'));
  expect(await print('missing', '*.lock')).toBe(ABSENT);
});

test.each(['**', 'src', 'src/*'])('%s sees each kind of change, and nothing else', async (input) => {
  const { repo, print } = await open({ 'src/a': 'a\n' });
  const changes = [
    () => repo.write({ 'src/a': 'b\n' }),
    () => chmodSync(join(repo.root, 'src/a'), 0o755),
    () => repo.git('mv', 'src/a', 'src/b'),
    () => repo.write({ 'src/.hidden': '' }),
    () => repo.write({ 'src/two\nlines': '' }),
    () => writeFileSync(Buffer.from(`${repo.root}/src/\xff`, 'latin1'), ''),
    () => link(repo, 'src/link', 'nowhere'),
    () => link(repo, 'src/link', 'link'),
    () => repo.write({ '.gitattributes': '* eol=crlf\n' }),
    () => repo.write({ 'src/b': null }),
  ];
  const seen = [await print(input)];
  for (const change of changes) {
    change();
    seen.push(await print(input));
  }
  expect(new Set(seen).size).toBe(changes.length + 1);
  expect(await print(input)).toBe(seen.at(-1));
});

test('a link among the inputs stands also for what it leads to', async () => {
  const { repo, print } = await open({ 'app/a': '', 'shared/schema': '1', other: '' });
  link(repo, 'app/schemas', '../shared');
  const first = await print('app');
  repo.write({ other: 'changed' });
  expect(await print('app')).toBe(first);
  repo.write({ 'shared/schema': '2' });
  expect(await print('app')).not.toBe(first);
});

test("the whole tree includes a submodule's files", async () => {
  const { repo, print } = await open({ a: '' });
  const library = makeRepo({ lib: '1' });
  const git = (...args: string[]) => repo.git('-c', 'protocol.file.allow=always', ...args);
  git('submodule', 'add', library.root, 'vendor');
  const first = await print('**');
  library.commit({ lib: '2' });
  git('submodule', 'update', '--remote');
  expect(await print('**')).not.toBe(first);
});
