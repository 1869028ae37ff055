// The workspaces that steps lease: preparing one for a commit, finding it again after a crash, and releasing it.
import { stopJobs } from '../../src/jobs/job';
import type { CheckFailure } from '../../src/policy/work/work';
import { jobsDir } from '../../src/store/runs';
import { checkOut } from '../../src/workspaces/check-out';
import { readMarker, removeMarker } from '../../src/workspaces/marker';
import { acquireWorkspace, findWorkspace, releaseWorkspace } from '../../src/workspaces/pool';
import { setUp } from '../../src/workspaces/setup';
import { type Pool, readRecord, type Workspace } from '../../src/workspaces/workspace';
import type { RunContext } from '../context';
import type { Operation } from '../operations';
import { failureOf, MAX_INTERRUPTIONS, runCommand, succeeded, wasInterrupted } from './run-command';

/** Names one holder's workspace in a pool, whether or not it has been acquired yet. */
export interface WorkspaceLease {
  pool: Pool;
  holder: string;
  /** The node that its jobs belong to. Null for the run itself. */
  node: string | null;
}

export interface Prepared {
  workspace: Workspace;
  /** Of the setup. */
  failure?: CheckFailure;
}

export const workLease = ({ pools }: RunContext, node: string): WorkspaceLease => ({
  pool: pools.agents,
  holder: node,
  node,
});

export const checksLease = ({ pools }: RunContext, node: string | null): WorkspaceLease => ({
  pool: pools.checks,
  holder: node ?? 'run',
  node,
});

/** One operation at a time uses a lease. One that is stopped while it waits gives up at once. */
export const withLease = <T>(
  { pool, holder }: WorkspaceLease,
  use: () => Promise<T>,
  signal?: AbortSignal,
): Promise<T> => pool.locks.using(holder).run(use, signal);

/** The workspace, if it is still the checkout that was made for this key. */
export async function findCheckout({ pool, holder }: WorkspaceLease, key: string): Promise<Workspace | undefined> {
  const workspace = await findWorkspace(pool, holder);
  const marker = workspace && readMarker(workspace, holder);
  return marker?.kind !== 'work' && marker?.key === key ? workspace : undefined;
}

async function runSetup(
  operation: Operation,
  { pool, node }: WorkspaceLease,
  workspace: Workspace,
): Promise<CheckFailure | undefined> {
  for (let interruptions = 0; ; interruptions++) {
    const failed = await setUp(pool, workspace, async (command, key) => {
      const dir = operation.jobDir(key);
      const label = { node, kind: 'setup', title: command.run } as const;
      const end = await runCommand(operation, { dir, command, cwd: workspace.path, label });
      if (succeeded(end)) return undefined;
      return { end, failure: failureOf(operation, { name: command.run, of: 'setup' }, dir, end) };
    });
    if (!failed || !wasInterrupted(failed.end) || interruptions === MAX_INTERRUPTIONS) return failed?.failure;
  }
}

/** Checks out the commit and runs the setup. Whatever the workspace held before is lost. */
export async function prepareWorkspace(operation: Operation, lease: WorkspaceLease, commit: string): Promise<Prepared> {
  const workspace = await acquireWorkspace(lease.pool, lease.holder);
  await removeMarker(workspace);
  // A setup that an earlier worker started may still be writing here.
  if (readRecord(workspace, 'ready')?.setup.kind === 'pending') await runSetup(operation, lease, workspace);
  await checkOut(lease.pool, workspace, commit);
  return { workspace, failure: await runSetup(operation, lease, workspace) };
}

/** A check can outlive the operation that started it, if it was cancelled while no worker was up. */
export const stopChecks = ({ run }: RunContext, lease: WorkspaceLease): Promise<void> =>
  stopJobs(jobsDir(run), ({ node, kind }) => node === lease.node && kind === 'check');

/** The pool may give the workspace to another node next, so no check may still be running in it. */
export async function releaseChecksWorkspace(context: RunContext, lease: WorkspaceLease): Promise<void> {
  await stopChecks(context, lease);
  await releaseWorkspace(lease.pool, lease.holder);
}

export async function releaseWorkspaces(context: RunContext, node: string): Promise<void> {
  const [checks, work] = [checksLease(context, node), workLease(context, node)];
  // Not awaited: a warm-up may still be running a setup there. If this fails, closing the run removes the workspace.
  withLease(checks, () => releaseChecksWorkspace(context, checks)).catch(() => {});
  await withLease(work, () => releaseWorkspace(work.pool, node));
}
