// The `copy` files: ignored files that a workspace gets from the user's checkout.
import { constants, copyFile, lstat, mkdir, readdir, readlink, symlink } from 'node:fs/promises';
import { dirname, join, relative, resolve } from 'node:path';
import picomatch from 'picomatch';
import { badInput } from '../errors';
import { git, records } from '../git/git';
import { ifPresent, isInside, resolveInside } from '../os/files';
import { type Pool, type RawPath, toRaw, type Workspace } from './workspace';

/** The paths in the checkout that one entry of `copy` names. */
async function expand(root: string, entry: string): Promise<string[]> {
  const path = relative(root, resolve(root, entry));
  if (path === '' || !isInside(root, path)) {
    throw badInput(`workspace.copy: ${entry} is not among the repository's files. Name a file or folder inside it.`);
  }
  if (await resolveInside(root, path)) return [path];
  const { isGlob, base } = picomatch.scan(path);
  if (!isGlob) return [];
  // At the top, whole untracked folders such as node_modules are not searched.
  const untracked = await git(root, ['ls-files', '-z', '--others', ...(base ? ['--', base] : ['--directory'])]);
  const matches = picomatch(path, { dot: true });
  return records(untracked)
    .map((name) => name.replace(/\/$/, ''))
    .filter((name) => matches(name));
}

/** The entries of `copy` that name nothing in the checkout. Refuses one that leads out of it. */
export async function missingCopies(root: string, copy: string[]): Promise<string[]> {
  const found = await Promise.all(copy.map((entry) => expand(root, entry)));
  return copy.filter((_, index) => found[index]?.length === 0);
}

/** Makes a folder of the workspace. A link on the way could lead anywhere, so it is refused. */
async function makeFolder(workspace: Workspace, path: string): Promise<void> {
  if (path === '.') return;
  await makeFolder(workspace, dirname(path));
  const existing = await ifPresent(lstat(join(workspace.path, path)));
  if (!existing) await mkdir(join(workspace.path, path));
  else if (!existing.isDirectory()) {
    throw badInput(`workspace.copy: ${path} is a link or a file in the commit, so nothing can be copied into it.`);
  }
}

/** Copies what the workspace lacks: a file of the commit is never replaced. Returns what it brought. */
export async function bringCopies({ refs: { root }, copy }: Pool, workspace: Workspace): Promise<RawPath[]> {
  const copied: RawPath[] = [];

  async function bring(source: string, path: string): Promise<void> {
    const target = join(workspace.path, path);
    const [file, existing] = await Promise.all([lstat(source), ifPresent(lstat(target))]);
    if (file.isDirectory()) {
      await makeFolder(workspace, path);
      for (const name of await readdir(source)) if (name !== '.git') await bring(join(source, name), join(path, name));
    } else if (!existing) {
      if (file.isSymbolicLink()) await symlink(await readlink(source), target);
      else if (file.isFile()) await copyFile(source, target, constants.COPYFILE_FICLONE);
      copied.push(toRaw(path));
    }
  }

  for (const entry of copy) {
    for (const path of await expand(root, entry)) {
      const source = await resolveInside(root, path);
      if (source === undefined) continue;
      await makeFolder(workspace, dirname(path));
      await bring(source, path);
    }
  }
  return copied;
}
