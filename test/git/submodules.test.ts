import { checkOut } from '../../src/workspaces/check-out';
import { snapshot } from '../../src/workspaces/snapshot';
import { makeRepo, Repo } from '../support/repo';
import { listFiles, openWorkspace, refsOf, shell } from './support';

const ALLOW = ['-c', 'protocol.file.allow=always'];

function project() {
  const library = makeRepo({ lib: 'one' });
  library.git(...ALLOW, 'submodule', 'add', makeRepo({ deep: 'deep' }).root, 'inner');
  library.commit();
  const repo = makeRepo();
  repo.git(...ALLOW, 'submodule', 'add', library.root, 'vendor/my lib');
  repo.git(...ALLOW, 'submodule', 'update', '--init', '--recursive');
  repo.commit();
  return repo;
}

test('submodules are filled, reported when edited, and restored', async () => {
  const repo = project();
  const before = repo.state();
  const { pool, workspace, work, base } = await openWorkspace(repo);
  const tree = repo.git('rev-parse', 'HEAD^{tree}');
  expect(work.read('vendor/my lib/inner/deep')).toBe('deep');
  expect(work.git('status', '--short')).toBe('');
  expect(await snapshot(pool, workspace)).toEqual({ tree, dirtySubmodules: [] });

  for (const [script, dirty] of [
    ['echo two > lib', 'vendor/my lib'],
    ['touch new; git add .; git commit -m New', 'vendor/my lib'],
    ['touch inner/new', 'vendor/my lib/inner'],
  ]) {
    shell(`${work.root}/vendor/my lib`, script);
    expect(await snapshot(pool, workspace)).toEqual({ tree, dirtySubmodules: [dirty] });
    await checkOut(pool, workspace, base);
    expect(work.git('status', '--short')).toBe('');
  }
  await checkOut(pool, workspace, repo.git('rev-parse', 'HEAD^'));
  expect(listFiles(work.root)).toEqual(['README.md']);
  expect(repo.state()).toEqual(before);
});

test('`copy` brings only what a submodule does not track', async () => {
  const repo = project();
  const library = new Repo(`${repo.root}/vendor/my lib`).write({ staged: '', '.env': '' });
  library.git('add', 'staged');
  const { work } = await openWorkspace(repo, { copy: ['vendor'] });
  expect(new Repo(`${work.root}/vendor/my lib`).git('status', '--short')).toBe('?? .env');
});

test("a worktree's submodules come from the main checkout", async () => {
  const repo = project();
  repo.git('worktree', 'add', '../tree');
  const { work } = await openWorkspace(new Repo(`${repo.root}/../tree`));
  expect(work.read('vendor/my lib/inner/deep')).toBe('deep');
});

test('a submodule that the user lacks is fetched, or the error says how to go without it', async () => {
  const repo = project().clone();
  const env = { ...process.env, GIT_ALLOW_PROTOCOL: 'file' };
  const fetched = await openWorkspace(repo, { refs: refsOf(repo, { env }) });
  expect(fetched.work.read('vendor/my lib/inner/deep')).toBe('deep');

  const error = await openWorkspace(repo).catch((caught) => caught);
  expect(error).toMatchObject({ name: 'UserError', message: expect.stringContaining('vendor/my lib') });
  shell(repo.root, /`(git config .*?)`/.exec(error.message)![1]);
  const { pool, workspace, work } = await openWorkspace(repo);
  expect((await snapshot(pool, workspace)).dirtySubmodules).toEqual([]);
  work.write({ 'vendor/my lib/new': '' });
  expect((await snapshot(pool, workspace)).dirtySubmodules).toEqual(['vendor/my lib']);
});
