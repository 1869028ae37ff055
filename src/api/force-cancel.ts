// Ending a run with no help from its workflow, its worker or the server.
import { writeFileSync } from 'node:fs';
import { stopJobs } from '../jobs/job';
import { holderOf } from '../os/file-lock';
import { sendSignal, stopProcess } from '../os/processes';
import type { Tell } from '../os/tell';
import { waitFor } from '../os/wait';
import type { Status } from '../policy/status';
import { readStatus } from '../store/records';
import { findElsewhere } from '../store/recovery';
import { closeLock, forcedMarker, isElsewhere, jobsDir, type Run } from '../store/runs';
import { terminateRun } from '../temporal/closed-workflows';
import { withClient } from '../temporal/connect';
import { findServer } from '../temporal/connection';
import { stopOperations } from '../worker/control';
import { runningWorker } from '../worker/record';
import { closeWithoutWorker } from './clean';

const SERVER_LIMIT_MS = 5000;
/** A job has six seconds to end. */
const WORKER_LIMIT_MS = 12_000;

async function tryTerminate(status: Status): Promise<void> {
  const server = await findServer();
  if (server) await withClient(server, (client) => terminateRun(client, status), SERVER_LIMIT_MS);
}

/** If other runs are open, the watchdog starts another worker. */
async function stopWorkOn(run: Run, tell: Tell): Promise<void> {
  const worker = runningWorker(run.repo);
  if (!worker) return;
  const isClosing = (): boolean => holderOf(closeLock(run))?.pid === worker.process.pid;
  const hasStopped = await stopOperations(run.repo, run.id, WORKER_LIMIT_MS).then(
    () => waitFor(() => !isClosing(), WORKER_LIMIT_MS),
    () => false,
  );
  if (hasStopped) return;
  tell(
    `The worker (pid ${worker.process.pid}) does not let go of the run, so it is killed. Other runs' agents carry on.`,
  );
  sendSignal(worker.process, 'SIGKILL');
  await stopProcess(worker.process);
}

export async function forceCancel(run: Run, reason: string, tell: Tell = () => {}): Promise<Status> {
  // From now on a worker starts nothing for the run, and terminates its workflow if this can't.
  writeFileSync(forcedMarker(run), '');
  const terminating = tryTerminate(await readStatus(run)).catch(() => {});
  await Promise.all([terminating, stopWorkOn(run, tell)]);
  const original = isElsewhere(run) ? findElsewhere(run) : undefined;
  if (original) {
    writeFileSync(forcedMarker(original), '');
    await stopJobs(jobsDir(original), () => true);
    tell(`It was also stopped in ${original.record.checkout}, whose worker saves any work since the fetch.`);
  }
  return closeWithoutWorker(run, reason);
}
