// What a worker does besides its runs' steps, once a second.
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../errors';
import { KeepAwake } from '../os/keep-awake';
import { capLog } from '../os/service-logs';
import { KnownRuns } from '../store/known-runs';
import type { Repository } from '../store/repository';
import { notedStalls, noteStall } from '../store/stalls';
import { ensureServer } from '../temporal/server/embedded';
import { runningServer, serverLog } from '../temporal/server/record';
import { BackOff } from './back-off';
import type { RunEnvironments } from './environments';
import { reasonToStop, workerLog } from './record';

const EVERY_MS = 1000;
const SERVER_POLL_MS = 250;

/** Returns the reason once the worker has nothing left to serve. */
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
    for (const file of [workerLog(repo), serverLog()]) capLog(file);
    // A run that waits out a usage limit has no job, but must not sleep through its end.
    awake.set(
      runs.open().some(({ run, state }) => state !== 'waiting' && state !== 'paused' && notedStalls(run).length === 0),
    );
    await environments.keepWithWatchdog();
  }
}

/** Starts the embedded server again whenever it is down while a run is open. */
export async function keepServerUp(repo: Repository, signal: AbortSignal): Promise<never> {
  const [runs, backOff] = [new KnownRuns(repo), new BackOff()];
  let problem: string | undefined;
  for (;;) {
    await sleep(SERVER_POLL_MS, undefined, { signal });
    const isUp = runningServer()?.state === 'ready';
    if ((isUp && problem === undefined) || reasonToStop(repo) || runs.open().length === 0) continue;
    if (!isUp && !backOff.isDue()) continue;
    problem = await ensureServer().then(() => undefined, messageOf);
    if (!isUp) backOff.tried();
    await Promise.allSettled(runs.open().map(({ run }) => noteStall(run, 'service', problem)));
  }
}
