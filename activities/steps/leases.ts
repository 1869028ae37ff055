// The workspaces that steps lease: preparing one for a commit, finding it again after a crash, and releasing it.
import type { JobEnd } from '../../src/policy/jobs';
import type { CheckFailure } from '../../src/policy/work/work';
import { workspacesDir } from '../../src/store/runs';
import { checkOut } from '../../src/workspaces/check-out';
import { type Marker, readMarker, removeMarker, writeMarker } from '../../src/workspaces/marker';
import { acquireWorkspace, discardWorkspace, findWorkspace, releaseWorkspace } from '../../src/workspaces/pool';
import { sharedInstall } from '../../src/workspaces/python';
import { setUp } from '../../src/workspaces/setup';
import { type Pool, readRecord, type Workspace } from '../../src/workspaces/workspace';
import { jobPlaceIn, type RunContext, stopJobsOf } from '../context';
import type { Operation } from '../operations';
import { commandName, failureOf, MAX_INTERRUPTIONS, runCommand, succeeded, wasInterrupted } from './run-command';

export interface Prepared {
  workspace: Workspace;
  /** Of the setup. */
  failure?: CheckFailure;
}

/** File times come from a coarser clock than a job's. */
const CLOCK_TICK_MS = 20;

/** Every workspace would import the code of whichever was set up last. */
async function sharedInstallFailure(
  context: RunContext,
  workspace: Workspace,
  command: string,
  { startedAt }: JobEnd,
): Promise<CheckFailure | undefined> {
  const { env } = await jobPlaceIn(context, workspace.path);
  const shared = sharedInstall(env, workspacesDir(context.run), startedAt - CLOCK_TICK_MS);
  if (shared === undefined) return undefined;
  return {
    name: commandName(command),
    of: 'setup',
    how: `installed the workspace into ${shared}, which all workspaces share`,
    output: 'Make a virtualenv in the setup (`python3 -m venv .venv`), and install and check with that one.',
  };
}

/** One holder's workspace in a pool, whether or not it has been acquired yet. */
export class WorkspaceLease {
  constructor(
    readonly pool: Pool,
    readonly holder: string,
    /** The node that its jobs belong to. Null for the run itself. */
    readonly node: string | null,
  ) {}

  /** One operation at a time uses a lease. One that is stopped while it waits gives up at once. */
  use<T>(task: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    return this.pool.locks.using(this.holder).run(task, signal);
  }

  /** The workspace, if it holds a complete checkout, with what its marker says of that. */
  async find(): Promise<(Marker & { workspace: Workspace }) | undefined> {
    const workspace = await findWorkspace(this.pool, this.holder);
    const marker = workspace && readMarker(workspace, this.holder);
    return marker && { ...marker, workspace };
  }

  /** Checks out the commit and runs the setup. Whatever the workspace held before is lost, and so is its marker. */
  async prepare(operation: Operation, commit: string): Promise<Prepared> {
    const workspace = await acquireWorkspace(this.pool, this.holder);
    await removeMarker(workspace);
    // A setup that an earlier worker started may still be writing here.
    if (readRecord(workspace, 'ready')?.setup.kind === 'pending') await this.runSetup(operation, workspace);
    await (this.pool.fill ?? checkOut)(this.pool, workspace, commit);
    return { workspace, failure: await this.runSetup(operation, workspace) };
  }

  mark(workspace: Workspace, marker: Marker): Promise<void> {
    return writeMarker(workspace, this.holder, marker);
  }

  release(): Promise<void> {
    return releaseWorkspace(this.pool, this.holder);
  }

  discard(): Promise<void> {
    return discardWorkspace(this.pool, this.holder);
  }

  private async runSetup(operation: Operation, workspace: Workspace): Promise<CheckFailure | undefined> {
    for (let interruptions = 0; ; interruptions++) {
      const failed = await setUp(this.pool, workspace, async (command, key) => {
        const dir = operation.jobDir(key);
        const label = { node: this.node, kind: 'setup', title: command.run } as const;
        const { end } = await runCommand(operation, { dir, command, cwd: workspace.path, label });
        const failure = succeeded(end)
          ? await sharedInstallFailure(operation, workspace, command.run, end)
          : failureOf(operation, { name: command.run, of: 'setup' }, { dir, cwd: workspace.path }, end);
        return failure && { end, failure };
      });
      if (!failed || !wasInterrupted(failed.end) || interruptions === MAX_INTERRUPTIONS) return failed?.failure;
    }
  }
}

export const workLease = ({ pools }: RunContext, node: string): WorkspaceLease =>
  new WorkspaceLease(pools.agents, node, node);

export const checksLease = ({ pools }: RunContext, node: string | null): WorkspaceLease =>
  new WorkspaceLease(pools.checks, node ?? 'run', node);

/** A workspace that nothing has used. Whoever leases it must discard it. */
export const freshLease = ({ pools }: RunContext, key: string, node: string | null): WorkspaceLease =>
  new WorkspaceLease(pools.fresh, key, node);

/** A check can outlive the operation that started it, if it was cancelled while no worker was up. */
export const stopChecks = (context: RunContext, { node }: WorkspaceLease): Promise<void> =>
  stopJobsOf(context, (label) => label.node === node && label.kind === 'check');

/** The pool may give the workspace to another node next, so no check may still be running in it. */
export async function releaseChecksWorkspace(context: RunContext, lease: WorkspaceLease): Promise<void> {
  await stopChecks(context, lease);
  await lease.release();
}

export async function releaseWorkspaces(context: RunContext, node: string): Promise<void> {
  const [checks, work] = [checksLease(context, node), workLease(context, node)];
  // Not awaited: a warm-up may still be running a setup there. If this fails, closing the run removes the workspace.
  checks.use(() => releaseChecksWorkspace(context, checks)).catch(() => {});
  await work.use(() => work.release());
}
