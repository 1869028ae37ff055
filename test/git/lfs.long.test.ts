// With the real git-lfs, which must be on PATH.
import { commitTree } from '../../src/git/commits';
import { checkOut } from '../../src/workspaces/check-out';
import { snapshot } from '../../src/workspaces/snapshot';
import { emptyRepo, type Repo } from '../support/repo';
import { openWorkspace, refsOf, shell, startRun, storeFor } from './support';

const ATTRIBUTES = { '.gitattributes': '*.bin filter=lfs diff=lfs merge=lfs -text\n' };

function withLfs(repo: Repo): Repo {
  repo.git('lfs', 'install', '--local');
  return repo;
}

test.each([
  ['', {}],
  [', also beside local attributes', { '.git/info/attributes': '*.md text\n' }],
])('a workspace has the real files, and git and git-lfs work in it%s', async (_, local) => {
  const repo = withLfs(emptyRepo()).write(local);
  repo.commit({ ...ATTRIBUTES, 'a.bin': 'old' });
  repo.commit({ 'a.bin': 'large' });
  const before = repo.state();
  const { pool, workspace, work } = await openWorkspace(repo);
  expect(work.read('a.bin')).toBe('large');
  shell(work.root, 'git lfs pull; git lfs fetch origin main; git lfs checkout; git lfs status; git lfs fsck');
  expect(shell(work.root, 'touch a.bin; git status --short; git lfs ls-files --name-only')).toBe('a.bin');
  expect(shell(work.root, 'git checkout -q HEAD^ a.bin; cat a.bin; git reset -q --hard')).toBe('old');

  work.commit({ 'b.bin': 'new' });
  expect(() => work.git('lfs', 'push', 'origin', 'HEAD')).toThrow();
  shell(work.root, 'git lfs prune --force');
  const { tree } = await snapshot(pool, workspace);
  expect(repo.git('cat-file', 'blob', `${tree}:b.bin`)).toContain('oid sha256:');
  expect(repo.git('cat-file', '--filters', `${tree}:b.bin`)).toBe('new');
  expect(repo.git('cat-file', '--filters', 'HEAD^:a.bin')).toBe('old');
  expect(repo.state()).toEqual(before);
});

test.each(['origin', 'shared'])('another host can check out what was saved through the remote %s', async (name) => {
  const origin = emptyRepo('--bare');
  const remote = name === 'origin' ? origin : emptyRepo('--bare');
  const first = emptyRepo();
  first.commit(ATTRIBUTES);
  first.git('push', '--quiet', origin.root, 'main');
  const [here, there] = [withLfs(origin.clone()), withLfs(origin.clone())];
  if (name !== 'origin') for (const host of [here, there]) host.git('remote', 'add', name, `file://${remote.root}`);
  here.commit({ 'base.bin': 'not pushed' });
  const before = here.state();

  const { refs, base } = await startRun(here, { remote: name });
  const agent = await openWorkspace(here, { refs });
  agent.work.write({ 'new.bin': 'by the agent' });
  const { tree } = await snapshot(agent.pool, agent.workspace);
  const commit = await commitTree(refs, { tree, parent: base, message: 'Add', nodes: ['api'] });
  await storeFor(refs).saveWork('api', commit);

  const other = refsOf(there, { remote: name });
  await storeFor(other).fetchCommits([commit]);
  const { pool, workspace, work } = await openWorkspace(there, { refs: other });
  await checkOut(pool, workspace, commit);
  expect([work.read('base.bin'), work.read('new.bin')]).toEqual(['not pushed', 'by the agent']);
  expect(here.state()).toEqual(before);
});
