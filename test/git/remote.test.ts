import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { sharedId } from '../../src/git/remote';
import { listRunIds } from '../../src/store/discovery';
import { emptyRepo, makeRepo } from '../support/repo';
import { refsOf, sideCommit, startRun, storeFor } from './support';

async function twoHosts() {
  const remote = emptyRepo('--bare');
  makeRepo().git('push', '--quiet', remote.root, 'main');
  const { repo: here, refs: a, base } = await startRun(remote.clone(), { remote: 'origin' });
  const there = remote.clone();
  return { remote, here, there, base, a, b: refsOf(there, { remote: 'origin' }) };
}

test('a run id is taken on every host, and all hosts agree on one repository id', async () => {
  const { there, base, a, b } = await twoHosts();
  expect(await listRunIds(there.root, 'origin')).toEqual(['shop-1']);
  expect(await storeFor(b).create(base)).toBe(false);
  const ids = await Promise.all([a, b, a].map(({ root }) => sharedId(root, 'origin')));
  expect(new Set(ids).size).toBe(1);
  await expect(sharedId(a.root, 'nowhere')).rejects.toMatchObject({ name: 'UserError' });
});

test('documents and commits reach another host, and nothing else changes there', async () => {
  const { remote, here, there, base, a, b } = await twoHosts();
  const before = there.state();
  await storeFor(a).writeDocument('status', 'one');
  expect(await storeFor(b).readDocument('status')).toBe('one');
  await storeFor(a).writeDocument('status', 'two');
  expect(await storeFor(b).readDocument('status')).toBe('one');
  expect(await storeFor(b).fetchDocument('status')).toBe('two');
  expect(await storeFor(b).readDocument('plans/none')).toBeUndefined();

  const [work, candidate] = [sideCommit(here, base, { a: '1' }), sideCommit(here, base, { b: '1' })];
  await storeFor(a).saveWork('api', work);
  await storeFor(a).saveCandidate('api', candidate);
  remote.git('tag', 'v1', work);
  await storeFor(b).fetchCommits([base, work, candidate]);
  expect([there.files(work), there.files(candidate)].flat()).toEqual(['README.md', 'a', 'README.md', 'b']);
  expect(await storeFor(b).listWork({ fresh: true })).toMatchObject([{ commit: work }]);
  await expect(storeFor(b).fetchCommits(['1'.repeat(40)])).rejects.toThrow('git fetch failed');

  expect(there.state()).toEqual(before);
  expect(existsSync(join(b.gitDir, 'FETCH_HEAD'))).toBe(false);
  await storeFor(a).delete();
  expect(remote.git('for-each-ref', '--format=%(refname)')).toBe('refs/heads/main\nrefs/tags/v1');
});

test('a host that has fallen behind cannot move the tip', async () => {
  const { remote, here, there, base, a, b } = await twoHosts();
  const landed = sideCommit(there, base, { a: 'there' });
  await storeFor(b).saveWork('api', landed);
  expect(await storeFor(b).moveTip(base, landed, { node: 'api' })).toEqual({ kind: 'moved' });
  expect(await storeFor(b).moveTip(base, landed, { node: 'api' })).toEqual({ kind: 'moved' });
  expect(await storeFor(a).moveTip(base, sideCommit(here, base, { a: 'here' }))).toEqual({
    kind: 'elsewhere',
    tip: landed,
  });
  expect(remote.git('rev-parse', 'refs/execgraph/runs/shop-1/tip')).toBe(landed);
  expect(remote.git('for-each-ref')).not.toContain('/api');
  expect(here.git('rev-parse', 'execgraph/shop-1')).toBe(landed);
});

test("after a move, what the lost host saves is kept but is not the node's work", async () => {
  const { remote, here, there, base, a, b } = await twoHosts();
  const [saved, late] = [sideCommit(here, base, { a: 'saved' }), sideCommit(here, base, { a: 'late' })];
  await storeFor(a).saveWork('api', saved);
  await storeFor(b).fetchCommits([saved]);
  await storeFor(b).startHostEpoch('api', saved, 1);
  await storeFor(b).startHostEpoch('ui', null, 1);
  for (const node of ['api', 'ui']) await storeFor(a).saveWork(node, late);
  expect(await storeFor(a).listWork({ fresh: true })).toMatchObject([{ key: 'api', commit: saved }]);

  const next = sideCommit(there, base, { a: 'next' });
  await storeFor(b).saveWork('api', next, 1);
  await storeFor(a).startHostEpoch('api', saved, 1);
  expect(await storeFor(a).listWork({ fresh: true })).toMatchObject([{ key: 'api', commit: next }]);
  await storeFor(b).dropWork('api', 1);
  expect(remote.git('rev-parse', 'refs/execgraph/runs/shop-1/work/api')).toBe(late);
});

test('a late host does not replace a newer document', async () => {
  const { a, b } = await twoHosts();
  const write = (refs: typeof a, text: string) =>
    storeFor(refs).writeIfNewer('status', text, (stored) => stored < text);
  await write(a, '1');
  await write(b, '3');
  await write(a, '2');
  expect(await storeFor(b).fetchDocument('status')).toBe('3');
  await Promise.all([write(a, '5'), write(b, '4')]);
  expect(await storeFor(b).fetchDocument('status')).toBe('5');
});

test('a commit whose files never arrived is fetched again', async () => {
  const { here, there, base, a, b } = await twoHosts();
  const work = sideCommit(here, base, { a: '1' });
  await storeFor(a).saveWork('api', work);
  there.write({ commit: `${here.git('cat-file', 'commit', work)}\n` });
  expect(there.git('hash-object', '-w', '-t', 'commit', 'commit')).toBe(work);
  await storeFor(b).fetchCommits([work]);
  expect(there.git('show', `${work}:a`)).toBe('1');
});

test('a remote that refuses the push is an error, not a tip that is elsewhere', async () => {
  const { remote, here, base, a } = await twoHosts();
  remote.git('config', 'receive.hideRefs', 'refs/execgraph');
  await expect(storeFor(a).moveTip(base, sideCommit(here, base, { a: '1' }))).rejects.toThrow('git push failed');
  expect(await storeFor(a).readTip()).toBe(base);
});

test('a document that could not be pushed is not kept here', async () => {
  const { remote, here, a } = await twoHosts();
  remote.git('config', 'receive.hideRefs', 'refs/execgraph');
  await expect(storeFor(a).writeDocument('plans/new', 'text')).rejects.toThrow('git push failed');
  expect(here.git('for-each-ref')).not.toContain('plans/new');
});
