import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../errors';
import { unique } from '../graph/collections';
import { diskIsFull } from '../os/disk';
import { hasEnded } from '../policy/status';
import { readStatus } from '../store/records';
import type { Run } from '../store/runs';
import { keepFollowing } from './pull/follow';
import { serviceIsDown } from './services';
import { stallsOf } from './stalls';
import { revive } from './steer';

const REVIVE_MS = 5000;
const POLL_MS = 250;

/** Restarts any service that dies, until `signal` aborts. `onProblem` gets why the run is stuck, if it is. */
export async function keepAlive(run: Run, onProblem: (problem?: string) => void, signal: AbortSignal): Promise<void> {
  let problem: string | undefined;
  for (;;) {
    // A service that would not start is not tried again at once.
    for (let waited = 0; waited < REVIVE_MS; waited += POLL_MS) {
      await sleep(POLL_MS, undefined, { signal });
      if (problem === undefined && serviceIsDown(run.repo)) break;
    }
    const status = await readStatus(run);
    if (hasEnded(status)) {
      problem = await keepFollowing(run).then(() => undefined, messageOf);
      if (!signal.aborted) onProblem(problem);
      continue;
    }
    // A run that moves is known to its server, and asking would load Temporal's client.
    const isMoving = Date.now() - Date.parse(status.updated_at) < REVIVE_MS;
    if (isMoving && problem === undefined && !serviceIsDown(run.repo) && stallsOf(run, status).length === 0) continue;
    const failure = diskIsFull() ? undefined : await revive(run).then(() => undefined, messageOf);
    const reasons = stallsOf(run, status).map(({ reason }) => reason);
    problem = unique([failure ?? [], reasons].flat()).join('\n') || undefined;
    if (signal.aborted) return;
    onProblem(problem);
  }
}
