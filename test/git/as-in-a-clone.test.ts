// What git answers in a workspace.
import { pinAgain, pinRefs } from '../../src/git/pinned-refs';
import { checkOut } from '../../src/workspaces/check-out';
import { acquireWorkspace } from '../../src/workspaces/pool';
import { emptyRepo, makeRepo, Repo } from '../support/repo';
import { openWorkspace, poolOf, refsOf, shell } from './support';

/** A remote with `main` (one, two) and `dev` (one, dev). Each commit's message is its name. */
function upstream() {
  const repo = emptyRepo();
  repo.commit({ file: 'first\n' }, 'one');
  shell(repo.root, 'git tag -a v1 -m v1; git switch -c dev; git commit --allow-empty -m dev; git switch main');
  repo.commit({ file: 'first\nsecond\n' }, 'two');
  repo.git('config', 'uploadpack.allowFilter', 'true');
  return repo;
}

const branchesIn = (repo: Repo): string =>
  repo
    .git(
      'for-each-ref',
      '--format=%(refname:lstrip=2)=%(if)%(symref)%(then)%(symref:lstrip=3)%(else)%(subject)%(end)',
      'refs/heads',
      'refs/remotes',
    )
    .replaceAll('\n', ' ')
    .replaceAll('origin/', 'o/');

describe('the branches of a workspace, when the checkout', () => {
  const remote = upstream();
  const MINE = 'git commit --allow-empty -m mine';
  const ORIGIN = 'o/HEAD=main o/dev=dev o/main=two';
  test.each([
    ['is a clone', 'true', undefined, `main=two ${ORIGIN}`],
    ['is ahead of origin', MINE, undefined, `main=mine ${ORIGIN}`],
    ['is on a new branch', `git switch -c x/y; ${MINE}`, undefined, `main=two x/y=mine ${ORIGIN} o/x/y=mine`],
    ['has no main of its own', 'git switch dev; git branch -D main', undefined, `dev=dev main=two ${ORIGIN}`],
    ['is detached', `git switch --detach; ${MINE}`, undefined, `main=two ${ORIGIN}`],
    ['starts from a remote branch', 'true', 'origin/dev', `dev=dev main=two ${ORIGIN}`],
    ['starts from a tag', 'true', 'v1', `main=two ${ORIGIN}`],
    [
      'has another default branch',
      'git remote set-head origin dev',
      undefined,
      'dev=dev main=two o/HEAD=dev o/dev=dev o/main=two',
    ],
    [
      'has no remote',
      'git switch dev; git remote remove origin; git branch execgraph/a-1',
      undefined,
      `dev=dev main=two ${ORIGIN}`,
    ],
    [
      'has no remote and no main',
      'git remote remove origin; git branch -m work',
      undefined,
      'work=two o/HEAD=work o/work=two',
    ],
    [
      'has no branches',
      'git remote remove origin; git switch --detach; git branch -D main',
      undefined,
      'main=two o/HEAD=main o/main=two',
    ],
    [
      'calls its remote otherwise',
      'git remote rename origin up',
      undefined,
      'main=two o/HEAD=main o/main=two up/HEAD=two up/dev=dev up/main=two',
    ],
  ])('%s', async (_, script, baseRef, expected) => {
    const repo = remote.clone();
    shell(repo.root, script);
    const pinned = await pinRefs(repo, repo.git('rev-parse', `${baseRef ?? 'HEAD'}^{commit}`), baseRef);
    const { work } = await openWorkspace(repo, { pinned });
    expect(branchesIn(work)).toBe(expected);
  });
});

