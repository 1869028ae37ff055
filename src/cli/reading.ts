import { openRun, readStatus, type Run, workerIsUp } from '../api/runs';
import { lastingStall } from '../api/stalls';
import { hasEnded, type Status } from '../policy/status';
import { NO_WORKER } from '../views/status';
import type { RunFlag } from './flags';
import { warn } from './output';

/** For the commands that only read. It starts no service, and warns if the run is open but has no worker. */
export async function readRun(flags: RunFlag): Promise<{ run: Run; status: Status }> {
  const run = await openRun(flags.run);
  const status = await readStatus(run);
  const stall = lastingStall(run, status);
  if (stall) warn(stall.reason);
  else if (!hasEnded(status) && !workerIsUp(run.repo)) warn(NO_WORKER);
  return { run, status };
}
