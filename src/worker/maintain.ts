// What a worker does besides its runs' steps, once a second.
import { setTimeout as sleep } from 'node:timers/promises';
import { liveJobs } from '../jobs/job';
import { KeepAwake } from '../os/keep-awake';
import { capLog } from '../os/service-logs';
import { type KnownRun, KnownRuns } from '../store/known-runs';
import type { Repository } from '../store/repository';
import { jobsDir } from '../store/runs';
import { notedStalls } from '../store/stalls';
import { serverLog } from '../temporal/server/record';
import type { RunEnvironments } from './environments';
import { hasLostCheckout, reasonToStop, workerLog } from './record';

const EVERY_MS = 1000;

/** A run that waits out a usage limit has no job, but must not sleep through its end. */
const isAtWork = ({ run, state }: KnownRun): boolean =>
  (state === 'running' && notedStalls(run).length === 0) || liveJobs(jobsDir(run)).length > 0;

/** Returns the reason once the worker must stop. */
export async function maintainWorker(
  repo: Repository,
  environments: RunEnvironments,
  signal: AbortSignal,
): Promise<string> {
  const [runs, awake] = [new KnownRuns(repo), new KeepAwake()];
  for (;;) {
    await sleep(EVERY_MS, undefined, { signal });
    const reason = reasonToStop(repo);
    if (reason) return reason;
    if (hasLostCheckout(repo)) return `the worktree ${repo.root} is gone`;
    for (const file of [workerLog(repo), serverLog()]) capLog(file);
    awake.set(runs.open().some(isAtWork));
    await environments.keepWithWatchdog();
  }
}
