// Ending a run with no help from its workflow, its worker or the server.
import { writeFileSync } from 'node:fs';
import { stopJobs } from '../jobs/job';
import { holderOf, tryLock } from '../os/file-lock';
import { stopProcess } from '../os/processes';
import type { Tell } from '../os/tell';
import { waitFor } from '../os/wait';
import type { Status } from '../policy/status';
import { readStatus } from '../store/records';
import { findElsewhere } from '../store/recovery';
import { closeLock, forcedMarker, isElsewhere, jobsDir, type Run } from '../store/runs';
import { terminateRun } from '../temporal/closed-workflows';
import { withClient } from '../temporal/connect';
import { findServer } from '../temporal/connection';
import { shellWord } from '../text/escape';
import { stopOperations } from '../worker/control';
import { runningWorker, startLock } from '../worker/record';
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
    `The worker (pid ${worker.process.pid}) does not let go of the run, so it is stopped. Other runs' agents carry on.`,
  );
  // Under this lock, it takes the stop for a replacement, and leaves its watchdog running.
  const release = tryLock(startLock(run.repo));
  await stopProcess(worker.process).finally(release);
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
    const checkout = original.record.checkout ?? '';
    tell(
      `It was also stopped in ${checkout}, whose worker now saves any work since the fetch. To go on from that work, first run ` +
        `\`git fetch ${shellWord(checkout)} '+refs/execgraph/*:refs/execgraph/*'\`.`,
    );
  }
  tell('Stopping its agents and saving their work…');
  return closeWithoutWorker(run, reason);
}
