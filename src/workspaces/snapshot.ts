// What a workspace holds now, as a tree in the user's repository.
import { lstat, readdir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { failed } from '../errors';
import { records } from '../git/git';
import { ifPresent } from '../os/files';
import { partGit, type PartGit, withFreshIndex } from './private-index';
import { productsOf } from './untracked';
import { type Part, type Pool, type RawPath, readRecord, requireReady, toRaw, type Workspace } from './workspace';

const GITLINK = '160000';
const NO_FILE = '000000';

const lines = (paths: RawPath[]): string => paths.map((path) => `${path}\0`).join('');

/** New files that are not ignored. Those in a repository that the agent made count as plain files. */
async function newFiles(run: PartGit, isWork: (path: RawPath) => boolean): Promise<RawPath[]> {
  const listed = records(await run(['ls-files', '-z', '--others', '--exclude-standard']));
  const paths = listed.filter((path) => isWork(path.replace(/\/$/, '')));
  const placeholders = paths.filter((path) => path.endsWith('/')).map((folder) => `${folder}.execgraph-placeholder`);
  if (placeholders.length === 0) return paths;
  // Git looks inside a nested repository only if the index has an entry there.
  const blob = await run(['hash-object', '--stdin']);
  await run(['update-index', '-z', '--index-info'], lines(placeholders.map((path) => `100644 ${blob}\t${path}`)));
  const found = await newFiles(run, isWork);
  await run(['update-index', '-z', '--force-remove', '--stdin'], lines(placeholders));
  return found;
}

/** Tracked files that may have changed, and those that are gone. A submodule that is still there is left alone. */
async function trackedChanges(run: PartGit): Promise<{ touched: RawPath[]; gone: RawPath[] }> {
  const output = await run(['diff-files', '-z', '--raw', '--no-renames', '--ignore-submodules=dirty']);
  const touched: RawPath[] = [];
  const gone: RawPath[] = [];
  for (const [, before, after, path = ''] of output.matchAll(/:(\d+) (\d+) [^\0]*\0([^\0]+)\0/g)) {
    if (before === GITLINK && after === GITLINK) continue;
    (after === NO_FILE || after === GITLINK ? gone : touched).push(path);
  }
  return { touched, gone };
}

function writeTree(pool: Pool, workspace: Workspace, part: Part, excluded: Set<RawPath>): Promise<string> {
  const prefix = toRaw(part.prefix);
  const isWork = (path: RawPath): boolean => !excluded.has(prefix + path);
  return withFreshIndex(pool, workspace, part, async (run) => {
    const [{ touched, gone }, listed] = await Promise.all([
      trackedChanges(partGit(pool, workspace, part)),
      newFiles(run, isWork),
    ]);
    if (gone.length > 0) await run(['update-index', '-z', '--force-remove', '--stdin'], lines(gone));
    // Git does not list a repository that has taken a tracked file's place until that file is out of the index.
    const added = gone.length > 0 ? await newFiles(run, isWork) : listed;
    const present = [...touched, ...added];
    if (present.length > 0)
      await run(['update-index', '-z', '--add', '--remove', '--replace', '--stdin'], lines(present));
    return run(['write-tree']);
  });
}

const isFolder = async (path: string): Promise<boolean> => (await ifPresent(lstat(path)))?.isDirectory() ?? false;

/**
 * The files as they are, whatever the agent committed, staged or did to `.git`; without ignored files, `copy` files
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
      if (!(await isFolder(join(workspace.path, path)))) continue;
      if ((await writeTree(pool, workspace, part, excluded)) !== (await treeOf(part))) dirtySubmodules.push(path);
    }
    for (const path of ready.unfilled) {
      if ((await ifPresent(readdir(join(workspace.path, path))))?.length) dirtySubmodules.push(path);
    }
    return { tree: await writeTree(pool, workspace, project, excluded), dirtySubmodules };
  });
}
