import { symlinkSync, truncateSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { diagnoseGit, inspectCheckout, readCheckoutFile } from '../../src/git/checkout';
import { emptyRepo, makeRepo } from '../support/repo';
import { shell } from './support';

const badInput = (text: string) => ({ kind: 'badInput', message: expect.stringContaining(text) });

test('finds the base and what is left out, without writing the index', async () => {
  const repo = makeRepo({ a: '1', b: '2' });
  repo.git('tag', '-a', 'v1', '-m', 'First');
  const head = repo.commit({ c: '3' });
  repo.write({ a: 'edited', 'new file': '' });
  utimesSync(join(repo.root, 'b'), 1, 1);
  const before = repo.state();
  expect(await inspectCheckout(repo.root)).toEqual({ base: head, uncommitted: ['a', 'new file'] });
  expect((await inspectCheckout(repo.root, 'v1')).base).toBe(repo.git('rev-parse', 'HEAD^'));
  expect(repo.state()).toEqual(before);
});

test('no commits, or a base that is none, is bad input', async () => {
  await expect(inspectCheckout(emptyRepo().root)).rejects.toMatchObject(badInput('no commits'));
  const { root } = makeRepo();
  for (const base of ['nope', '--all', '^HEAD', 'HEAD:README.md', 'main..main']) {
    await expect(inspectCheckout(root, base)).rejects.toMatchObject(badInput(`${base} names no commit`));
  }
});

test('a missing identity and a branch named execgraph are failures, each with its fix', async () => {
  const repo = makeRepo();
  const failures = async () => (await diagnoseGit(repo.root)).filter(({ level }) => level === 'failure');
  expect(await failures()).toEqual([]);
  repo.git('branch', 'execgraph');
  repo.git('config', 'user.name', '');
  const found = await failures();
  expect(found.map(({ subject }) => subject)).toEqual(['git identity', 'git branches']);
  for (const { fix } of found) shell(repo.root, fix!.replaceAll('--global', ''));
  expect(await failures()).toEqual([]);
});

test('reads a file of the checkout, and tells prose from a path', async () => {
  const { root } = makeRepo({ 'docs/a b.md': '\ufeffHello' });
  expect(await readCheckoutFile(root, './docs/a b.md')).toBe('Hello');
  for (const text of ['docs', 'Read ../x first.', 'x'.repeat(9000), 'a\0b', 'docs/a b.md/x', '', '/api/orders']) {
    expect(await readCheckoutFile(root, text)).toBeUndefined();
  }
});

test('refuses a file outside the checkout, or a huge one', async () => {
  const repo = makeRepo().write({ '../outside': 'x', big: '' });
  symlinkSync('..', join(repo.root, 'up'));
  for (const path of ['../outside', '../absent', 'up/outside', join(repo.root, '../outside'), '.git/config']) {
    await expect(readCheckoutFile(repo.root, path)).rejects.toMatchObject(badInput('leads out'));
  }
  truncateSync(join(repo.root, 'big'), 11 * 2 ** 20);
  await expect(readCheckoutFile(repo.root, 'big')).rejects.toMatchObject(badInput('10 MB'));
});
