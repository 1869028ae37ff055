// Jobs: programs that are started at most once, outlive whoever started them, and can be followed by anyone.
import { join } from 'node:path';
import { messageOf } from '../errors';
import { isAlive, sendSignal } from '../os/processes';
import type { ExitReason, Job, JobEnd, JobLabel } from '../policy/jobs';
import {
  hasStarted,
  makeFolder,
  markedLive,
  namesIn,
  readJobRecord,
  recordEnd,
  requestStop,
  stopRequested,
  unmarkLive,
} from './folder';
import { FolderWatcher } from './folder-watcher';
import { type SupervisorExit, Supervisors } from './launch';
import type { Claim, JobSpec } from './model';
import { GRACE_MS, monitorJob } from './monitor';
import { isLive, ProcessTree } from './process-tree';

export { hasStarted };
export type { Job, JobEnd, JobLabel, JobSpec };

const MAX_LAUNCHES = 3;

/** The end of a job that never ran. It is not recorded, so a job that met a full disk can be tried again. */
const neverRan = (ending: ExitReason): JobEnd => ({ ...ending, startedAt: Date.now(), endedAt: Date.now() });

/** Starts the job or adopts it, and follows it to its end. Aborting only stops the following: it never kills. */
export async function runJob(spec: JobSpec, signal?: AbortSignal, supervisors = new Supervisors()): Promise<JobEnd> {
  signal?.throwIfAborted();
  try {
    makeFolder(spec.dir);
  } catch (error) {
    return neverRan({ kind: 'unstartable', reason: messageOf(error) });
  }
  const watcher = new FolderWatcher(spec.dir, signal);
  try {
    const refusal = await ensureStarted(spec, supervisors, watcher);
    return refusal ? neverRan(refusal) : await follow(spec.dir, watcher);
  } finally {
    watcher.close();
  }
}

/** Returns once some supervisor has claimed the job, or with the reason why none will. */
async function ensureStarted(
  spec: JobSpec,
  supervisors: Supervisors,
  watcher: FolderWatcher,
): Promise<ExitReason | undefined> {
  for (let launches = 0; !hasStarted(spec.dir); launches++) {
    if (stopRequested(spec.dir)) return { kind: 'stopped' };
    if (launches === MAX_LAUNCHES) return { kind: 'unstartable', reason: 'its supervisor is killed as it starts' };
    let exit: SupervisorExit | undefined;
    void supervisors
      .launch(spec)
      .catch((error: unknown): SupervisorExit => ({ kind: 'exited', stderr: messageOf(error) }))
      .then((how) => {
        exit = how;
        watcher.notify();
      });
    while (!exit && !hasStarted(spec.dir)) await watcher.next();
    if (exit?.kind === 'exited' && !hasStarted(spec.dir)) return { kind: 'unstartable', reason: exit.stderr.trim() };
  }
  return undefined;
}

async function follow(dir: string, watcher: FolderWatcher): Promise<JobEnd> {
  const claim = readJobRecord(dir, 'claim');
  while (claim && !readJobRecord(dir, 'end') && isAlive(claim.supervisor)) await watcher.next();
  // Only a power cut leaves a claim that can't be read, and no process survives that.
  return (
    readJobRecord(dir, 'end') ?? (claim ? takeOver(dir, claim, watcher) : recordEnd(dir, { kind: 'lost' }, Date.now()))
  );
}

/** Does a dead supervisor's work. Only the exit status is lost, since only a parent can learn that. */
function takeOver(dir: string, claim: Claim, watcher: FolderWatcher): Promise<JobEnd> {
  const tree = ProcessTree.find(dir, claim);
  // The supervisor may have died while it had the job paused, or before it could record which process the program is.
  const [oldest] = tree.signal('SIGCONT');
  const program = readJobRecord(dir, 'program') ?? oldest;
  return monitorJob(dir, claim, tree, {
    ending: () => (program && isAlive(program) ? undefined : { kind: stopRequested(dir) ? 'stopped' : 'lost' }),
    wait: (ms) => watcher.next(ms),
  });
}

/** Returns when no process of the job remains. A job that has not started never will. */
export async function stopJob(dir: string): Promise<void> {
  if (readJobRecord(dir, 'end')) return;
  requestStop(dir);
  const claim = readJobRecord(dir, 'claim');
  if (!claim) return;
  // A supervisor that is frozen would never act on the request. Once it is dead, `follow` does.
  const killTimer = setTimeout(
    () => isAlive(claim.supervisor) && sendSignal(claim.supervisor, 'SIGKILL'),
    2 * GRACE_MS,
  );
  const watcher = new FolderWatcher(dir);
  try {
    await follow(dir, watcher);
  } finally {
    clearTimeout(killTimer);
    watcher.close();
  }
}

function readJobs(dirs: string[]): Job[] {
  const jobs = dirs.flatMap((dir): Job[] => {
    const claim = readJobRecord(dir, 'claim');
    if (!claim) return [];
    const end = readJobRecord(dir, 'end');
    return [{ dir, label: claim.label, startedAt: claim.startedAt, ...(end && { end }) }];
  });
  return jobs.sort((a, b) => a.startedAt - b.startedAt);
}

/** The started jobs whose folders are directly in `parentDir`, oldest first. */
export const listJobs = (parentDir: string): Job[] => readJobs(namesIn(parentDir).map((name) => join(parentDir, name)));

/** Those of them that have a live process. It does not read the folders of ended jobs. */
export function liveJobs(parentDir: string): Job[] {
  const marked = readJobs(markedLive(parentDir));
  for (const { dir, end } of marked) if (end) unmarkLive(dir);
  return marked.filter(({ dir }) => isLive(dir));
}

/** Stops the live jobs in `parentDir` that match. Returns once none of their processes remains. */
export async function stopJobs(parentDir: string, matches: (label: JobLabel, dir: string) => boolean): Promise<void> {
  const jobs = liveJobs(parentDir).filter(({ label, dir }) => matches(label, dir));
  await Promise.all(jobs.map(({ dir }) => stopJob(dir)));
}
