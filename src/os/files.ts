import { existsSync, lstatSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { badInput, hasCode } from '../errors';

/** The result of a file operation, or undefined if there is no such file. */
export async function ifPresent<T>(operation: Promise<T>): Promise<T | undefined> {
  try {
    return await operation;
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR', 'ENAMETOOLONG', 'ELOOP')) return undefined;
    throw error;
  }
}

/** Whether a path is in the checkout at `root`, and not in a `.git` folder. */
export function isInside(root: string, path: string): boolean {
  const names = relative(root, resolve(root, path)).split(sep);
  return names[0] !== '..' && !names.some((name) => name.toLowerCase() === '.git');
}

/** A test of whether a path is in the checkout at `root`, or among `others`, such as files that a change deleted. */
export const isPathIn =
  (root: string, others: readonly string[] = []) =>
  (path: string): boolean =>
    others.includes(path) || (isInside(root, path) && existsSync(resolve(root, path)));

/** Where a path of the checkout really leads, or undefined if nothing is there. Refuses one that leads out. */
export async function resolveInside(root: string, path: string): Promise<string | undefined> {
  const real = path.includes('\0') ? undefined : await ifPresent(realpath(resolve(root, path)));
  if (real === undefined || isInside(await realpath(root), real)) return real;
  throw badInput(`${path} leads out of the repository's files, to ${real}. Name a file inside the repository.`);
}

const isRealFolder = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;

/** Whether a folder under `root` is reached through no link. */
export const hasRealFolder = (root: string, path: string): boolean =>
  path === '.' || (hasRealFolder(root, dirname(path)) && isRealFolder(join(root, path)));

/** Makes a folder under `root`, in place of any link or file on the way. A job may have left a link to anywhere. */
export function makeRealFolder(root: string, path: string): void {
  if (path === '.') return;
  makeRealFolder(root, dirname(path));
  const folder = join(root, path);
  if (lstatSync(folder, { throwIfNoEntry: false })?.isDirectory() === false) rmSync(folder, { force: true });
  mkdirSync(folder, { recursive: true });
}

/** Writes a new file under `root`, through no link. */
export function writeRealFile(root: string, path: string, content: string | Buffer): void {
  makeRealFolder(root, dirname(path));
  rmSync(join(root, path), { recursive: true, force: true });
  writeFileSync(join(root, path), content, { flag: 'wx' });
}
