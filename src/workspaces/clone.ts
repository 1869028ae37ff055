// Filling a workspace with `git clone` itself, so that `verify` does not rest on the code whose results it proves.
import { copyFile, mkdir, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { git, records } from '../git/git';
import { ORIGIN } from '../git/pinned-refs';
import { removeTree } from '../os/remove';
import type { PinnedRefs } from '../policy/plan';
import { withCloneSettings } from './clone-settings';
import { bringCopies } from './copies';
import { probeDisk } from './disk';
import { indexesOf, indexOf } from './private-index';
import { originSettings, promisorSettings, writeOrigin } from './repository';
import { sourceOf } from './source';
import { findSubmodule } from './submodules';
import { type Part, type Pool, type Ready, type Workspace, writeRecord } from './workspace';

type Found = Pick<Ready, 'parts' | 'unfilled'>;

/** Gives the clone the refs that the run's checks saw, in place of those that the repository has now. */
async function setRefs(pool: Pool, folder: string, part: Part, pinned: PinnedRefs): Promise<void> {
  const { refs, originHead } = pinned;
  if (originHead === undefined) return;
  const run = (args: string[], input?: string): Promise<string> => git(folder, args, { env: pool.refs.env, input });
  const update = ['update-ref', '--no-deref', '--stdin'];
  await run(update, `${await run(['for-each-ref', '--format=delete %(refname)'])}\n`.trimStart());
  await run(
    update,
    Object.entries(refs)
      .map(([ref, object]) => `create ${ref} ${object}\n`)
      .join(''),
  );
  if (originHead in refs) await run(['symbolic-ref', `${ORIGIN}HEAD`, originHead]);
  const origin = join(folder, '.git', 'origin');
  writeOrigin(origin, part, pinned, originHead);
  for (const setting of Object.entries(originSettings(origin, pinned))) await run(['config', '--', ...setting]);
}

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
  const source = await sourceOf(pool, workspace, part);
  await setRefs(pool, folder, part, source.pinned);
  for (const setting of Object.entries(promisorSettings(join(pool.refs.root, part.prefix), source)))
    await run('config', '--', ...setting);
  found.parts.push(await withCloneSettings(pool, workspace, part, source, probeDisk(workspace)));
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
