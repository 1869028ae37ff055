import { statSync } from 'node:fs';
import { join } from 'node:path';
import { checkOut } from '../../src/workspaces/check-out';
import { acquireWorkspace } from '../../src/workspaces/pool';
import { setUp } from '../../src/workspaces/setup';
import { snapshot } from '../../src/workspaces/snapshot';
import { editedFiles, undoEdits } from '../../src/workspaces/tracked';
import { readRecord } from '../../src/workspaces/workspace';
import type { Setup } from '../../src/graph/model';
import { type Files, makeRepo, Repo } from '../support/repo';
import { listFiles, openWorkspace, shell } from './support';

const INSTALL = { run: 'mkdir -p deps/x; cat lock > deps/x/lib', inputs: ['lock'] };

async function open(files: Files, setup: Setup[], more = {}) {
  const repo = makeRepo(files);
  const opened = await openWorkspace(repo, { setup, ...more });
  const { pool, workspace } = opened;
  /** Checks a commit out, and returns the positions of the steps that ran. */
  async function prepare(commit = opened.base) {
    const ran: number[] = [];
    await checkOut(pool, workspace, commit);
    await setUp(pool, workspace, async (step) => {
      ran.push(setup.indexOf(step));
      shell(workspace.path, step.run);
      return undefined;
    });
    return ran;
  }
  return { ...opened, repo, prepare };
}

test('a step is skipped while its inputs are absent, and runs again when they change', async () => {
  const { repo, work, prepare } = await open({ a: '' }, [{ run: 'touch once', inputs: [] }, INSTALL]);
  expect(await prepare()).toEqual([0]);
  expect(await prepare(repo.commit({ lock: '1' }))).toEqual([1]);
  expect(await prepare(repo.commit({ a: 'edited' }))).toEqual([]);
  expect(await prepare(repo.commit({ lock: '2' }))).toEqual([1]);
  expect(work.read('deps/x/lib')).toBe('2');
  expect(await prepare()).toEqual([]);
  expect(listFiles(work.root)).toEqual(['a', 'once']);
});

test.each(['**/*.{lock,json}', 'packages', './packages/'])('inputs may be %s', async (input) => {
  const { repo, prepare } = await open({ 'packages/a/x.json': '1' }, [{ run: 'true', inputs: [input] }]);
  expect(await prepare()).toEqual([0]);
  expect(await prepare(repo.commit({ other: '' }))).toEqual([]);
  expect(await prepare(repo.commit({ 'packages/b/y.lock': '' }))).toEqual([0]);
});

test('steps after one that ran again run again, and so does one whose products were overwritten', async () => {
  const generate = { run: 'cat schema >> deps/x/lib', inputs: ['schema'] };
  const { repo, work, prepare } = await open({ lock: '1', schema: 'a' }, [INSTALL, generate]);
  expect(await prepare()).toEqual([0, 1]);
  expect(await prepare()).toEqual([]);
  expect(await prepare(repo.commit({ lock: '2' }))).toEqual([0, 1]);
  expect(await prepare(repo.commit({ schema: 'b' }))).toEqual([0, 1]);
  expect(work.read('deps/x/lib')).toBe('2b');
});

test('nothing that was left among its products reaches the next holder', async () => {
  const { work, prepare } = await open({ lock: '1', '.gitignore': 'deps' }, [INSTALL]);
  await prepare();
  work.write({ 'deps/x/added': '', 'deps/.cache/y': '' });
  expect(await prepare()).toEqual([]);
  expect(listFiles(work.root)).toEqual(['.gitignore', 'deps/x/lib', 'lock']);
  for (const damage of ['patched', null]) {
    work.write({ 'deps/x/lib': damage });
    expect(await prepare()).toEqual([0]);
    expect(work.read('deps/x/lib')).toBe('1');
  }
});

test('a product that was edited with its size and mtime kept is made again', async () => {
  const { work, prepare } = await open({ lock: '1' }, [INSTALL]);
  await prepare();
  shell(work.root, 'touch -r deps/x/lib time; printf 2 > deps/x/lib; touch -r time deps/x/lib');
  expect([await prepare(), work.read('deps/x/lib')]).toEqual([[0], '1']);
});

