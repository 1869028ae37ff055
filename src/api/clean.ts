// Closing a run, and removing what an ended one has left. Neither needs a worker.
import { existsSync } from 'node:fs';
import { lstat, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { loadPlan, runContext, RunMemory } from '../../activities/context';
import { closeRun } from '../../activities/steps/close';
import { deleteRefs, listRefs, refOf } from '../git/refs';
import { stopJobs } from '../jobs/job';
import { removeTree } from '../os/remove';
import { endedStatus } from '../policy/run/closing';
import type { Status } from '../policy/status';
import { readStatus } from '../store/records';
import {
  jobsDir,
  keptDir,
  keptFolders,
  payloadsDir,
  planCopyDir,
  resultsDir,
  type Run,
  workspacesDir,
} from '../store/runs';

const closeWith = async (run: Run, status: Status): Promise<Status> =>
  closeRun(runContext(run, await loadPlan(run, status.plan), new RunMemory()), status);

export const closeWithoutWorker = async (run: Run, reason: string): Promise<Status> =>
  closeWith(run, endedStatus(await readStatus(run), 'cancelled', reason, Date.now()));

export interface Leftovers {
  run: string;
  folders: { kind: 'workspaces' | 'logs'; path: string; bytes: number }[];
  /** The refs and the folders of work that never landed. */
  unlanded: string[];
}

async function sizeOf(path: string): Promise<number> {
  const stats = await lstat(path).catch(() => undefined);
  if (!stats?.isDirectory()) return stats?.size ?? 0;
  let bytes = 0;
  for (const name of await readdir(path).catch(() => [])) bytes += await sizeOf(join(path, name));
  return bytes;
}

export async function leftoversOf(run: Run): Promise<Leftovers> {
  const folders: Leftovers['folders'] = [];
  for (const [kind, path] of [
    ['workspaces', workspacesDir(run)],
    ['logs', jobsDir(run)],
  ] as const) {
    if (existsSync(path)) folders.push({ kind, path, bytes: await sizeOf(path) });
  }
  const refs = (await listRefs(run.refs, [refOf(run.refs, 'work/'), refOf(run.refs, 'side-work/')])).keys();
  return { run: run.id, folders, unlanded: [...refs, ...(await keptFolders(run))] };
}

/** For an ended run. Its branch, its status and its accounts stay, so `report` still works. */
export async function removeLeftovers(run: Run, { unlanded }: { unlanded: boolean }): Promise<void> {
  // Closing saves what the workspaces hold before it removes them.
  if (existsSync(workspacesDir(run))) await closeWithoutWorker(run, '');
  await stopJobs(jobsDir(run), () => true);
  for (const dir of [jobsDir(run), resultsDir(run), payloadsDir(run), planCopyDir(run)])
    await rm(dir, { recursive: true, force: true });
  if (!unlanded) return;
  await removeTree(keptDir(run));
  const refs = await listRefs(
    run.refs,
    ['work/', 'side-work/', 'candidates/'].map((name) => refOf(run.refs, name)),
  );
  await deleteRefs(run.refs, [...refs.keys()]);
  // The status must no longer name what is gone.
  const { kept_workspaces, side_work, nodes, ...status } = await readStatus(run);
  if (!kept_workspaces && !side_work && nodes.every(({ work }) => work === null)) return;
  await closeWith(run, { ...status, nodes: nodes.map((node) => ({ ...node, work: null })) });
}
