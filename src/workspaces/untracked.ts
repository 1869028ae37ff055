// The files in a workspace that its commit does not hold. The calls are synchronous because there may be a hundred
// thousand of them, and that is several times faster; `yieldAtTimes` keeps the worker responsive.
import { lstatSync, readdirSync, type Stats } from 'node:fs';
import { posix } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { hasCode } from '../errors';
import { records } from '../git/git';
import { remove } from '../os/remove';
import { partGit } from './private-index';
import {
  type Layer,
  onDisk,
  type Part,
  type Pool,
  type RawPath,
  type Stamps,
  toRaw,
  type Workspace,
} from './workspace';

export const FOLDER = 'folder';
const CALLS_PER_YIELD = 1000;

export const yieldAtTimes = (count: number): Promise<void> | undefined =>
  count % CALLS_PER_YIELD === 0 ? setImmediate() : undefined;

export function statOf(workspace: Workspace, path: RawPath): Stats | undefined {
  try {
    return lstatSync(onDisk(workspace, path));
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR', 'ELOOP')) return undefined;
    throw error;
  }
}

function stampOf(workspace: Workspace, path: RawPath): string | undefined {
  const file = statOf(workspace, path);
  if (!file) return undefined;
  if (file.isDirectory()) return `${FOLDER} ${file.mode}`;
  // pnpm and uv link one file into many workspaces, and each new link moves its ctime.
  return `${file.mode} ${file.size} ${file.mtimeMs}${file.nlink > 1 ? '' : ` ${file.ctimeMs}`}`;
}

/** An earlier stamp may say less, as those of older releases do. */
export const matchesStamp = (now: string | undefined, earlier: string | undefined): boolean =>
  now !== undefined && earlier !== undefined && `${now} `.startsWith(`${earlier} `);

/** Without the ctime, which also moves when a file is only linked to or given the mode that it has. */
export const looseStamp = (stamp: string): string => stamp.split(' ').slice(0, 3).join(' ');

/** Visits untracked paths, ignored ones too, from the top down. `visit` says whether to look inside a folder. */
async function walk(
  pool: Pool,
  workspace: Workspace,
  parts: Part[],
  visit: (path: RawPath) => boolean | Promise<boolean>,
): Promise<void> {
  for (const part of parts) {
    const listed = records(await partGit(pool, workspace, part)(['ls-files', '-z', '--others', '--directory']));
    const stack = listed.map((path) => ({
      path: toRaw(part.prefix) + path.replace(/\/$/, ''),
      isFolder: path.endsWith('/'),
    }));
    for (let count = 1, next = stack.pop(); next; count++, next = stack.pop()) {
      await yieldAtTimes(count);
      if (!(await visit(next.path)) || !next.isFolder) continue;
      for (const entry of readdirSync(onDisk(workspace, next.path), { encoding: 'latin1', withFileTypes: true })) {
        stack.push({ path: `${next.path}/${entry.name}`, isFolder: entry.isDirectory() });
      }
    }
  }
}

export async function stampUntracked(pool: Pool, workspace: Workspace, parts: Part[]): Promise<Stamps> {
  const stamps: Stamps = [];
  await walk(pool, workspace, parts, (path) => {
    const stamp = stampOf(workspace, path);
    if (stamp !== undefined) stamps.push([path, stamp]);
    return stamp?.startsWith(FOLDER) ?? false;
  });
  return stamps;
}

/** The paths, and the folders that they are in. */
export function withFolders(paths: Iterable<RawPath>): Set<RawPath> {
  const all = new Set<RawPath>(['.']);
  for (const path of paths) {
    for (let name = path; !all.has(name); name = posix.dirname(name)) all.add(name);
  }
  return all;
}

export async function removeUntracked(pool: Pool, workspace: Workspace, parts: Part[], except: Stamps): Promise<void> {
  const kept = withFolders(except.map(([path]) => path));
  await walk(pool, workspace, parts, async (path) => {
    if (!kept.has(path)) await remove(onDisk(workspace, path));
    return kept.has(path);
  });
}

async function isIntact(workspace: Workspace, products: Stamps): Promise<boolean> {
  const stamps = new Map(products);
  let count = 0;
  // With the tracked folders around them: a product that is reached through a link is not in the workspace.
  for (const path of withFolders(stamps.keys())) {
    await yieldAtTimes(++count);
    if (!matchesStamp(stampOf(workspace, path), stamps.get(path) ?? FOLDER)) return false;
  }
  return true;
}

/** The layers up to the last one whose products are all still as it left them, and pass `fits`. */
export async function intactLayers(
  workspace: Workspace,
  layers: Layer[],
  fits: (layers: Layer[]) => boolean = () => true,
): Promise<Layer[]> {
  const last = layers.at(-1);
  if (!last || (fits(layers) && (await isIntact(workspace, last.products)))) return layers;
  return intactLayers(workspace, layers.slice(0, -1), fits);
}

export const productsOf = (layers: Layer[] = []): Stamps => layers.at(-1)?.products ?? [];
