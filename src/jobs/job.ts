// Jobs: programs that are started at most once, outlive whoever started them, and can be followed by anyone.
import { join } from 'node:path';
import { messageOf } from '../errors';
import { FolderWatcher } from './folder-watcher';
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
import { launch, type SupervisorExit, topUpSpares } from './launch';
import type { Claim, ExitReason, Job, JobEnd, JobSpec } from './model';
import { GRACE_MS, monitorJob } from './monitor';
import { isAlive, sendSignal } from '../os/processes';
import { isLive, ProcessTree } from './process-tree';

export { hasStarted };
export type { Job, JobEnd, JobLabel, JobSpec } from './model';

const MAX_LAUNCHES = 3;
const TOP_UP_MS = 250;

/** The end of a job that never ran. It is not recorded, so a job that met a full disk can be tried again. */
const neverRan = (ending: ExitReason): JobEnd => ({ ...ending, startedAt: Date.now(), endedAt: Date.now() });

/** Starts the job or adopts it, and follows it to its end. Aborting only stops the following: it never kills. */
export async function runJob(spec: JobSpec, signal?: AbortSignal): Promise<JobEnd> {
  signal?.throwIfAborted();
  try {
    makeFolder(spec.dir);
  } catch (error) {
    return neverRan({ kind: 'unstartable', reason: messageOf(error) });
  }
  const changes = new FolderWatcher(spec.dir, signal);
  // A job that lasts leaves time for this. After a quick one, the next step needs the processor.
  const toppingUp = setInterval(topUpSpares, TOP_UP_MS);
  try {
    const refusal = await ensureStarted(spec, changes);
    return refusal ? neverRan(refusal) : await follow(spec.dir, changes);
  } finally {
    clearInterval(toppingUp);
    changes.close();
  }
}

/** Returns once some supervisor has claimed the job, or with the reason why none will. */
async function ensureStarted(spec: JobSpec, changes: FolderWatcher): Promise<ExitReason | undefined> {
  for (let launches = 0; !hasStarted(spec.dir); launches++) {
    if (stopRequested(spec.dir)) return { kind: 'stopped' };
    if (launches === MAX_LAUNCHES) return { kind: 'unstartable', reason: 'its supervisor is killed as it starts' };
    let exit: SupervisorExit | undefined;
    void launch(spec)
      .catch((error: unknown): SupervisorExit => ({ kind: 'exited', complaint: messageOf(error) }))
      .then((how) => {
        exit = how;
        changes.notify();
      });
    while (!exit && !hasStarted(spec.dir)) await changes.next();
    if (exit?.kind === 'exited' && !hasStarted(spec.dir)) return { kind: 'unstartable', reason: exit.complaint.trim() };
  }
  return undefined;
}

async function follow(dir: string, changes: FolderWatcher): Promise<JobEnd> {
  const claim = readJobRecord(dir, 'claim');
  while (claim && !readJobRecord(dir, 'end') && isAlive(claim.supervisor)) await changes.next();
  // Only a power cut leaves a claim that can't be read, and no process survives that.
  return (
    readJobRecord(dir, 'end') ?? (claim ? takeOver(dir, claim, changes) : recordEnd(dir, { kind: 'lost' }, Date.now()))
  );
}

/** Does a dead supervisor's work. Only the exit status is lost, which none but a parent can learn. */
function takeOver(dir: string, claim: Claim, changes: FolderWatcher): Promise<JobEnd> {
  const tree = ProcessTree.find(dir, claim);
  // The supervisor may have died while it had the job paused, or before it could note which process the program is.
  const [oldest] = tree.signal('SIGCONT');
  const program = readJobRecord(dir, 'program') ?? oldest;
  return monitorJob(dir, claim, tree, {
    ending: () => (program && isAlive(program) ? undefined : { kind: stopRequested(dir) ? 'stopped' : 'lost' }),
    wait: (ms) => changes.next(ms),
  });
}

/** Returns when no process of the job remains. A job that has not started never will. */
export async function stopJob(dir: string): Promise<void> {
  if (readJobRecord(dir, 'end')) return;
  requestStop(dir);
  const claim = readJobRecord(dir, 'claim');
  if (!claim) return;
  // A supervisor that is frozen would never act on the request. Once it is dead, `follow` does.
  const impatience = setTimeout(
    () => isAlive(claim.supervisor) && sendSignal(claim.supervisor, 'SIGKILL'),
    2 * GRACE_MS,
  );
  const changes = new FolderWatcher(dir);
  try {
    await follow(dir, changes);
  } finally {
    clearTimeout(impatience);
    changes.close();
  }
}

function describe(dirs: string[]): Job[] {
  const jobs = dirs.flatMap((dir): Job[] => {
    const claim = readJobRecord(dir, 'claim');
    if (!claim) return [];
    const end = readJobRecord(dir, 'end');
    return [{ dir, label: claim.label, startedAt: claim.startedAt, ...(end && { end }) }];
  });
  return jobs.sort((a, b) => a.startedAt - b.startedAt);
}

/** The started jobs whose folders are directly in `parentDir`, oldest first. */
export const listJobs = (parentDir: string): Job[] => describe(namesIn(parentDir).map((name) => join(parentDir, name)));

/** Those of them that have a live process. Ended jobs cost nothing here. */
export function liveJobs(parentDir: string): Job[] {
  const marked = describe(markedLive(parentDir));
  for (const { dir, end } of marked) if (end) unmarkLive(dir);
  return marked.filter(({ dir }) => isLive(dir));
}
