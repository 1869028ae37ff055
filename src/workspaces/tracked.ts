// Tracked files that a command has changed, and putting them back.
import type { PathLike } from 'node:fs';
import { lstat, readFile, readlink, rename } from 'node:fs/promises';
import { join } from 'node:path';
import type { FileChange } from '../git/contents';
import { records } from '../git/git';
import { ifPresent, writeRealFile } from '../os/files';
import { remove } from '../os/remove';
import { indexOf, partGit, type PartGit, withFreshIndex } from './private-index';
import { fromRaw, onDisk, type Part, type Pool, type RawPath, requireReady, toRaw, type Workspace } from './workspace';

export const lines = (paths: RawPath[]): string => paths.map((path) => `${path}\0`).join('');

/** Whether two files are the same as far as git could tell. */
async function isSame(one: PathLike, other: PathLike): Promise<boolean> {
  const [a, b] = await Promise.all([ifPresent(lstat(one)), lstat(other)]);
  if (a?.size !== b.size) return false;
  if (a.isSymbolicLink() && b.isSymbolicLink()) return (await readlink(one)) === (await readlink(other));
  if (!a.isFile() || !b.isFile() || (a.mode & 0o100) !== (b.mode & 0o100)) return false;
  return (await readFile(one)).equals(await readFile(other));
}

/**
 * Those of a part's files that differ from what a checkout writes. Git also takes a file for changed that was only
 * touched, or whose line endings were committed against its attributes.
 */
export async function reallyChanged(
  run: PartGit,
  workspace: Workspace,
  part: Part,
  suspects: RawPath[],
): Promise<RawPath[]> {
  if (suspects.length === 0) return [];
  const pristine = { ...workspace, path: join(workspace.parentDir, 'pristine') };
  await run(['checkout-index', '--force', `--prefix=${pristine.path}/`, '-z', '--stdin'], lines(suspects));
  const changed: RawPath[] = [];
  for (const path of suspects) {
    if (!(await isSame(onDisk(workspace, toRaw(part.prefix) + path), onDisk(pristine, path)))) changed.push(path);
  }
  await remove(pristine.path);
  return changed;
}

/** To look into a submodule, git would run there with that one's settings, which a job may have written. */
export const touchedFiles = async (run: PartGit): Promise<RawPath[]> =>
  records(await run(['diff-files', '-z', '--name-only', '--ignore-submodules=all']));

async function editsIn(pool: Pool, workspace: Workspace, part: Part): Promise<RawPath[]> {
  const run = partGit(pool, workspace, part);
  return (await reallyChanged(run, workspace, part, await touchedFiles(run))).map((path) => toRaw(part.prefix) + path);
}

/** The tracked files that differ from the commit that was checked out, those of submodules included. */
export async function editedFiles(pool: Pool, workspace: Workspace): Promise<string[]> {
  const edited: RawPath[][] = [];
  for (const part of requireReady(workspace).parts) edited.push(await editsIn(pool, workspace, part));
  return edited.flat().map(fromRaw);
}

/** Takes the tracked files as they are now for the ones that were checked out. */
export async function acceptEdits(pool: Pool, workspace: Workspace): Promise<void> {
  for (const part of requireReady(workspace).parts) {
    const edited = (await editsIn(pool, workspace, part)).map((path) => path.slice(toRaw(part.prefix).length));
    if (edited.length === 0) continue;
    await withFreshIndex(pool, workspace, part, async (run, index) => {
      await run(['update-index', '-z', '--remove', '--stdin'], lines(edited));
      await rename(index, indexOf(workspace, part));
    });
  }
}

/**
 * Puts back every tracked file that differs, and HEAD and the index. Other files stay, since a later check may need
 * what this one built.
 */
export async function undoEdits(
  pool: Pool,
  workspace: Workspace,
  parts = requireReady(workspace).parts,
): Promise<void> {
  for (const part of parts) {
    await partGit(pool, workspace, part)(['checkout-index', '--all', '--force']);
    // Git never runs in the workspace's `.git`, whose settings a job may have written.
    const write = (name: string, content: string | Buffer): void =>
      writeRealFile(workspace.path, join(part.prefix, '.git', name), content);
    await withFreshIndex(pool, workspace, part, async (run, index) => {
      await run(['read-tree', '--reset', part.commit]);
      await run(['update-index', '-q', '--ignore-submodules', '--refresh']);
      write('index', await readFile(index));
      write('HEAD', `${part.commit}\n`);
    });
  }
}

/** Undoes changes that were made since the workspace held `tree`. */
export async function revertFiles(
  pool: Pool,
  workspace: Workspace,
  tree: string,
  changes: FileChange[],
): Promise<void> {
  const [project] = requireReady(workspace).parts;
  if (!project || changes.length === 0) return;
  for (const { path, kind } of changes) if (kind === 'added') await remove(join(workspace.path, path));
  const restored = changes.filter(({ kind }) => kind !== 'added').map(({ path }) => toRaw(path));
  await withFreshIndex(pool, workspace, project, async (run) => {
    await run(['read-tree', tree]);
    await run(['checkout-index', '--force', '-z', '--stdin'], lines(restored));
  });
}
