// Work that is only in a node's workspace. It is saved as a commit. If that is impossible, the folder is kept.
import { existsSync } from 'node:fs';
import { mkdir, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { failed } from '../../src/errors';
import { commitTree, treeOf } from '../../src/git/commits';
import { withGitSignal } from '../../src/git/git';
import { commitMessageOf } from '../../src/policy/commit-message';
import { keptDir, type Run } from '../../src/store/runs';
import { safeKey } from '../../src/text/key';
import { readMarker } from '../../src/workspaces/marker';
import { findWorkspace, leasedWorkspaces } from '../../src/workspaces/pool';
import { snapshot } from '../../src/workspaces/snapshot';
import type { Workspace } from '../../src/workspaces/workspace';
import type { RunContext } from '../context';
import { withRetries } from '../retries';
import { bringBackSideWork, saveEditedCopies } from './save-work';

/** Moves a folder to where nothing reuses it, and only `clean --unlanded` removes it. */
export async function keepFolder(run: Run, folder: string, name: string): Promise<void> {
  await mkdir(keptDir(run), { recursive: true, mode: 0o700 });
  await rename(folder, join(keptDir(run), `${safeKey(name)}-${Date.now()}`));
}

const READ_LIMIT_MS = 30_000;

/** A person may be waiting, and may have stopped the node because one of the repository's filters hangs. */
async function inTime<T>(read: () => Promise<T>): Promise<T> {
  const limit = AbortSignal.timeout(READ_LIMIT_MS);
  return withGitSignal(limit, read).catch((error: unknown) => {
    throw limit.aborted ? failed(`Git did not read the workspace in ${READ_LIMIT_MS / 1000} s.`) : error;
  });
}

/** Returns whether all that the workspace holds is now in a commit. */
async function saveLeftover(context: RunContext, node: string, workspace: Workspace): Promise<boolean> {
  const { run, store, units, pools } = context;
  const unit = units.get(node);
  const marker = readMarker(workspace, node);
  // With no marker, no agent has worked here. A workspace that the user removed has nothing to save.
  if (marker?.kind !== 'work' || unit?.footprint.writes === 'nothing' || !existsSync(workspace.path)) return true;
  const { base, hostEpoch } = marker;
  const { tree, dirtySubmodules } = await inTime(async () => {
    await bringBackSideWork(context, node, workspace);
    await saveEditedCopies(context, node, workspace);
    return snapshot(pools.agents, workspace);
  });
  const saved = (await store.listWork()).find(({ key }) => key === safeKey(node))?.commit;
  if (saved !== undefined && tree === (await treeOf(run.refs, saved))) {
    // Saved again, since a push of it may have been interrupted.
    await store.saveWork(node, saved, hostEpoch);
  } else if (tree !== (await treeOf(run.refs, base))) {
    const message = unit ? commitMessageOf(unit.members) : 'Work on a node that a replan removed';
    const nodes = unit?.members.map(({ id }) => id) ?? [node];
    const commit = await commitTree(run.refs, { tree, parent: base, message, nodes }, 'ifQuick');
    await store.saveWork(node, commit, hostEpoch);
  }
  return dirtySubmodules.length === 0;
}

/** For a node that will go on in its workspace, which therefore stays where it is. */
export async function saveInPlace(context: RunContext, node: string): Promise<void> {
  const workspace = await findWorkspace(context.pools.agents, node);
  if (workspace) await saveLeftover(context, node, workspace);
}

/** Keeps the workspace if a person edited it after the tree that they approved, which has landed without the edits. */
export async function keepIfEdited({ run, pools }: RunContext, node: string, approvedTree: string): Promise<void> {
  const workspace = await findWorkspace(pools.agents, node);
  if (!workspace || !existsSync(workspace.path)) return;
  const { tree, dirtySubmodules } = await snapshot(pools.agents, workspace);
  if (tree !== approvedTree || dirtySubmodules.length > 0) await keepFolder(run, workspace.parentDir, node);
}

/** For nodes whose workspaces are about to be released or removed. */
export async function saveLeftovers(context: RunContext, matches: (node: string) => boolean): Promise<void> {
  for (const { holder, workspace } of await leasedWorkspaces(context.pools.agents)) {
    if (!matches(holder)) continue;
    const saved = await withRetries(() => saveLeftover(context, holder, workspace)).catch(() => false);
    if (!saved) await keepFolder(context.run, workspace.parentDir, holder);
  }
}