test('a step runs again when a commit stops tracking what it writes, or removes the folder that it writes in', async () => {
  const step = { run: 'printf same > generated; for p in packages/*; do touch $p/built; done', inputs: [] };
  const { repo, work, prepare } = await open({ generated: 'same', 'packages/a/x': '', 'packages/b/x': '' }, [step]);
  await prepare();
  expect(await prepare(repo.commit({ generated: null }))).toEqual([0]);
  expect(await prepare(repo.commit({ 'packages/b': null }))).toEqual([0]);
  expect(listFiles(work.root)).toEqual(['generated', 'packages/a/built', 'packages/a/x']);
});

test('products are made again if a link has taken the place of their tracked folder', async () => {
  const { work, prepare } = await open({ 'src/a': '' }, [{ run: 'touch src/built', inputs: [] }]);
  await prepare();
  shell(work.root, 'mv src moved; ln -s moved src');
  expect([await prepare(), listFiles(work.root)]).toEqual([[0], ['src/a', 'src/built']]);
});

test('products in a folder that only `copy` makes are kept', async () => {
  const repo = makeRepo().write({ 'local/.env': '' });
  const setup = [{ run: 'touch local/built', inputs: [] }];
  const { pool, workspace, work, base } = await openWorkspace(repo, { copy: ['local'], setup });
  await setUp(pool, workspace, async ({ run }) => void shell(work.root, run));
  await checkOut(pool, workspace, base);
  expect(listFiles(work.root)).toEqual(['README.md', 'local/.env', 'local/built']);
});

test('a workspace that the released build left keeps its products', async () => {
  const { repo, pool, workspace, work, base, prepare } = await open({ lock: '1' }, [INSTALL]);
  await prepare();
  const { mode, size, mtimeMs } = statSync(join(work.root, 'deps/x/lib'));
  const products = [
    ['deps', 'folder'],
    ['deps/x', 'folder'],
    ['deps/x/lib', `${mode} ${size} ${mtimeMs}`],
  ];
  const parts = [{ prefix: '', gitDir: repo.gitDir, commit: base }];
  const stored = (value: unknown) => JSON.stringify({ format: 1, value });
  new Repo(workspace.parentDir).write({
    'layers.json': stored([{ inputs: readRecord(workspace, 'layers')![0].inputs, products }]),
    'ready.json': stored({ commit: base, parts, unfilled: [], copied: [], setup: { kind: 'done' } }),
    'sources.json': null,
    'written.json': null,
  });
  delete pool.pinned;
  work.write({ added: '' });
  expect(repo.files((await snapshot(pool, workspace)).tree)).toEqual(['added', 'lock']);
  expect([await prepare(), listFiles(work.root)]).toEqual([[], ['deps/x/lib', 'lock']]);
  expect(work.git('rev-parse', 'origin/main')).toBe(base);
});

test('neither its products nor its edits to tracked files reach a snapshot', async () => {
  const step = { ...INSTALL, run: `${INSTALL.run}; echo more >> lock; rm a` };
  const { repo, pool, workspace, work, prepare } = await open({ lock: '1', a: '' }, [step]);
  await prepare();
  expect((await snapshot(pool, workspace)).tree).toBe(repo.git('rev-parse', 'HEAD^{tree}'));
  expect(await prepare()).toEqual([]);
  work.write({ lock: 'by the agent' });
  const run = jest.fn();
  await setUp(pool, workspace, run);
  expect([run.mock.calls, work.read('lock')]).toEqual([[], 'by the agent']);
});

test('a failed step is tried anew under another key, and edits made by hand are kept', async () => {
  const { repo, pool, workspace, work } = await open({ lock: '1' }, [INSTALL]);
  const keys: string[] = [];
  const attempt = (script: string, failure?: string) =>
    setUp(pool, workspace, async (_, key) => {
      keys.push(key);
      shell(work.root, script);
      return failure;
    });
  expect(await attempt('touch half', 'no network')).toBe('no network');
  work.write({ lock: 'mended', notes: '' });
  expect(await attempt(INSTALL.run)).toBeUndefined();
  expect(new Set(keys).size).toBe(2);
  expect(repo.files((await snapshot(pool, workspace)).tree)).toEqual(['lock', 'notes']);
  expect(work.read('lock')).toBe('mended');
});

