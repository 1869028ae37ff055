// A node's workspace on this machine, as a command finds it. The worker may be using it at the same time.
import { loadPlan, type RunContext, runContext, RunMemory } from '../../activities/context';
import { withRetries } from '../../activities/retries';
import { workLease } from '../../activities/steps/leases';
import { treeOf } from '../git/commits';
import { withGitSignal } from '../git/git';
import type { Status } from '../policy/status';
import { storeOf } from '../store/records';
import type { Run } from '../store/runs';
import { hostQueue } from '../temporal/queues';
import { snapshot } from '../workspaces/snapshot';
import type { Workspace } from '../workspaces/workspace';

export const contextOf = async (run: Run, status: Status): Promise<RunContext> =>
  runContext(run, await loadPlan(run, status.plan), new RunMemory());

export async function workspaceOf(
  context: RunContext,
  node: string,
): Promise<{ workspace: Workspace; base: string } | undefined> {
  const found = await workLease(context, node).find();
  if (found?.kind !== 'work') return undefined;
  // A host that was lost keeps its workspace for a while after the node has moved on.
  const claim = await context.store.readClaim(node);
  return claim && claim.queue !== hostQueue(context.run.repo) ? undefined : found;
}

/** The files in the node's workspace now, as a tree. Nothing in the workspace changes, and nothing is saved. */
export async function workInProgress(
  run: Run,
  status: Status,
  node: string,
): Promise<{ base: string; tree: string } | undefined> {
  const context = await contextOf(run, status);
  if (context.units.get(node)?.footprint.writes === 'nothing') return undefined;
  // The agent may delete a file as git reads it.
  return withRetries(async () => {
    const found = await workspaceOf(context, node);
    if (!found) return undefined;
    const read = snapshot(context.pools.agents, found.workspace);
    await Promise.allSettled([read]);
    // The worker may have released the workspace meanwhile, or put other files in it.
    const isSame = (await workspaceOf(context, node))?.base === found.base;
    return isSame ? { base: found.base, tree: (await read).tree } : undefined;
  });
}

const READ_LIMIT_MS = 10_000;

/** Whether the node's workspace differs from the commit. False if that can't be told soon: it only decides a warning. */
export function hasEditsSince(run: Run, status: Status, node: string, commit: string): Promise<boolean> {
  return withGitSignal(AbortSignal.timeout(READ_LIMIT_MS), async () => {
    const now = await workInProgress(run, status, node);
    if (!now) return false;
    await storeOf(run).fetchCommits([commit]);
    return now.tree !== (await treeOf(run.refs, commit));
  }).catch(() => false);
}
