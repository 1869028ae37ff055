import { checkOut } from '../../src/workspaces/check-out';
import { acquireWorkspace } from '../../src/workspaces/pool';
import { setUp } from '../../src/workspaces/setup';
import { snapshot } from '../../src/workspaces/snapshot';
import type { Setup } from '../../src/graph/model';
import { type Files, makeRepo } from '../support/repo';
import { listFiles, openWorkspace, shell } from './support';

const INSTALL = { run: 'mkdir -p deps/x; cat lock > deps/x/lib', inputs: ['lock'] };

async function open(files: Files, setup: Setup[]) {
  const repo = makeRepo(files);
  const opened = await openWorkspace(repo, { setup });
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
