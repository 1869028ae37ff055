// A workflow that is terminated runs no clean-up, so each worker stops the jobs and closes the runs left on its host.
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { closeRun } from '../../activities/steps/close';
import { liveJobs, stopJobs } from '../jobs/job';
import { endedStatus } from '../policy/run/closing';
import type { Status } from '../policy/status';
import { readStatus, storeOf } from '../store/records';
import { forcedMarker, jobsDir, type Run } from '../store/runs';
import { closedAs, terminateStrays } from '../temporal/closed-workflows';
import type { WorkerMemory } from './memory';

/** A job that has only just started is left for the next round. */
const YOUNG_MS = 1000;
/** After a reset, a node's workflow is terminated and then started again, and the new one adopts its agent. */
const RESTART_MS = 4000;

/** The last status of a run whose workflow closed without writing one. */
const statusAfter = (run: Run, closed: string, status: Status): Status =>
  endedStatus(
    status,
    closed === 'TERMINATED' || closed === 'CANCELLED' ? 'cancelled' : 'failed',
    existsSync(forcedMarker(run))
      ? 'It was cancelled by force.'
      : `Its workflow ${closed === 'TERMINATED' ? 'was terminated' : `closed as ${closed.toLowerCase()}`} in Temporal.`,
    Date.now(),
  );

export async function closeOrphanedRun(memory: WorkerMemory, run: Run, closed: string): Promise<void> {
  await terminateStrays(memory.client, await readStatus(run), memory.operations.ownersIn(run.id));
  await memory.operations.stop((operation) => operation.run === run.id);
  // Another host may have written how the run ended. Unlike `readStatus`, this throws if that can't be found out.
  await storeOf(run).fetchStatus();
  const status = await readStatus(run);
  await closeRun(await memory.openRun({ run: run.id, plan: status.plan }), statusAfter(run, closed, status));
}

/** The run is open, but a phase's or a node's workflow may have closed. */
export async function stopOrphanedJobs({ client, operations }: WorkerMemory, run: Run): Promise<void> {
  const jobs = liveJobs(jobsDir(run)).filter(({ startedAt }) => Date.now() - startedAt > YOUNG_MS);
  const stopIfClosed = async (owner: string): Promise<void> => {
    if (owner === run.record.workflowId || !(await closedAs(client, owner))) return;
    await sleep(RESTART_MS, undefined, { ref: false });
    if (!(await closedAs(client, owner))) return;
    await operations.stop((operation) => operation.owner === owner);
    await stopJobs(jobsDir(run), (label) => label.owner === owner);
  };
  await Promise.all([...new Set(jobs.map(({ label }) => label.owner))].map(stopIfClosed));
}
