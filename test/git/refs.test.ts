import { existsSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { branchLags } from '../../src/api/runs';
import { listRunIds } from '../../src/store/discovery';
import { safeKey } from '../../src/text/key';
import { makeRepo, tempDir } from '../support/repo';
import { refsOf, runFor, shell, sideCommit, startRun, storeFor, wrapGit } from './support';

const BRANCH = 'execgraph/shop-1';

async function runWithCommits() {
  const run = await startRun();
  const first = sideCommit(run.repo, run.base, { a: '1' });
  return { ...run, first, second: sideCommit(run.repo, first, { b: '2' }) };
}

describe('runs', () => {
  test('of several that want one id, one gets it', async () => {
    const repo = makeRepo();
    const base = repo.git('rev-parse', 'HEAD');
    const results = await Promise.all([1, 2, 3, 4].map(() => storeFor(refsOf(repo)).create(base)));
    expect(results.filter(Boolean)).toHaveLength(1);
    // No private ref shadows the branch's short name.
    expect(repo.git('rev-parse', '--symbolic-full-name', BRANCH)).toBe(`refs/heads/${BRANCH}`);
  });

  test.each([undefined, 'origin'])('a payload is written only once, with the remote %s', async (remote) => {
    const repo = makeRepo().clone();
    const store = storeFor((await startRun(repo, { remote })).refs);
    for (const text of ['first', 'second']) await store.writePayload('abc', Buffer.from(text));
    expect(String(await store.readPayload('abc'))).toBe('first');
  });

  test("a user's branch takes its id", async () => {
    const { repo, base } = await startRun();
    repo.git('branch', 'execgraph/mine');
    repo.git('branch', 'execgraph/deep/er');
    expect(await listRunIds(repo.root)).toEqual(['deep', 'mine', 'shop-1']);
    for (const run of ['mine', 'deep']) expect(await storeFor(refsOf(repo, { run })).create(base)).toBe(false);
  });

  test('an id that cannot name a branch is refused', async () => {
    const { refs, base } = await startRun();
    for (const run of ['../x', '-f', 'a b', 'a/b', 'a.lock', 'a\ndelete refs/heads/main', '']) {
      await expect(async () => storeFor({ ...refs, run }).create(base)).rejects.toMatchObject({ kind: 'badInput' });
    }
  });

  test('deleting one leaves other runs, and a branch that is in use', async () => {
    const { repo, refs, base } = await startRun();
    for (const run of ['shop-10', 'used']) await storeFor({ ...refs, run }).create(base);
    repo.git('pack-refs', '--all');
    await storeFor(refs).saveWork('api', base);
    repo.git('checkout', '--quiet', 'execgraph/used');
    for (const run of ['shop-1', 'used']) await storeFor({ ...refs, run }).delete();
    expect(await listRunIds(repo.root)).toEqual(['shop-10', 'used']);
    expect(repo.git('for-each-ref')).not.toMatch(/shop-1\b|runs\/used/);
    expect(await storeFor(refs).create(base)).toBe(true);
  });
});

test('documents are stored exactly, and overwritten in order', async () => {
  const { refs } = await startRun();
  expect(await storeFor(refs).readDocument('status')).toBeUndefined();
  const store = storeFor(refs);
  await Promise.all(['a', 'b', 'é\r\n\n'].map((text) => store.writeDocument('status', text)));
  expect(await storeFor(refs).readDocument('status')).toBe('é\r\n\n');
  for (const name of ['tip', 'tip:README.md', '../shop-1/status']) {
    expect(await storeFor(refs).readDocument(name)).toBeUndefined();
  }
});

test('saved work outlives garbage collection, also once replaced, until it is dropped', async () => {
  const { repo, refs, base, first } = await runWithCommits();
  const other = sideCommit(repo, base, { c: '3' });
  await storeFor(refs).saveWork('../A b', first);
  await storeFor(refs).saveWork('../A b', other);
  repo.git('reflog', 'expire', '--expire=now', '--all');
  repo.git('gc', '--quiet', '--prune=now');
  expect(repo.files(first)).toContain('a');
  expect(await storeFor(refs).listWork()).toMatchObject([{ key: safeKey('../A b'), commit: other }]);
  await storeFor(refs).dropWork('../A b');
  expect(await storeFor(refs).listWork()).toEqual([]);
});

describe('the tip', () => {
  test('moves by compare-and-swap, and a repeated move lands nothing twice', async () => {
    const { repo, refs, base, first, second } = await runWithCommits();
    await storeFor(refs).saveWork('api', first);
    await storeFor(refs).saveCandidate('api', first);
    expect(await storeFor(refs).moveTip(base, first, { node: 'api' })).toEqual({ kind: 'moved' });
    expect(repo.git('for-each-ref')).not.toContain('/api');
    await storeFor(refs).moveTip(first, second);
    expect(await storeFor(refs).moveTip(base, first)).toEqual({ kind: 'moved' });

    const late = sideCommit(repo, base, { c: '3' });
    await storeFor(refs).saveWork('ui', late);
    expect(await storeFor(refs).moveTip(base, late, { node: 'ui' })).toEqual({ kind: 'elsewhere', tip: second });
    expect(await storeFor(refs).listWork()).toHaveLength(1);
    expect(repo.git('rev-parse', BRANCH)).toBe(second);
  });

  test('is not taken to be elsewhere when git cannot tell', async () => {
    const { refs, first } = await runWithCommits();
    await expect(storeFor(refs).moveTip(first, '1'.repeat(40))).rejects.toThrow('git merge-base failed');
  });

  test.each([
    ['checked out', `git checkout -q ${BRANCH}`, 'git checkout -q main'],
    ['in another worktree', `git worktree add -q "$W" ${BRANCH}`, 'git worktree remove "$W"'],
    [
      'being rebased',
      `git checkout -q ${BRANCH}; git rebase --root --exec false || true`,
      'git rebase --abort; git checkout -q main',
    ],
  ])('leaves a branch that is %s, which catches up later', async (_, take, leave) => {
    const { repo, refs, base, first, second } = await runWithCommits();
    const lags = () => branchLags(runFor(refs), { base, tip: second, branch: BRANCH });
    const worktree = `W='${tempDir()}/tree';`;
    shell(repo.root, worktree + take);
    await storeFor(refs).moveTip(base, first);
    await storeFor(refs).moveTip(first, second);
    expect([repo.git('rev-parse', BRANCH), await lags()]).toEqual([base, true]);
    shell(repo.root, worktree + leave);
    expect(await storeFor(refs).readTip()).toBe(second);
    expect([repo.git('rev-parse', BRANCH), await lags()]).toEqual([second, false]);
  });

  test.each(['-f execgraph/shop-1 main', '-D execgraph/shop-1'])('respects git branch %s', async (change) => {
    const { repo, refs, base, first, second } = await runWithCommits();
    await storeFor(refs).moveTip(base, first);
    shell(repo.root, `git branch ${change}`);
    const branches = repo.git('for-each-ref', 'refs/heads');
    await storeFor(refs).moveTip(first, second);
    expect(await storeFor(refs).readTip()).toBe(second);
    expect(repo.git('for-each-ref', 'refs/heads')).toBe(branches);
  });

  test("clears the locks of a killed git from its own refs, and needs none of the user's", async () => {
    const { repo, refs, base, first } = await runWithCommits();
    const ours = ['tip', 'followed', 'work/api'].map((name) => `refs/execgraph/runs/shop-1/${name}.lock`);
    const theirs = ['packed-refs.lock', 'index.lock', 'HEAD.lock', 'config.lock', 'refs/heads/main.lock'];
    for (const lock of [...ours, `refs/heads/${BRANCH}.lock`, ...theirs]) {
      repo.write({ [`.git/${lock}`]: '' });
      utimesSync(join(refs.gitDir, lock), 1, 1);
    }
    await storeFor(refs).saveWork('api', first);
    await storeFor(refs).moveTip(base, first, { node: 'api' });
    expect(repo.git('rev-parse', BRANCH)).toBe(first);
    expect(await storeFor(refs).listWork()).toEqual([]);
    expect(theirs.filter((lock) => existsSync(join(refs.gitDir, lock)))).toEqual(theirs);
  });
});

test("a lock on packed refs is removed if a killed command of ours left it, and not if it is someone else's", async () => {
  const { repo, refs, first } = await runWithCommits();
  await storeFor(refs).saveWork('a', first);
  repo.git('pack-refs', '--all');
  const [lock, note] = ['packed-refs.lock', 'refs/execgraph/runs/shop-1/deleting-1.lock'].map((name) => `.git/${name}`);
  repo.write({ [lock]: '' });
  await expect(storeFor(refs).dropWork('a')).rejects.toThrow('packed-refs.lock');
  repo.write({ [note]: '' });
  shell(repo.root, `touch -t 202001010000 ${lock} ${note}`);
  await storeFor(refs).dropWork('a');
  expect([await storeFor(refs).listWork(), shell(repo.root, 'find .git -name "*.lock"')]).toEqual([[], '']);
});

test.each([
  ['is removed if git is killed', 'kill -9 $$', ''],
  // Its error shows the note that a killed worker would leave for the next.
  ['stays if git refuses', 'ls "$2"/.git/refs/execgraph/runs/shop-1 >&2; exit 1', '.git/packed-refs.lock'],
])('a lock on packed refs that appears during a deletion %s', async (_, end, left) => {
  const { repo, refs, first } = await runWithCommits();
  await storeFor(refs).saveWork('a', first);
  repo.git('pack-refs', '--all');
  const { env } = wrapGit(`case "$*" in *update-ref*) touch "$2/.git/packed-refs.lock"; ${end};; esac`);
  await expect(storeFor({ ...refs, env }).dropWork('a')).rejects.toThrow(/was killed|deleting-.*\.lock/);
  expect(shell(repo.root, 'find .git -name "*.lock"')).toBe(left);
});

test("a node's replaced work outlasts its landing and git's garbage collection, since a reset may name it", async () => {
  const { repo, refs, base, first } = await runWithCommits();
  const [store, landed] = [storeFor(refs), sideCommit(repo, base, { a: 'mended' })];
  const isKept = () => {
    shell(repo.root, 'git reflog expire --expire=now --all; git gc -q --prune=now');
    return repo.git('cat-file', '--batch-all-objects', '--batch-check').includes(first);
  };
  for (const commit of [first, landed]) await store.saveWork('a', commit);
  await store.moveTip(base, landed, { node: 'a' });
  expect(isKept()).toBe(true);
  await store.releaseCommits();
  expect(isKept()).toBe(false);
});