test('refs stay as they were pinned, whatever the user, a fetch or an agent does', async () => {
  const remote = upstream();
  const repo = remote.clone();
  const { pool, workspace, work, base } = await openWorkspace(repo);
  const refs = work.git('show-ref');
  remote.commit();
  shell(repo.root, 'git pull; git commit --allow-empty -m later; git tag v2');
  shell(work.root, 'git fetch origin main; git fetch --all --tags --prune');
  expect([work.git('show-ref'), work.git('rev-parse', 'FETCH_HEAD', 'main@{upstream}')]).toEqual([
    refs,
    expect.stringContaining(base),
  ]);

  shell(work.root, 'git switch main; git commit --allow-empty -m agent; git tag -d v1; git branch -rd origin/dev');
  await checkOut(pool, workspace, base);
  const later = await acquireWorkspace(pool, 'later');
  await checkOut(pool, later, base);
  expect([work.git('show-ref'), new Repo(later.path).git('show-ref')]).toEqual([refs, refs]);
});

test('a run that goes on from another drops the refs whose commits were pruned', async () => {
  const repo = upstream();
  const pinned = await pinRefs(repo, repo.git('rev-parse', 'HEAD'));
  shell(repo.root, 'git branch -D dev; git reflog expire --expire=now --all; git gc --quiet --prune=now');
  const { work } = await openWorkspace(repo, { pinned: await pinAgain(repo, repo.git('rev-parse', 'HEAD'), pinned) });
  expect(branchesIn(work)).toBe('main=two o/HEAD=main o/main=two');
});

test('no push from a workspace arrives', async () => {
  const remote = upstream();
  const repo = remote.clone('--filter=blob:none');
  const { work } = await openWorkspace(repo);
  const before = [repo.git('show-ref'), remote.git('show-ref')];
  work.git('switch', 'main');
  work.commit({ new: '' });
  expect(() => work.git('push')).toThrow('nowhere-to-push');
  for (const target of ['origin', 'promisor', repo.root, `file://${remote.root}`]) {
    expect(() => work.git('push', target, 'HEAD:refs/heads/pushed')).toThrow('nowhere-to-push');
  }
  expect([repo.git('show-ref'), remote.git('show-ref')]).toEqual(before);
});

test.each([
  ['a full', []],
  ['a shallow', ['--depth=2']],
  ['a blobless', ['--filter=blob:none']],
  ['a treeless', ['--filter=tree:0']],
])('history reads as in %s clone', async (_, flags) => {
  const remote = upstream();
  remote.commit({ file: 'first\nsecond\nthird\n' }, 'three');
  const { work } = await openWorkspace(remote.clone(...flags));
  const script = 'git fetch -q origin main; git log -p origin/main; git blame file; git describe --always';
  expect(shell(work.root, script)).toBe(shell(remote.clone(...flags).root, script));
});

test("another host fetches the pinned commits, and uses the remote's branch for one that was never pushed", async () => {
  const remote = upstream();
  const there = remote.clone();
  shell(remote.root, 'git switch dev; git commit --allow-empty -m pinned; git tag -a v2 -m v2');
  const here = remote.clone();
  shell(here.root, 'git switch main; git commit --allow-empty -m unpushed; git tag local; git switch dev');
  const pinned = await pinRefs(here, here.git('rev-parse', 'HEAD'));
  remote.commit({}, 'later');

  const before = there.state();
  const pool = poolOf(there, { refs: refsOf(there, { remote: 'origin' }), pinned });
  const workspace = await acquireWorkspace(pool, 'api');
  await checkOut(pool, workspace, pool.base);
  const work = new Repo(workspace.path);
  expect(branchesIn(work)).toBe('dev=pinned main=two o/HEAD=dev o/dev=pinned o/main=two');
  expect([work.git('tag'), there.state()]).toEqual(['v1\nv2', before]);
});

test("git in a workspace reads files through the user's filters", async () => {
  const repo = makeRepo({ '.gitattributes': '*.txt filter=Shout', 'a.txt': 'quiet' });
  shell(repo.root, 'git config filter.Shout.smudge "tr a-z A-Z"; git config filter.Shout.clean "tr A-Z a-z"');
  const { work } = await openWorkspace(repo);
  expect(work.write({ 'a.txt': 'QUIET' }).git('status', '--short')).toBe('');
});
