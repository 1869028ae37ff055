// What a workspace holds now, as a tree in the user's repository.
import { lstatSync, type PathLike, readdirSync, type Stats } from 'node:fs';
import { lstat, readdir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { failed } from '../errors';
import { records } from '../git/git';
import { hasRealFolder, ifPresent } from '../os/files';
import { partGit, type PartGit, withFreshIndex } from './private-index';
import { lines, reallyChanged } from './tracked';
import { productsOf } from './untracked';
import {
  fromRaw,
  onDisk,
  type Part,
  type Pool,
  type RawPath,
  readRecord,
  requireReady,
  toRaw,
  type Workspace,
} from './workspace';

const GITLINK = '160000';
const LIST_NEW = ['ls-files', '-z', '-t', '--others', '--exclude-standard'];

/** What one `ls-files` says of a part. */
interface Listing {
  tracked: RawPath[];
  submodules: Set<RawPath>;
  /** Changed or deleted. */
  changed: Set<RawPath>;
  /** Not ignored. A repository is listed as its folder and a slash. */
  untracked: RawPath[];
}

async function list(run: PartGit, flags: string[] = []): Promise<Listing> {
  const listing: Listing = { tracked: [], submodules: new Set(), changed: new Set(), untracked: [] };
  for (const line of records(await run([...LIST_NEW, ...flags]))) {
    const path = line.slice(line.startsWith('?') ? 2 : line.indexOf('\t') + 1);
    if (line.startsWith('?')) listing.untracked.push(path);
    else if (line.startsWith('C')) listing.changed.add(path);
    else listing.tracked.push(path);
    if (line.startsWith(`H ${GITLINK}`)) listing.submodules.add(path);
  }
  return listing;
}

/** The new files among those listed. Those in a repository that the agent made count as plain files. */
async function newFiles(run: PartGit, { untracked }: Listing, isWork: (path: RawPath) => boolean): Promise<RawPath[]> {
  const paths = untracked.filter((path) => isWork(path.replace(/\/$/, '')));
  const placeholders = paths.filter((path) => path.endsWith('/')).map((folder) => `${folder}.execgraph-placeholder`);
  if (placeholders.length === 0) return paths;
  // Git looks inside a nested repository only if the index has an entry there.
  const blob = await run(['hash-object', '--stdin']);
  await run(['update-index', '-z', '--index-info'], lines(placeholders.map((path) => `100644 ${blob}\t${path}`)));
  const found = await newFiles(run, await list(run), isWork);
  await run(['update-index', '-z', '--force-remove', '--stdin'], lines(placeholders));
  return found;
}

/** On a disk that ignores case, a file that was renamed from `a` to `A` is still found under its old name. */
function oldSpellings(place: (path: RawPath) => PathLike, { tracked, untracked }: Listing): Set<RawPath> {
  if (untracked.length === 0) return new Set();
  const folded = (path: RawPath): string => fromRaw(path).toLowerCase();
  const added = new Set(untracked.map(folded));
  const isSpelledSo = (path: RawPath): boolean =>
    path === '.' ||
    (isSpelledSo(posix.dirname(path)) &&
      lstatSync(place(posix.dirname(path))).isDirectory() &&
      readdirSync(place(posix.dirname(path)), 'latin1').includes(posix.basename(path)));
  return new Set(tracked.filter((path) => added.has(folded(path)) && !isSpelledSo(path)));
}

/** Tracked files that have changed, and those that are gone. A submodule that is still there is left alone. */
function trackedChanges(
  place: (path: RawPath) => PathLike,
  listing: Listing,
): { touched: RawPath[]; gone: RawPath[]; hasNewFolder: boolean } {
  // Git's listing follows a link that has taken a folder's place.
  const folders = new Map<RawPath, boolean>([['.', true]]);
  const find = (path: RawPath): Stats | undefined =>
    isRealFolder(posix.dirname(path)) ? lstatSync(place(path), { throwIfNoEntry: false }) : undefined;
  function isRealFolder(path: RawPath): boolean {
    if (!folders.has(path)) folders.set(path, find(path)?.isDirectory() ?? false);
    return folders.get(path) === true;
  }

  const renamed = oldSpellings(place, listing);
  const changes = { touched: [] as RawPath[], gone: [] as RawPath[], hasNewFolder: false };
  for (const path of listing.tracked) {
    if (renamed.has(path) || !isRealFolder(posix.dirname(path))) changes.gone.push(path);
    else if (listing.changed.has(path)) {
      const file = find(path);
      if (file?.isDirectory() && listing.submodules.has(path)) continue;
      (file?.isFile() || file?.isSymbolicLink() ? changes.touched : changes.gone).push(path);
      if (file?.isDirectory()) changes.hasNewFolder = true;
    }
  }
  return changes;
}

function writeTree(pool: Pool, workspace: Workspace, part: Part, excluded: Set<RawPath>): Promise<string> {
  const prefix = toRaw(part.prefix);
  const isWork = (path: RawPath): boolean => !excluded.has(prefix + path);
  return withFreshIndex(pool, workspace, part, async (run) => {
    const listing = await list(run, ['--stage', '--cached', '--modified']);
    const { touched, gone, hasNewFolder } = trackedChanges((path) => onDisk(workspace, prefix + path), listing);
    if (gone.length > 0) await run(['update-index', '-z', '--force-remove', '--stdin'], lines(gone));
    // Git does not list a repository that has taken a tracked file's place until that file is out of the index.
    const added = await newFiles(run, hasNewFolder ? await list(run) : listing, isWork);
    const present = [...(await reallyChanged(run, workspace, part, touched)), ...added];
    if (present.length > 0)
      await run(['update-index', '-z', '--add', '--remove', '--replace', '--stdin'], lines(present));
    return run(['write-tree']);
  });
}

const isFolder = async (path: string): Promise<boolean> => (await ifPresent(lstat(path)))?.isDirectory() ?? false;

/**
 * The files as they are, whatever the agent committed, staged or did to `.git`; without ignored files, copied files
 * and what setup produced. Edits inside a submodule can't be part of the tree, so such submodules are named.
 */
export function snapshot(pool: Pool, workspace: Workspace): Promise<{ tree: string; dirtySubmodules: string[] }> {
  return pool.locks.files(workspace).run(async () => {
    const [ready, layers] = [requireReady(workspace), readRecord(workspace, 'layers')];
    const [project, ...submodules] = ready.parts;
    if (!project || !(await isFolder(workspace.path)))
      throw failed(`The workspace ${workspace.path} has been removed.`);
    const treeOf = (part: Part): Promise<string> =>
      partGit(pool, workspace, part)(['rev-parse', `${part.commit}^{tree}`]);
    // While setup is unfinished no agent has worked here, and its products are not known yet.
    if (ready.setup.kind === 'pending') return { tree: await treeOf(project), dirtySubmodules: [] };
    const excluded = new Set([
      ...pool.copy.map((path) => toRaw(posix.normalize(path))),
      ...ready.copied,
      ...productsOf(layers).map(([path]) => path),
    ]);
    const dirtySubmodules = [];
    for (const part of submodules) {
      const path = part.prefix.slice(0, -1);
      if (!hasRealFolder(workspace.path, path)) continue;
      if ((await writeTree(pool, workspace, part, excluded)) !== (await treeOf(part))) dirtySubmodules.push(path);
    }
    for (const path of ready.unfilled) {
      if (hasRealFolder(workspace.path, path) && (await readdir(join(workspace.path, path))).length > 0)
        dirtySubmodules.push(path);
    }
    return { tree: await writeTree(pool, workspace, project, excluded), dirtySubmodules };
  });
}
