// What an unfinished node's workspace still holds. It becomes a commit; if it can't, the workspace itself is kept.
import { existsSync } from 'node:fs';
import { mkdir, readdir, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { commitMessageOf } from '../../src/policy/commit-message';
import type { Run } from '../../src/store/runs';
import { keyOf } from '../../src/text/key';
import { commitTree, treeOf } from '../../src/git/commits';
import { ifPresent } from '../../src/os/files';
import { listWork, saveWork } from '../../src/git/refs';
import { noteOn } from './prepare-workspace';
import type { WorkNote } from './save-work';
import { leased, leases, snapshot, type Workspace } from '../../src/workspaces';
import { poolOf, type RunContext } from '../context';
import { withRetries } from '../operations';

export const keptDir = (run: Run): string => join(run.dir, 'kept');

export const keptFolders = async (run: Run): Promise<string[]> =>
  ((await ifPresent(readdir(keptDir(run)))) ?? []).sort().map((name) => join(keptDir(run), name));

/** Moves a folder to where nothing reuses it, and only `clean --unlanded` removes it. */
export async function keepFolder(run: Run, folder: string, name: string): Promise<void> {
  await mkdir(keptDir(run), { recursive: true, mode: 0o700 });
  await rename(folder, join(keptDir(run), `${keyOf(name)}-${Date.now()}`));
}

/** Returns whether all that the workspace holds is now in a commit. */
async function saveLeftover(context: RunContext, node: string, workspace: Workspace): Promise<boolean> {
  const { refs } = context.run;
  const unit = context.units.get(node);
  const note = noteOn<WorkNote>(workspace, node);
  // With no note, nothing was ever worked on here. A workspace that the user removed has nothing to save.
  if (!note || unit?.footprint.writes === 'nothing' || !existsSync(workspace.path)) return true;
  const { tree, dirtySubmodules } = await snapshot(poolOf(context, 'agents'), workspace);
  const saved = (await listWork(refs)).find(({ key }) => key === keyOf(node))?.commit;
  if (saved !== undefined && tree === (await treeOf(refs, saved))) {
    // Its push may have been cut short.
    if (refs.remote !== undefined) await saveWork(refs, node, saved, note.hostEpoch);
  } else if (tree !== (await treeOf(refs, note.base))) {
    const message = unit ? commitMessageOf(unit.members) : 'Work on a node that a replan removed';
    const nodes = unit?.members.map(({ id }) => id) ?? [node];
    await saveWork(refs, node, await commitTree(refs, { tree, parent: note.base, message, nodes }), note.hostEpoch);
  }
  return dirtySubmodules.length === 0;
}

/** For a node that will go on in its workspace, which therefore stays where it is. */
export async function saveInPlace(context: RunContext, node: string): Promise<void> {
  const workspace = await leased(poolOf(context, 'agents'), node);
  if (workspace) await saveLeftover(context, node, workspace);
}

/** Edits made by hand to work that then landed without them. */
export async function keepIfEdited(context: RunContext, node: string, landed: string): Promise<void> {
  const pool = poolOf(context, 'agents');
  const workspace = await leased(pool, node);
  if (!workspace || !existsSync(workspace.path)) return;
  const { tree, dirtySubmodules } = await snapshot(pool, workspace);
  if (tree !== landed || dirtySubmodules.length > 0) await keepFolder(context.run, workspace.home, node);
}

/** Saves what this node's workspace holds, or every unfinished node's. */
export async function saveLeftovers(context: RunContext, wanted: (node: string) => boolean): Promise<void> {
  for (const { holder, workspace } of await leases(poolOf(context, 'agents'))) {
    if (!wanted(holder)) continue;
    const saved = await withRetries(() => saveLeftover(context, holder, workspace)).catch(() => false);
    if (!saved) await keepFolder(context.run, workspace.home, holder);
  }
}
