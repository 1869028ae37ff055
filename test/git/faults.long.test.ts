import { commitTree, replay } from '../../src/git/commits';
import { changesBetween } from '../../src/git/contents';
import { landedBetween } from '../../src/git/trailers';
import { checkOut } from '../../src/workspaces/check-out';
import { acquireWorkspace, findWorkspace } from '../../src/workspaces/pool';
import { snapshot } from '../../src/workspaces/snapshot';
import { makeRepo, Repo } from '../support/repo';
import { listFiles, openWorkspace, poolOf, sideCommit, startRun, wrapGit, storeFor } from './support';

const LARGE = 'x'.repeat(100_000);

/** As an activity is retried. */
const retried = <T>(step: () => Promise<T>): Promise<T> => step().catch(step);

/** Takes a node from a new workspace to the tip, past another node that landed meanwhile. */
async function landNode(repo: Repo, run: string, other: string, env: NodeJS.ProcessEnv) {
  const started = await startRun(repo, { run });
  const { base } = started;
  await storeFor(started.refs).moveTip(base, other);
  const refs = { ...started.refs, env, cache: { commits: new Map() } };
  const pool = poolOf(repo, { refs });
  const workspace = await acquireWorkspace(pool, 'api');
  await retried(() => checkOut(pool, workspace, base));
  new Repo(workspace.path).write({ a: 'edited', gone: null, added: '' });
  const { tree } = await retried(() => snapshot(pool, workspace));
  const commit = await retried(() => commitTree(refs, { tree, parent: base, message: 'Work', nodes: ['api'] }));
  await retried(() => storeFor(refs).saveWork('api', commit));
  const candidate: any = await retried(() => replay(refs, commit, other));
  await retried(() => storeFor(refs).saveCandidate('api', candidate.commit));
  expect(await retried(() => storeFor(refs).moveTip(other, candidate.commit, { node: 'api' }))).toEqual({
    kind: 'moved',
  });

  const tip = await storeFor(started.refs).readTip();
  expect(await landedBetween(started.refs, other, tip)).toEqual([{ commit: tip, nodes: ['api'] }]);
  expect((await changesBetween(started.refs, other, tip)).map(({ path }) => path)).toEqual(['a', 'added', 'gone']);
  expect([repo.git('rev-parse', `execgraph/${run}`), await storeFor(started.refs).listWork()]).toEqual([tip, []]);
}

test.each([
  ['before it does anything', 'kill -9 $$'],
  ['after it has done everything', '"$GIT" "$@" >/dev/null; kill -9 $$'],
])('a node lands once, whichever git is killed %s', async (_, kill) => {
  const repo = makeRepo({ a: '', gone: '', 'src/kept': '' });
  const other = sideCommit(repo, 'main', { other: '' });
  const before = repo.state();
  const healthy = wrapGit();
  await landNode(repo, 'healthy', other, healthy.env);
  // Each process costs milliseconds between one agent and the next.
  expect(healthy.calls()).toBeLessThanOrEqual(20);
  for (let victim = 1; victim <= healthy.calls(); victim++) {
    const script = `n=1; until (set -C; true > "$HERE/$n") 2>/dev/null; do n=$((n+1)); done; [ $n = ${victim} ] && { ${kill}; }`;
    await landNode(repo, `run-${victim}`, other, wrapGit(script).env);
  }
  expect(repo.state()).toEqual(before);
});

// A limit on file size stops git in mid-write: by a signal, or with the signal ignored, by a failed write.
describe.each([
  ['is killed', 'ulimit -c 0; ulimit -f 8'],
  ['runs out of space', `trap '' XFSZ; ulimit -f 8`],
])('when git %s', (_, limit) => {
  test('in a checkout, the half-made workspace gives no snapshot and is rebuilt', async () => {
    const repo = makeRepo({ a: '', large: LARGE, z: '' });
    const base = repo.git('rev-parse', 'HEAD');
    const pool = poolOf(repo);
    const workspace = await acquireWorkspace(pool, 'api');
    const faulty = { ...pool, refs: { ...pool.refs, env: wrapGit(limit).env } };
    await expect(checkOut(faulty, workspace, base)).rejects.toThrow('git read-tree');
    expect(await findWorkspace(pool, 'api')).toBeUndefined();
    await expect(snapshot(pool, workspace)).rejects.toThrow('no finished checkout');
    await checkOut(pool, await acquireWorkspace(pool, 'api'), base);
    expect(listFiles(workspace.path)).toEqual(['a', 'large', 'z']);
    expect((await snapshot(pool, workspace)).tree).toBe(repo.git('rev-parse', 'HEAD^{tree}'));
  });

  test('in a snapshot, the next one has all the work', async () => {
    const repo = makeRepo();
    const { pool, workspace, work } = await openWorkspace(repo);
    work.write(Object.fromEntries(Array.from({ length: 200 }, (_, index) => [`file-${index}`, ''])));
    const faulty = { ...pool, refs: { ...pool.refs, env: wrapGit(limit).env } };
    await expect(snapshot(faulty, workspace)).rejects.toThrow('git update-index');
    expect(repo.files((await snapshot(pool, workspace)).tree)).toHaveLength(201);
  });
});

test('two runs work at once in one repository', async () => {
  const repo = makeRepo({ a: '', gone: '' });
  const other = sideCommit(repo, 'main', { other: '' });
  await Promise.all(['one', 'two'].map((run) => landNode(repo, run, other, process.env)));
});