test('after a crash the job keeps its key, and nothing is cleaned under it', async () => {
  const { repo, pool, workspace, work, base, prepare } = await open({ lock: '1' }, [INSTALL]);
  const crash = jest.fn().mockRejectedValue(new Error('The worker died'));
  await expect(setUp(pool, workspace, crash)).rejects.toThrow('died');
  shell(work.root, INSTALL.run);
  expect(repo.files((await snapshot(pool, workspace)).tree)).toEqual(['lock']);

  await checkOut(pool, await acquireWorkspace(pool, 'api'), base);
  const adopt = jest.fn();
  await setUp(pool, workspace, adopt);
  expect(adopt.mock.calls).toEqual(crash.mock.calls);
  expect(await prepare()).toEqual([]);
  expect(work.read('deps/x/lib')).toBe('1');
});

describe('a step that writes a tracked file', () => {
  const GENERATE = { run: 'cat schema > generated', inputs: ['schema'] };

  test('leaves it for checks, as in a clone, and so runs for every checkout', async () => {
    const { pool, workspace, work, prepare } = await open({ schema: 'new', generated: 'old' }, [GENERATE], {
      forChecks: true,
    });
    expect([await prepare(), await prepare(), work.read('generated')]).toEqual([[0], [0], 'new']);
    expect([work.git('diff', '--name-only'), await editedFiles(pool, workspace)]).toEqual(['generated', []]);
    shell(work.root, 'echo x > generated; git commit -qam x');
    expect(await editedFiles(pool, workspace)).toEqual(['generated']);
    await undoEdits(pool, workspace);
    expect([work.read('generated'), work.git('diff', '--name-only'), work.git('rev-parse', 'HEAD')]).toEqual([
      'new',
      'generated',
      pool.base,
    ]);
  });

  test('with the same bytes is reused, until a commit changes that file', async () => {
    const { repo, work, prepare } = await open({ schema: 'a', generated: 'a' }, [GENERATE], { forChecks: true });
    expect([await prepare(), await prepare()]).toEqual([[0], []]);
    expect([await prepare(repo.commit({ generated: 'by hand' })), work.read('generated')]).toEqual([[0], 'a']);
  });
});

test("what a step writes in .git is there again when it is reused, and one that makes a ref isn't reused", async () => {
  const hooks = { run: 'git remote add other ../x; echo true > .git/hooks/h; chmod +x .git/hooks/h', inputs: ['lock'] };
  const { repo, work, prepare } = await open({ lock: '1' }, [hooks, { run: 'git tag v0', inputs: [] }]);
  expect([await prepare(), await prepare()]).toEqual([[0, 1], [1]]);
  expect(shell(work.root, '.git/hooks/h; git remote get-url other; git describe --tags')).toBe('../x\nv0');
  expect(await prepare(repo.commit({ lock: '2' }))).toEqual([0, 1]);
});

test("a step runs again when the graph's variables change", async () => {
  const { pool, prepare } = await open({ lock: '1' }, [INSTALL]);
  expect(await prepare()).toEqual([0]);
  pool.env = { MODE: 'test' };
  expect([await prepare(), await prepare()]).toEqual([[0], []]);
});

test("a step's input may be a folder that an earlier step made", async () => {
  const { prepare } = await open({ lock: '1' }, [INSTALL, { run: 'true', inputs: ['deps'] }]);
  expect(await prepare()).toEqual([0, 1]);
});

test.each([
  [{}, ''],
  [{ forChecks: true }, '?? scratch'],
])("in a pool with %j, a file that only the checkout's info/exclude ignores shows as %j", async (more, status) => {
  const { repo, work, prepare } = await open({ a: '' }, [], more);
  repo.write({ '.git/info/exclude': 'scratch\n' });
  await prepare();
  expect(work.write({ scratch: '' }).git('status', '--porcelain')).toBe(status);
});
