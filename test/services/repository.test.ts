import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openRepository } from '../../src/store/repository';

const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'execgraph-repository-')));
const git = (cwd, ...args) =>
  execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], { cwd, stdio: 'pipe' });

function init(name: string) {
  const root = join(mkdtempSync(join(scratch, 'r')), name);
  mkdirSync(join(root, 'sub'), { recursive: true });
  git(root, 'init');
  return root;
}

beforeEach(() => void (process.env.EXECGRAPH_HOME = join(scratch, 'home')));
afterAll(() => rmSync(scratch, { recursive: true }));

test('the key is the same from a subfolder, a link and another worktree', async () => {
  const root = init('shop');
  git(root, 'commit', '--allow-empty', '-m', 'first');
  git(root, 'worktree', 'add', '../side');
  symlinkSync(join(root, 'sub'), join(scratch, 'link'));
  const repo = await openRepository(root);

  expect(repo).toMatchObject({ root, gitDir: join(root, '.git') });
  expect(existsSync(repo.dir)).toBe(false);
  expect(await openRepository(join(root, 'sub'))).toEqual(repo);
  expect(await openRepository(join(scratch, 'link'))).toEqual(repo);
  expect(await openRepository(join(root, '../side'))).toEqual({ ...repo, root: join(root, '../side') });
});

test('the key differs for a repository of the same name, and in another home', async () => {
  const root = init('shop');
  const keys = [(await openRepository(root)).key, (await openRepository(init('shop'))).key];
  process.env.EXECGRAPH_HOME = join(scratch, 'other-home');
  expect(new Set([...keys, (await openRepository(root)).key]).size).toBe(3);
});

test.each([
  ["-My Shop's", 'my-shop-s'],
  ['магазин', 'repo'],
  ['x'.repeat(200), 'x'.repeat(32)],
])('the key of a folder with an odd name is safe in paths and ids', async (name, start) => {
  expect((await openRepository(init(name))).key).toMatch(new RegExp(`^${start}-[0-9a-f]{10}$`));
});

test("a git hook's variables don't redirect it", async () => {
  const root = init('shop');
  process.env.GIT_DIR = join(init('other'), '.git');
  const repo = await openRepository(root).finally(() => delete process.env.GIT_DIR);
  expect(repo.gitDir).toBe(join(root, '.git'));
});

test('outside a repository it says what to do', async () => {
  await expect(openRepository(scratch)).rejects.toMatchObject({
    kind: 'badInput',
    message: expect.stringContaining('git init'),
  });
});
