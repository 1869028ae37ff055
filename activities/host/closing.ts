// The end of a run on this host: its jobs are stopped, then its work is saved, and only then is anything removed.
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import type { Unit } from '../../src/graph/model';
import { closingStatus } from '../../src/policy/run/closing';
import type { Status } from '../../src/policy/status';
import { commitTree } from '../git/commits';
import { listWork, saveWork } from '../git/refs';
import { inTurn } from '../git/turns';
import { noteOn } from '../steps/desk';
import { findTip } from '../steps/landing';
import { pointOf, save, type WorkNote } from '../steps/save';
import { stopJobs } from '../steps/stop';
import { leases, removeAll, snapshot, type Workspace } from '../workspaces';
import { poolOf, type RunContext, workspacesDir } from './context';
import { writeSnapshot } from './snapshots';

async function saveLeftover(
  context: RunContext,
  node: string,
  unit: Unit | undefined,
  workspace: Workspace,
): Promise<void> {
  const note = noteOn<WorkNote>(workspace, node);
  // With no note, nothing was ever worked on here. A workspace that the user removed has nothing to save.
  if (!note || unit?.footprint.writes === 'nothing' || !existsSync(workspace.path)) return;
  const empty = await pointOf(context, { base: note.base, commit: note.base, conflicts: [] });
  if (unit) return void (await save(context, unit, workspace, empty));
  const { tree } = await snapshot(poolOf(context, 'agents'), workspace);
  if (tree === empty.tree) return;
  const message = 'Work on a node that a replan removed';
  await saveWork(
    context.run.refs,
    node,
    await commitTree(context.run.refs, { tree, parent: note.base, message, nodes: [node] }),
  );
}

/** Saves what this node's workspace holds, or every unfinished node's. */
export async function saveLeftovers(context: RunContext, wanted: (node: string) => boolean): Promise<void> {
  for (const { holder, workspace } of await leases(poolOf(context, 'agents'))) {
    if (wanted(holder)) await saveLeftover(context, holder, context.units.get(holder), workspace);
  }
}

/** `last` has ended. Returns it as it was written. */
export function closeRun(context: RunContext, last: Status): Promise<Status> {
  const { run } = context;
  return inTurn(`close ${run.dir}`, async () => {
    await stopJobs(run, ({ kind }) => kind !== 'notify');
    const found = await findTip(context, last.tip);
    const done = new Set([
      ...last.nodes.filter(({ state }) => state === 'done').map(({ id }) => id),
      ...found.landed.flatMap(({ nodes }) => nodes),
    ]);
    await saveLeftovers(context, (node) => !done.has(node));
    const [work] = await Promise.all([
      listWork(run.refs),
      ...(['agents', 'reviews', 'checks'] as const).map((pool) => removeAll(poolOf(context, pool))),
    ]);
    await rm(workspacesDir(run), { recursive: true, force: true });
    const status = closingStatus(last, { ...found, work });
    await writeSnapshot(context, status);
    return status;
  });
}
