// Runs that a repository's refs hold and its folder in the state folder does not: the repository has moved, the state
// folder was lost, or the refs were fetched from another clone.
import { existsSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { isRefusal } from '../git/git';
import { listRefs, refOf } from '../git/refs';
import { stopJobs } from '../jobs/job';
import { parseDocument, writeDocumentFile } from '../os/documents';
import { holderOf, withLock } from '../os/file-lock';
import { hashOf } from '../os/hash';
import { stopProcess } from '../os/processes';
import { outlineOf } from '../policy/outline-of';
import { startingState } from '../policy/run/start';
import { statusOf } from '../policy/run/status-of';
import type { Status } from '../policy/status';
import { followRepository } from '../workspaces/moved';
import { readPlan, storeOf } from './records';
import { repositoryFolders, type Repository, workerLock } from './repository';
import {
  findRun,
  jobsDir,
  keptDir,
  localStatus,
  recordRun,
  type Run,
  runOf,
  type RunRecord,
  statusFile,
  unreadRun,
  workspacesDir,
} from './runs';

/** A run of a release that kept only its plans in git. Its commits tell the rest. */
async function fromPlanAlone(unread: Run): Promise<{ record: RunRecord; status: Status } | undefined> {
  const prefix = refOf(unread.refs, 'plans/');
  const [ref, other] = (await listRefs(unread.refs, [prefix])).keys();
  // After a replan, nothing in the refs says which plan is in force.
  if (ref === undefined || other !== undefined) return undefined;
  const hash = ref.slice(prefix.length);
  const plan = await readPlan(unread, hash);
  const status = statusOf(startingState(outlineOf(plan, hash, hashOf), Date.now()));
  return { record: { workflowId: plan.workflowId, createdAt: new Date(0).toISOString() }, status };
}

/** The same run, as another repository's folder in this state folder has it. */
export function findElsewhere({ repo, id, record }: Run): Run | undefined {
  return repositoryFolders()
    .filter((dir) => dir !== repo.dir)
    .map((dir) => findRun({ ...repo, dir }, id))
    .find((other) => other?.record.workflowId === record.workflowId && other.record.checkout !== undefined);
}

/** Where the run's repository was. The released build recorded only the checkout. */
const formerPath = ({ record }: Run): string => record.gitDir ?? record.checkout ?? '';

/** Whether the repository that the run was in is no longer there. If it is, this one is a clone. */
async function hasMoved(run: Run, to: Repository): Promise<boolean> {
  const root = formerPath(run);
  // The second is a move that was cut short.
  if (!existsSync(root) || root === to.gitDir) return true;
  const found = await listRefs({ root }, [refOf(run.refs, 'base')]).catch((error: unknown) => {
    if (!isRefusal(error)) throw error;
  });
  return !found?.size;
}

/** An ended run's status names the workspaces that it has kept, which move with its folder. */
async function renameKeptWorkspaces(from: Run, to: Run): Promise<void> {
  const status = localStatus(from);
  const kept = status?.kept_workspaces?.map((folder) => join(keptDir(to), basename(folder)));
  if (kept) await writeDocumentFile(statusFile(from), { status: { ...status, kept_workspaces: kept } });
}

/** Brings along the run's logs, and its workspaces with the work that is not saved yet. */
async function takeFolder(from: Run, to: Run): Promise<void> {
  // The worker that served it may not have noticed yet. If another repository has the old path, it serves that one.
  const worker = existsSync(formerPath(from)) ? undefined : holderOf(workerLock(from.repo));
  if (worker) await stopProcess(worker);
  await stopJobs(jobsDir(from), () => true);
  await followRepository(workspacesDir(from), to.refs.gitDir);
  await renameKeptWorkspaces(from, to);
  await recordRun({ ...to, dir: from.dir });
  await mkdir(dirname(to.dir), { recursive: true, mode: 0o700 });
  // It has no record, but may be where the run came from, with stray files that were written as it left.
  await rm(to.dir, { recursive: true, force: true });
  await rename(from.dir, to.dir);
}

/** Undefined if the refs are not enough, as when the run is only now being started. */
export const recoverRun = (repo: Repository, id: string): Promise<Run | undefined> =>
  withLock(join(repo.dir, 'recovery-lock'), async () => findRun(repo, id) ?? (await recover(repo, id)));

async function recover(repo: Repository, id: string): Promise<Run | undefined> {
  const unread = unreadRun(repo, id);
  const text = await storeOf(unread).readDocument('record');
  const old = text === undefined ? await fromPlanAlone(unread) : undefined;
  const recorded = text === undefined ? old?.record : parseDocument<RunRecord>(text, `The record of the run ${id}`);
  if (!recorded) return undefined;
  let run = runOf(repo, id, { ...recorded, recovered: true });
  const earlier = findElsewhere(run);
  if (earlier && (await hasMoved(earlier, repo))) {
    run = runOf(repo, id, { ...earlier.record, checkout: repo.root, gitDir: repo.gitDir, recovered: true });
    await takeFolder(earlier, run);
  } else if (old) await writeDocumentFile(statusFile(run), { status: old.status });
  // The record comes last, since other commands then take the run for whole.
  await storeOf(run).fetchStatus();
  await recordRun(run);
  return run;
}
