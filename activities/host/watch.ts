// A workflow that is terminated runs no clean-up, so each host looks after the jobs and workspaces left on it.
import { existsSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { endedStatus } from '../../src/policy/run/closing';
import { hasEnded, type Status } from '../../src/policy/status';
import { readStatus } from '../../src/services/records';
import type { Repository } from '../../src/services/repository';
import { jobsDir, localRuns, localStatus, type Run, statusFile } from '../../src/services/runs';
import { fetchStatus } from '../../src/services/sharing';
import { liveJobs } from '../jobs/job';
import { stopJobs } from '../steps/stop';
import { closeRun } from './closing';
import { type Contexts, workspacesDir } from './context';
import type { Errands } from './errands';

const ROUND_MS = 1000;
const PATIENCE_MS = 5000;

export interface Watch {
  repo: Repository;
  client: Client;
  contexts: Contexts;
  errands: Errands;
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

async function lookAfter({ client, contexts, errands }: Watch, run: Run): Promise<void> {
  const closed = await closedAs(client, run.record.workflowId);
  if (closed) {
    await errands.stop((errand) => errand.run === run.id);
    // Another host may have written how it ended, and a guess must not replace that.
    if (run.record.remote !== undefined) await fetchStatus(run);
    const status = await readStatus(run);
    await closeRun(await contexts.open({ run: run.id, plan: status.plan }), statusAfter(closed, status));
    return;
  }
  const jobs = liveJobs(jobsDir(run)).filter(({ startedAt }) => Date.now() - startedAt > ROUND_MS);
  for (const owner of new Set(jobs.map(({ label }) => label.owner))) {
    if (owner === run.record.workflowId || !(await closedAs(client, owner))) continue;
    await errands.stop((errand) => errand.owner === owner);
    await stopJobs(run, (label) => label.owner === owner);
  }
}

export async function keepWatch(watch: Watch, signal: AbortSignal): Promise<void> {
  // A status can be large, so it is read again only when its file has changed.
  const endedAt = new Map<string, number | undefined>();
  const needsCare = (run: Run): boolean => {
    if (existsSync(workspacesDir(run))) return true;
    const written = statSync(statusFile(run), { throwIfNoEntry: false })?.mtimeMs;
    if (endedAt.get(run.dir) !== written && hasEnded(localStatus(run) ?? { state: 'running' }))
      endedAt.set(run.dir, written);
    return endedAt.get(run.dir) !== written;
  };
  while (!signal.aborted) {
    // Whatever fails is tried again in the next round.
    const runs = await Promise.resolve()
      .then(() => localRuns(watch.repo).filter(needsCare))
      .catch(() => []);
    await Promise.allSettled(runs.map((run) => lookAfter(watch, run)));
    await sleep(ROUND_MS, undefined, { signal }).catch(() => {});
  }
}
