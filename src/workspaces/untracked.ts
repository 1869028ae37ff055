// The files in a workspace that its commit does not hold. The calls are synchronous because there may be a hundred
// thousand of them, and that is several times faster; `yieldAtTimes` keeps the worker responsive.
import { lstatSync, readdirSync } from 'node:fs';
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

const FOLDER = 'folder';
const CALLS_PER_YIELD = 1000;

const yieldAtTimes = (count: number): Promise<void> | undefined =>
  count % CALLS_PER_YIELD === 0 ? setImmediate() : undefined;

function stampOf(workspace: Workspace, path: RawPath): string | undefined {
  try {
    const file = lstatSync(onDisk(workspace, path));
    return file.isDirectory() ? FOLDER : `${file.mode} ${file.size} ${file.mtimeMs}`;
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return undefined;
    throw error;
  }
}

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
    return stamp === FOLDER;
  });
  return stamps;
}

export async function removeUntracked(pool: Pool, workspace: Workspace, parts: Part[], except: Stamps): Promise<void> {
  const kept = new Set<RawPath>(['.']);
  for (const [path] of except) {
    for (let name = path; !kept.has(name); name = posix.dirname(name)) kept.add(name);
  }
  await walk(pool, workspace, parts, async (path) => {
    if (!kept.has(path)) await remove(onDisk(workspace, path));
    return kept.has(path);
  });
}

async function isIntact(workspace: Workspace, products: Stamps): Promise<boolean> {
  for (const [index, [path, stamp]] of products.entries()) {
    await yieldAtTimes(index + 1);
    if (stampOf(workspace, path) !== stamp) return false;
  }
  return true;
}

/** The layers up to the last one whose products are all still as it left them. */
export async function intactLayers(workspace: Workspace, layers: Layer[]): Promise<Layer[]> {
  const last = layers.at(-1);
  return !last || (await isIntact(workspace, last.products)) ? layers : intactLayers(workspace, layers.slice(0, -1));
}

export const productsOf = (layers: Layer[] = []): Stamps => layers.at(-1)?.products ?? [];
