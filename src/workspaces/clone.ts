// Filling a workspace with `git clone` itself, so that `verify` does not rest on the code whose results it proves.
import { copyFile, mkdir, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { git, records } from '../git/git';
import { removeTree } from '../os/remove';
import { bringCopies } from './copies';
import { indexesOf, indexOf } from './private-index';
import { findSubmodule } from './submodules';
import { type Part, type Pool, type Ready, type Workspace, writeRecord } from './workspace';

type Found = Pick<Ready, 'parts' | 'unfilled'>;

async function clonePart(pool: Pool, workspace: Workspace, part: Part, found: Found): Promise<void> {
  const folder = join(workspace.path, part.prefix);
  const run = (...args: string[]): Promise<string> => git(folder, args, { env: pool.refs.env });
  const noPush = '--config=remote.origin.pushurl=/dev/null';
  await run('clone', '--quiet', '--shared', '--no-checkout', '--origin=origin', noPush, '--', part.gitDir, '.');
  // From a shallow repository, a clone takes only what the branches hold.
  await run('fetch', '--quiet', '--no-write-fetch-head', 'origin', part.commit);
  await run('checkout', '--quiet', '--force', '--detach', part.commit);
  // The index's time tells git which files to read again.
  const [index, copy] = [join(folder, '.git', 'index'), indexOf(workspace, part)];
  const { atime, mtime } = await stat(index);
  await copyFile(index, copy);
  await utimes(copy, atime, mtime);
  found.parts.push(part);
  for (const entry of records(await run('ls-files', '-z', '--stage'))) {
    const [, commit, path] = /^160000 (\w+) \d\t(.*)$/s.exec(entry) ?? [];
    if (commit === undefined || path === undefined) continue;
    const submodule = await findSubmodule(pool, { parent: part, path, commit });
    if (submodule) await clonePart(pool, workspace, submodule, found);
    else found.unfilled.push(part.prefix + path);
  }
}

/** Does what `checkOut` does, from nothing. */
export async function cloneInto(pool: Pool, workspace: Workspace, commit: string): Promise<void> {
  await removeTree(workspace.path);
  for (const folder of [workspace.path, indexesOf(workspace)]) await mkdir(folder, { recursive: true });
  const found: Found = { parts: [], unfilled: [] };
  await clonePart(pool, workspace, { prefix: '', gitDir: pool.refs.gitDir, commit }, found);
  const copied = await bringCopies(pool, workspace);
  await writeRecord(workspace, 'ready', { commit, ...found, copied, setup: { kind: 'due' } });
}
