// A workflow that is terminated runs no clean-up, so each host looks after the jobs and workspaces left on it.
import { existsSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { phaseWorkflowId } from '../policy/outline';
import { endedStatus } from '../policy/run/closing';
import { hasEnded, type Status } from '../policy/status';
import { readStatus } from '../store/records';
import type { Repository } from '../store/repository';
import { findRun, jobsDir, localStatus, recordedRunIds, type Run, statusFile } from '../store/runs';
import { fetchStatus } from '../store/sharing';
import { liveJobs } from '../jobs/job';
import { stopJobs } from '../../activities/steps/stop';
import { closeRun } from '../../activities/steps/close';
import { type Contexts, workspacesDir } from '../../activities/context';
import type { Operations } from '../../activities/operations';

const ROUND_MS = 1000;
const PATIENCE_MS = 5000;
/** After a reset, a node's workflow is ended and then started again, and the new one adopts its agent. */
const SUCCESSION_MS = 4000;

export interface Watch {
  repo: Repository;
  client: Client;
  contexts: Contexts;
  operations: Operations;
}

/** How a workflow closed, if the server confirms that it has. No answer is never taken for an end. */
export async function closedAs(client: Client, workflowId: string): Promise<string | undefined> {
  const described = client.withDeadline(Date.now() + PATIENCE_MS, () =>
    client.workflow.getHandle(workflowId).describe(),
  );
  const name = (await described.catch(() => undefined))?.status.name;
  return name && ['COMPLETED', 'FAILED', 'CANCELLED', 'TERMINATED', 'TIMED_OUT'].includes(name) ? name : undefined;
}

/** The last status of a run whose workflow closed without writing one. */
export const statusAfter = (closed: string, status: Status): Status =>
  endedStatus(
    status,
    closed === 'TERMINATED' || closed === 'CANCELLED' ? 'cancelled' : 'failed',
    `Its workflow ${closed === 'TERMINATED' ? 'was terminated' : `closed as ${closed.toLowerCase()}`} in Temporal.`,
    Date.now(),
  );

/** For a run that is over. After a reset, a phase of the earlier history is nobody's child, and would go on. */
export async function endStrayPhases(client: Client, { workflow_id, nodes }: Status): Promise<void> {
  const phases = new Set(nodes.flatMap(({ state, phase }) => (state === 'done' ? [] : (phase ?? []))));
  const end = (phase: number): Promise<unknown> =>
    client.workflow.getHandle(phaseWorkflowId(workflow_id, phase)).terminate('Its run has ended.');
  // Nearly always there is no such workflow.
  await client.withDeadline(Date.now() + PATIENCE_MS, () => Promise.allSettled([...phases].map(end)));
}

async function lookAfter({ client, contexts, operations }: Watch, run: Run): Promise<void> {
  const closed = await closedAs(client, run.record.workflowId);
  if (closed) {
    await endStrayPhases(client, await readStatus(run));
    await operations.stop((operation) => operation.run === run.id);
    // Another host may have written how it ended, and a guess must not replace that.
    if (run.record.remote !== undefined) await fetchStatus(run);
    const status = await readStatus(run);
    await closeRun(await contexts.open({ run: run.id, plan: status.plan }), statusAfter(closed, status));
    return;
  }
  const jobs = liveJobs(jobsDir(run)).filter(({ startedAt }) => Date.now() - startedAt > ROUND_MS);
  const stopIfClosed = async (owner: string): Promise<void> => {
    if (owner === run.record.workflowId || !(await closedAs(client, owner))) return;
    await sleep(SUCCESSION_MS, undefined, { ref: false });
    if (!(await closedAs(client, owner))) return;
    await operations.stop((operation) => operation.owner === owner);
    await stopJobs(run, (label) => label.owner === owner);
  };
  await Promise.all([...new Set(jobs.map(({ label }) => label.owner))].map(stopIfClosed));
}

export async function reapOrphans(watch: Watch, signal: AbortSignal): Promise<void> {
  // A status can be large, so it is read again only when its file has changed.
  const endedAt = new Map<string, number | undefined>();
  const needsCare = (run: Run): boolean => {
    if (existsSync(workspacesDir(run))) return true;
    const written = statSync(statusFile(run), { throwIfNoEntry: false })?.mtimeMs;
    if (endedAt.get(run.dir) !== written && hasEnded(localStatus(run) ?? { state: 'running' }))
      endedAt.set(run.dir, written);
    return endedAt.get(run.dir) !== written;
  };
  const visit = async (id: string): Promise<void> => {
    const run = findRun(watch.repo, id);
    if (run && needsCare(run)) await lookAfter(watch, run);
  };
  const round = async (): Promise<unknown> => Promise.allSettled(recordedRunIds(watch.repo).map(visit));
  while (!signal.aborted) {
    // Whatever fails is tried again in the next round, and a run that can't be read holds up no other.
    await round().catch(() => {});
    await sleep(ROUND_MS, undefined, { signal }).catch(() => {});
  }
}
