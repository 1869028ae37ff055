// The fingerprint of a setup step's inputs, which decides whether the step runs again.
import { createHash } from 'node:crypto';
import { readFile, realpath, stat } from 'node:fs/promises';
import { join, posix, relative } from 'node:path';
import picomatch from 'picomatch';
import { records } from '../git/git';
import type { Setup } from '../graph/model';
import { ifPresent } from '../os/files';
import { partGit } from './private-index';
import { fromRaw, onDisk, type Part, type Pool, type RawPath, toRaw, type Workspace } from './workspace';
import { existsSync, readdirSync } from 'node:fs';

/** The fingerprint of a step that has inputs, none of which is there. */
export const ABSENT = 'absent';

const LINK = '120000';
const SUBMODULE = '160000';

interface Tracked {
  path: string;
  raw: RawPath;
  mode: string;
  object: string;
}

const isFile = async (path: string): Promise<boolean> => (await ifPresent(stat(path)))?.isFile() ?? false;
const isAtOrBelow = (path: string, folder: string): boolean => path === folder || path.startsWith(`${folder}/`);

async function trackedFiles(pool: Pool, workspace: Workspace, parts: Part[]): Promise<Tracked[]> {
  const listings = parts.map(async (part) => {
    const prefix = toRaw(part.prefix);
    return records(await partGit(pool, workspace, part)(['ls-files', '-z', '--stage'])).map((entry) => {
      const [mode = '', object = ''] = entry.split(' ', 2);
      const raw = prefix + entry.slice(entry.indexOf('\t') + 1);
      return { path: fromRaw(raw), raw, mode, object };
    });
  });
  // A submodule counts by its files, which its own part lists.
  return (await Promise.all(listings)).flat().filter(({ mode }) => mode !== SUBMODULE);
}

/** Adds the tracked files that the links among `found` lead to, since a step reads through them. */
async function followLinks(workspace: Workspace, tracked: Tracked[], found: Set<Tracked>): Promise<void> {
  const root = await realpath(workspace.path);
  for (const { raw, mode } of found) {
    if (found.size === tracked.length) return;
    if (mode !== LINK) continue;
    // A link may dangle or form a loop. Then it leads to nothing.
    const real = await realpath(onDisk(workspace, raw)).catch(() => undefined);
    if (real === undefined) continue;
    const target = relative(root, real);
    for (const file of tracked) if (target === '' || isAtOrBelow(file.path, target)) found.add(file);
  }
}

/** The tracked files that decide what a step finds under these folders and globs. */
async function matching(workspace: Workspace, tracked: Tracked[], patterns: string[]): Promise<Tracked[]> {
  if (patterns.some((pattern) => pattern === '**' || pattern === '.')) return tracked;
  const globs = patterns.flatMap((pattern) => [pattern, posix.join(pattern, '**')]);
  const matches = picomatch(globs, { dot: true, flags: 's' });
  const found = new Set(
    tracked.filter(({ path }) => patterns.some((pattern) => isAtOrBelow(path, pattern)) || matches(path)),
  );
  if (found.size === 0) return [];
  await followLinks(workspace, tracked, found);
  // Attributes change the bytes that an object is checked out as.
  return tracked.filter((file) => found.has(file) || posix.basename(file.path) === '.gitattributes');
}

/**
 * Changes when the step's command, variables or inputs do. A file stands for its content, tracked or not. A folder or a glob
 * stands for the names, modes and objects of the tracked files that it matches. Those need not be read, because setup
 * runs on a commit that was just checked out.
 */
export async function fingerprint(pool: Pool, workspace: Workspace, parts: Part[], step: Setup): Promise<string> {
  const inputs = new Set(step.inputs.map((input) => posix.normalize(input).replace(/\/$/, '')));
  const hash = createHash('sha256').update(step.run);
  if (pool.env) hash.update(`\0${JSON.stringify(pool.env)}`);
  const patterns: string[] = [];
  for (const input of inputs) {
    const file = join(workspace.path, input);
    if (await isFile(file)) {
      // The workspaces of open runs have these fingerprints stored, so their form must stay.
      const content = await readFile(file);
      hash.update(`\0${input}\0${content.length}\0`).update(content);
    } else {
      patterns.push(input);
    }
  }
  if (patterns.length === 0) return hash.digest('hex');

  const matched = await matching(workspace, await trackedFiles(pool, workspace, parts), patterns);
  // An untracked folder is a `copy` or an earlier step's product.
  const hasFiles = (path: string): boolean => existsSync(`${path}/`) && readdirSync(path).length > 0;
  const isThere = matched.length > 0 || patterns.some((pattern) => hasFiles(join(workspace.path, pattern)));
  if (!isThere && patterns.length === inputs.size) return ABSENT;
  return hash.update(matched.map(({ raw, mode, object }) => `\0${raw}\0${mode} ${object}`).join('')).digest('hex');
}
