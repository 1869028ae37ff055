// Bringing a workspace to a commit, whatever was done in it before.
import { chmod, lstat, mkdir, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { isAbort, isUserError } from '../errors';
import { isRemoteError, isTimeout, records } from '../git/git';
import { ifPresent } from '../os/files';
import { remove, removeTree } from '../os/remove';
import { withCloneSettings } from './clone-settings';
import { bringCopies } from './copies';
import { digestsOfAgentFiles } from './edited-copies';
import { type Disk, probeDisk } from './disk';
import { indexesOf, indexOf, partGit, withFreshIndex } from './private-index';
import { writeRepository } from './repository';
import { sourceOf } from './source';
import { findSubmodule } from './submodules';
import { type Contents, fitsWith, recordWritten, sweep } from './sweep';
import { FOLDER, intactLayers, productsOf } from './untracked';
import { dropRecord, fromRaw, type Part, type Pool, readRecord, toRaw, type Workspace, writeRecord } from './workspace';

const ENTRY = /^(\d+) (\w+) (\w+)\t(.*)$/s;

async function ensureFolder(path: string): Promise<void> {
  if ((await ifPresent(lstat(path)))?.isDirectory()) return;
  await remove(path);
  await mkdir(path, { recursive: true });
}

/** Lists the commit and its submodules, each before those inside it. */
async function listContents(pool: Pool, workspace: Workspace, commit: string, disk: Disk): Promise<Contents> {
  const contents: Contents = {
    parts: [],
    unfilled: [],
    entries: new Map([['.', FOLDER]]),
    folderMode: disk.folderMode,
  };

  async function listPart(part: Part): Promise<void> {
    const [source, listing] = await Promise.all([
      sourceOf(pool, workspace, part),
      // At the top, since a submodule's folder may not be there yet.
      partGit(pool, workspace, { ...part, prefix: '' })(['ls-tree', '-r', '-t', '-z', part.commit]),
    ]);
    contents.parts.push(await withCloneSettings(pool, workspace, part, source, disk));
    const prefix = toRaw(part.prefix);
    for (const line of records(listing)) {
      const [, mode, type, object = '', path = ''] = ENTRY.exec(line) ?? [];
      // A submodule has attributes of its own, so the same blob may be written differently in another part.
      contents.entries.set(prefix + path, type === 'blob' ? `${mode} ${object} ${prefix.length}` : FOLDER);
      // A path with `.` or `..` could lead out of the workspace. `read-tree` refuses it later.
      if (type !== 'commit' || /(^|\/)\.\.?(\/|$)/.test(path)) continue;
      const submodule = await findSubmodule(pool, { parent: part, path: fromRaw(path), commit: object });
      if (submodule) await listPart(submodule);
      else contents.unfilled.push(part.prefix + fromRaw(path));
    }
  }

  await listPart({ prefix: '', gitDir: pool.refs.gitDir, commit });
  return contents;
}

async function writePart(pool: Pool, workspace: Workspace, part: Part): Promise<void> {
  await ensureFolder(join(workspace.path, part.prefix.slice(0, -1)));
  await withFreshIndex(pool, workspace, part, async (run, index) => {
    await run(['read-tree', '--reset', '-u', part.commit]);
    await rename(index, indexOf(workspace, part));
  });
}

async function fill(pool: Pool, workspace: Workspace, commit: string): Promise<void> {
  await mkdir(indexesOf(workspace), { recursive: true });
  const disk = probeDisk(workspace);
  await ensureFolder(workspace.path);
  // Git must be able to enter it. The folder around it is what keeps other users out.
  if ((await lstat(workspace.path)).mode !== disk.folderMode) await chmod(workspace.path, disk.folderMode);
  const contents = await listContents(pool, workspace, commit, disk);
  const { parts, unfilled } = contents;

  const recorded = readRecord(workspace, 'layers') ?? [];
  const layers = await intactLayers(workspace, recorded, (kept) => fitsWith(contents, kept));
  if (layers.length < recorded.length) await writeRecord(workspace, 'layers', layers);
  await sweep(workspace, contents, productsOf(layers));
  for (const part of parts) await writePart(pool, workspace, part);
  await recordWritten(workspace, contents);
  for (const part of parts) await writeRepository(pool, workspace, part, disk);
  const copied = await bringCopies(pool, workspace);
  const agentFiles = digestsOfAgentFiles(workspace, copied);
  await writeRecord(workspace, 'ready', { commit, parts, unfilled, copied, agentFiles, setup: { kind: 'due' } });
}

/**
 * Leaves the workspace with the commit (a full hash), its submodules, the copied files, what setup produced, and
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
      if (isUserError(error) || isRemoteError(error) || isTimeout(error) || isAbort(error)) throw error;
      // Something is in the way, such as a read-only folder or a damaged index, so start from an empty workspace.
      await dropRecord(workspace, 'layers');
      await dropRecord(workspace, 'written');
      await removeTree(indexesOf(workspace));
      await removeTree(workspace.path);
      await fill(pool, workspace, commit);
    }
  });
}
