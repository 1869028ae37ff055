import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { keepCandidate } from '../../src/git/commits';
import * as store from '../../src/git/refs';
import { emptyRepo, makeRepo } from '../support/repo';
import { refsOf, sideCommit, startRun } from './support';

async function twoHosts() {
  const remote = emptyRepo('--bare');
  makeRepo().git('push', '--quiet', remote.root, 'main');
  const { repo: here, refs: a, base } = await startRun(remote.clone(), { remote: 'origin' });
  const there = remote.clone();
  return { remote, here, there, base, a, b: refsOf(there, { remote: 'origin' }) };
}

test('a run id is taken on every host, and all hosts agree on one repository id', async () => {
  const { there, base, a, b } = await twoHosts();
  expect(await store.listRunIds(there.root, 'origin')).toEqual(['shop-1']);
  expect(await store.createRun(b, base)).toBe(false);
  const ids = await Promise.all([a, b, a].map(({ root }) => store.sharedId(root, 'origin')));
  expect(new Set(ids).size).toBe(1);
  await expect(store.sharedId(a.root, 'nowhere')).rejects.toMatchObject({ name: 'UserError' });
});

test('documents and commits reach another host, and nothing else changes there', async () => {
  const { remote, here, there, base, a, b } = await twoHosts();
  const before = there.state();
  await store.storeDocument(a, 'status', 'one');
  expect(await store.readDocument(b, 'status')).toBe('one');
  await store.storeDocument(a, 'status', 'two');
  expect(await store.readDocument(b, 'status')).toBe('one');
  expect(await store.readDocument(b, 'status', { fresh: true })).toBe('two');
  expect(await store.readDocument(b, 'plans/none')).toBeUndefined();

  const [work, candidate] = [sideCommit(here, base, { a: '1' }), sideCommit(here, base, { b: '1' })];
  await store.saveWork(a, 'api', work);
  await keepCandidate(a, 'api', candidate);
  remote.git('tag', 'v1', work);
  await store.ensureCommits(b, [base, work, candidate]);
  expect([there.files(work), there.files(candidate)].flat()).toEqual(['README.md', 'a', 'README.md', 'b']);
  expect(await store.listWork(b, { fresh: true })).toMatchObject([{ commit: work }]);
  await expect(store.ensureCommits(b, ['1'.repeat(40)])).rejects.toThrow('git fetch failed');

  expect(there.state()).toEqual(before);
  expect(existsSync(join(b.gitDir, 'FETCH_HEAD'))).toBe(false);
  await store.deleteRun(a, { keepBranch: true });
  expect(remote.git('for-each-ref', '--format=%(refname)')).toBe('refs/heads/main\nrefs/tags/v1');
});

test('a host that has fallen behind cannot move the tip', async () => {
  const { remote, here, there, base, a, b } = await twoHosts();
  const landed = sideCommit(there, base, { a: 'there' });
  await store.saveWork(b, 'api', landed);
  expect(await store.moveTip(b, base, landed, { dropWorkOf: 'api' })).toEqual({ kind: 'moved' });
  expect(await store.moveTip(b, base, landed, { dropWorkOf: 'api' })).toEqual({ kind: 'moved' });
  expect(await store.moveTip(a, base, sideCommit(here, base, { a: 'here' }))).toEqual({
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
  await store.saveWork(a, 'api', saved);
  await store.ensureCommits(b, [saved]);
  await store.moveWork(b, 'api', saved, 1);
  await store.moveWork(b, 'ui', null, 1);
  for (const node of ['api', 'ui']) await store.saveWork(a, node, late);
  expect(await store.listWork(a, { fresh: true })).toMatchObject([{ key: 'api', commit: saved }]);

  const next = sideCommit(there, base, { a: 'next' });
  await store.saveWork(b, 'api', next, 1);
  await store.moveWork(a, 'api', saved, 1);
  expect(await store.listWork(a, { fresh: true })).toMatchObject([{ key: 'api', commit: next }]);
  await store.dropWork(b, 'api', 1);
  expect(remote.git('rev-parse', 'refs/execgraph/runs/shop-1/work/api')).toBe(late);
});

test('a late host does not replace a newer document', async () => {
  const { a, b } = await twoHosts();
  const write = (refs: typeof a, text: string) => store.storeIfNewer(refs, 'status', text, (stored) => stored < text);
  await write(a, '1');
  await write(b, '3');
  await write(a, '2');
  expect(await store.readDocument(b, 'status', { fresh: true })).toBe('3');
  await Promise.all([write(a, '5'), write(b, '4')]);
  expect(await store.readDocument(b, 'status', { fresh: true })).toBe('5');
});

test('a commit whose files never arrived is fetched again', async () => {
  const { here, there, base, a, b } = await twoHosts();
  const work = sideCommit(here, base, { a: '1' });
  await store.saveWork(a, 'api', work);
  there.write({ commit: `${here.git('cat-file', 'commit', work)}\n` });
  expect(there.git('hash-object', '-w', '-t', 'commit', 'commit')).toBe(work);
  await store.ensureCommits(b, [work]);
  expect(there.git('show', `${work}:a`)).toBe('1');
});

test('a remote that refuses the push is an error, not a tip that is elsewhere', async () => {
  const { remote, here, base, a } = await twoHosts();
  remote.git('config', 'receive.hideRefs', 'refs/execgraph');
  await expect(store.moveTip(a, base, sideCommit(here, base, { a: '1' }))).rejects.toThrow('git push failed');
  expect(await store.readTip(a)).toBe(base);
});
