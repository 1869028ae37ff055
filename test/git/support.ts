import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { RunRefs } from '../../src/git/git';
import { pinRefs } from '../../src/git/pinned-refs';
import { storeOf } from '../../src/store/records';
import type { RemoteStore } from '../../src/store/remote';
import { runOf } from '../../src/store/runs';
import { PoolLocks } from '../../src/workspaces/pool-locks';
import { checkOut } from '../../src/workspaces/check-out';
import { acquireWorkspace } from '../../src/workspaces/pool';
import type { Pool } from '../../src/workspaces/workspace';
import { type Files, ISOLATED_GIT, makeRepo, Repo, tempDir } from '../support/repo';

Object.assign(process.env, ISOLATED_GIT);

export const refsOf = (repo: Repo, more: Partial<RunRefs> = {}): RunRefs => ({
  root: repo.root,
  gitDir: repo.gitDir,
  run: 'shop-1',
  ...more,
});

const stateDir = tempDir();

export function runFor({ root, gitDir, run: id, remote, env }: RunRefs) {
  const run = runOf({ root, gitDir, key: 'test', dir: stateDir }, id, { workflowId: id, createdAt: '', remote });
  return { ...run, refs: { ...run.refs, env } };
}

/** Typed as the store with the most methods. It is one only if `refs` has a remote. */
export const storeFor = (refs: RunRefs) => storeOf(runFor(refs)) as RemoteStore;

export async function startRun(repo = makeRepo(), more: Partial<RunRefs> = {}) {
  const refs = refsOf(repo, more);
  const base = repo.git('rev-parse', 'HEAD');
  await storeFor(refs).create(base);
  return { repo, refs, base };
}

/** A commit on `parent` that no branch holds. */
export function sideCommit(repo: Repo, parent: string, files: Files, message?: string): string {
  repo.git('checkout', '--quiet', '--detach', parent);
  const commit = repo.commit(files, message);
  repo.git('checkout', '--quiet', 'main');
  return commit;
}

export const poolOf = (repo: Repo, more: Partial<Pool> = {}): Pool => ({
  refs: refsOf(repo),
  dir: join(tempDir(), 'the pool'),
  locks: new PoolLocks(),
  base: repo.git('rev-parse', 'HEAD'),
  copy: [],
  setup: [],
  ...more,
});

/** A workspace at the repository's HEAD. `work` is the agent's view of it. */
export async function openWorkspace(repo: Repo, more: Partial<Pool> = {}) {
  const base = repo.git('rev-parse', 'HEAD');
  const pool = poolOf(repo, { pinned: await pinRefs(repo, base), ...more });
  const workspace = await acquireWorkspace(pool, 'api');
  await checkOut(pool, workspace, base);
  return { pool, base, workspace, work: new Repo(workspace.path) };
}

export const shell = (cwd: string, script: string): string =>
  execFileSync('sh', ['-ec', script], { cwd, env: process.env, encoding: 'utf8', stdio: 'pipe' }).trimEnd();

/** Every file and link in a folder, outside its own `.git`. */
export const listFiles = (folder: string): string[] =>
  shell(folder, 'find . -path ./.git -prune -o ! -type d -print')
    .split('\n')
    .map((path) => path.slice(2))
    .sort();

/** An environment whose `git` runs a script first. In it, `$GIT` is the real one. */
export function wrapGit(script = '') {
  const folder = tempDir();
  const real = shell(folder, 'command -v git');
  const log = join(folder, 'calls');
  writeFileSync(log, '');
  const lines = ['#!/bin/sh', `GIT='${real}' HERE='${folder}'`, 'echo >> "$HERE/calls"', script, 'exec "$GIT" "$@"'];
  writeFileSync(join(folder, 'git'), lines.join('\n'), { mode: 0o755 });
  return { env: { ...process.env, PATH: `${folder}:${process.env.PATH}` }, calls: () => readFileSync(log).length };
}
