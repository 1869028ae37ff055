// Bringing a workspace to a commit, whatever was done in it before.
import { lstatSync } from 'node:fs';
import { lstat, mkdir, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { isUserError } from '../../src/errors';
import { ifPresent } from '../git/files';
import { records } from '../git/git';
import { inTurn } from '../git/turns';
import { bringCopies } from './copies';
import { indexesOf, indexOf, partGit, withFreshIndex } from './private-index';
import { remove, removeStubborn } from './remove';
import { writeRepository } from './repository';
import { findSubmodule } from './submodules';
import { intactLayers, productsOf, removeUntracked } from './untracked';
import { dropRecord, onDisk, type Part, type Pool, readRecord, toRaw, type Workspace, writeRecord } from './workspace';

async function ensureFolder(path: string): Promise<void> {
  if ((await ifPresent(lstat(path)))?.isDirectory()) return;
  await remove(path);
  await mkdir(path, { recursive: true });
}

/** Writes the tracked files of a part and of its submodules. Returns all those parts. */
async function writePart(pool: Pool, workspace: Workspace, part: Part): Promise<Part[]> {
  await ensureFolder(join(workspace.path, part.prefix.slice(0, -1)));
  const writing = withFreshIndex(pool, workspace, part, async (run, index) => {
    await run(['read-tree', '--reset', '-u', part.commit]);
    await rename(index, indexOf(workspace, part));
  });
  const listing = partGit(pool, workspace, part)(['ls-tree', '-r', '-d', '-z', part.commit]);
  // Git must have stopped writing before a failure is handled.
  await Promise.allSettled([writing, listing]);
  await writing;
  const parts = [part];
  for (const entry of records(await listing)) {
    const [, type, object = '', path = ''] = /^\d+ (\w+) (\w+)\t(.*)$/s.exec(entry) ?? [];
    const raw = toRaw(part.prefix) + path;
    if (type === 'commit') {
      const submodule = await findSubmodule(pool, part, Buffer.from(path, 'latin1').toString(), object);
      if (submodule) {
        parts.push(...(await writePart(pool, workspace, submodule)));
      } else {
        await remove(onDisk(workspace, raw));
        await mkdir(onDisk(workspace, raw));
      }
    } else {
      // Git never lists a `.git` inside a tracked folder as untracked.
      const nested = onDisk(workspace, `${raw}/.git`);
      if (lstatSync(nested, { throwIfNoEntry: false })) await remove(nested);
    }
  }
  await writeRepository(pool, workspace, part);
  return parts;
}

async function fill(pool: Pool, workspace: Workspace, commit: string): Promise<void> {
  await mkdir(indexesOf(workspace), { recursive: true });
  const parts = await writePart(pool, workspace, { prefix: '', gitDir: pool.refs.gitDir, commit });
  const recorded = (await readRecord(workspace, 'layers')) ?? [];
  const layers = await intactLayers(workspace, recorded);
  if (layers.length < recorded.length) await writeRecord(workspace, 'layers', layers);
  await removeUntracked(pool, workspace, parts, productsOf(layers));
  const copied = await bringCopies(pool, workspace);
  await writeRecord(workspace, 'ready', { commit, parts, copied, setup: { kind: 'due' } });
}

/**
 * Leaves the workspace with the commit (a full hash), its submodules, the `copy` files, what setup produced, and
 * nothing else. Repeated while a setup job may be running on that commit, it changes nothing: `setUp` adopts the job.
 */
export function checkOut(pool: Pool, workspace: Workspace, commit: string): Promise<void> {
  return inTurn(workspace.home, async () => {
    const ready = await readRecord(workspace, 'ready');
    if (ready?.commit === commit && ready.setup.kind === 'pending') return;
    await dropRecord(workspace, 'ready');
    try {
      await fill(pool, workspace, commit);
    } catch (error) {
      if (isUserError(error)) throw error;
      // Whatever is in the way, such as a read-only folder or a damaged index, is not there in an empty workspace.
      await dropRecord(workspace, 'layers');
      await removeStubborn(indexesOf(workspace));
      await removeStubborn(workspace.path);
      await fill(pool, workspace, commit);
    }
  });
}
