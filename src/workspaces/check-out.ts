// Bringing a workspace to a commit, whatever was done in it before.
import { lstatSync } from 'node:fs';
import { lstat, mkdir, readdir, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { isUserError } from '../errors';
import { records } from '../git/git';
import { ifPresent } from '../os/files';
import { remove, removeTree } from '../os/remove';
import { bringCopies } from './copies';
import { indexesOf, indexOf, partGit, withFreshIndex } from './private-index';
import { writeRepository } from './repository';
import { findSubmodule, type Submodule } from './submodules';
import { intactLayers, productsOf, removeUntracked } from './untracked';
import {
  dropRecord,
  fromRaw,
  onDisk,
  type Part,
  type Pool,
  type RawPath,
  readRecord,
  type Ready,
  toRaw,
  type Workspace,
  writeRecord,
} from './workspace';

type Found = Pick<Ready, 'parts' | 'unfilled'>;

async function ensureFolder(path: string): Promise<void> {
  if ((await ifPresent(lstat(path)))?.isDirectory()) return;
  await remove(path);
  await mkdir(path, { recursive: true });
}

/** Removes what git would overlook at a tracked folder: a link in its place, or a repository inside it. */
async function clearFolder(workspace: Workspace, path: RawPath): Promise<void> {
  const existing = lstatSync(onDisk(workspace, path), { throwIfNoEntry: false });
  const obstacle = onDisk(workspace, existing?.isDirectory() ? `${path}/.git` : path);
  if (lstatSync(obstacle, { throwIfNoEntry: false })) await remove(obstacle);
}

/** Writes the tracked files of a part and of its submodules. Adds what it wrote to `found`. */
async function writePart(pool: Pool, workspace: Workspace, part: Part, found: Found): Promise<void> {
  await ensureFolder(join(workspace.path, part.prefix.slice(0, -1)));
  const submodules: Submodule[] = [];
  for (const entry of records(await partGit(pool, workspace, part)(['ls-tree', '-r', '-d', '-z', part.commit]))) {
    const [, type, object = '', path = ''] = /^\d+ (\w+) (\w+)\t(.*)$/s.exec(entry) ?? [];
    // A path with `.` or `..` could lead out of the workspace. `read-tree` refuses it below.
    if (/(^|\/)\.\.?(\/|$)/.test(path)) continue;
    if (type === 'commit') submodules.push({ parent: part, path: fromRaw(path), commit: object });
    else await clearFolder(workspace, toRaw(part.prefix) + path);
  }
  await withFreshIndex(pool, workspace, part, async (run, index) => {
    await run(['read-tree', '--reset', '-u', part.commit]);
    await rename(index, indexOf(workspace, part));
  });
  found.parts.push(part);
  for (const submodule of submodules) await writeSubmodule(pool, workspace, submodule, found);
  await writeRepository(pool, workspace, part);
}

async function writeSubmodule(pool: Pool, workspace: Workspace, submodule: Submodule, found: Found): Promise<void> {
  const part = await findSubmodule(pool, submodule);
  if (part) return writePart(pool, workspace, part, found);
  const path = submodule.parent.prefix + submodule.path;
  await remove(join(workspace.path, path));
  await mkdir(join(workspace.path, path));
  found.unfilled.push(path);
}

async function fill(pool: Pool, workspace: Workspace, commit: string): Promise<void> {
  const wasEmpty = !(await ifPresent(readdir(workspace.path)))?.length;
  await mkdir(indexesOf(workspace), { recursive: true });
  const found: Found = { parts: [], unfilled: [] };
  await writePart(pool, workspace, { prefix: '', gitDir: pool.refs.gitDir, commit }, found);
  const recorded = readRecord(workspace, 'layers') ?? [];
  const layers = await intactLayers(workspace, recorded);
  if (layers.length < recorded.length) await writeRecord(workspace, 'layers', layers);
  if (!wasEmpty) await removeUntracked(pool, workspace, found.parts, productsOf(layers));
  const copied = await bringCopies(pool, workspace);
  await writeRecord(workspace, 'ready', { commit, ...found, copied, setup: { kind: 'due' } });
}

/**
 * Leaves the workspace with the commit (a full hash), its submodules, the `copy` files, what setup produced, and
 * nothing else. Repeated while a setup job may be running on that commit, it changes nothing: `setUp` adopts the job.
 */
export function checkOut(pool: Pool, workspace: Workspace, commit: string): Promise<void> {
  return pool.locks.files(workspace).run(async () => {
    const ready = readRecord(workspace, 'ready');
    if (ready?.commit === commit && ready.setup.kind === 'pending') return;
    await dropRecord(workspace, 'ready');
    try {
      await fill(pool, workspace, commit);
    } catch (error) {
      if (isUserError(error)) throw error;
      // Something is in the way, such as a read-only folder or a damaged index, so start from an empty workspace.
      await dropRecord(workspace, 'layers');
      await removeTree(indexesOf(workspace));
      await removeTree(workspace.path);
      await fill(pool, workspace, commit);
    }
  });
}
