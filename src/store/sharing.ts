// A run that several hosts share keeps a copy of its record and status on the git remote.
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isRemoteError } from '../git/git';
import { listRunIds, readDocument, storeDocument, storeIfNewer } from '../git/refs';
import { fetchRefs } from '../git/remote';
import { hasEnded, type Status } from '../policy/status';
import { documentText, parseDocument, writeDocumentFile } from '../os/documents';
import type { Repository } from './repository';
import { findRun, isRunId, localStatus, recordRun, type Run, type RunRecord, statusFile } from './runs';

const sharedDir = (repo: Repository): string => join(repo.dir, 'shared');

/** From now on, reading commands look for runs on this remote too. */
export function rememberRemote(repo: Repository, remote: string): void {
  mkdirSync(sharedDir(repo), { recursive: true, mode: 0o700 });
  writeFileSync(join(sharedDir(repo), encodeURIComponent(remote)), '');
}

export async function shareRun(run: Run): Promise<void> {
  const { remote, checkout, ...record } = run.record;
  if (remote === undefined) return;
  rememberRemote(run.repo, remote);
  await storeDocument(run.refs, 'record', documentText(record));
}

const statusIn = (run: Run, text: string): Status =>
  parseDocument<{ status: Status }>(text, `The status of the run ${run.id}`).status;

export const shareStatus = (run: Run, status: Status): Promise<void> =>
  storeIfNewer(
    run.refs,
    'status',
    documentText({ status }),
    (stored) => statusIn(run, stored).updated_at < status.updated_at,
  );

/** Records here a run that another host started. */
export async function joinRun(repo: Repository, remote: string, id: string): Promise<Run | undefined> {
  if (!isRunId(id)) return undefined;
  const refs = { root: repo.root, gitDir: repo.gitDir, run: id, remote };
  const text = await readDocument(refs, 'record');
  if (text === undefined) return undefined;
  await fetchRefs(refs, ['base', 'tip']);
  return recordRun(repo, id, { ...parseDocument<RunRecord>(text, `The record of the run ${id}`), remote });
}

/** Brings the snapshot here up to date. */
export async function fetchStatus(run: Run): Promise<void> {
  const text = await readDocument(run.refs, 'status', { fresh: true });
  if (text === undefined) return;
  const status = statusIn(run, text);
  if (status.updated_at > (localStatus(run)?.updated_at ?? '')) await writeDocumentFile(statusFile(run), { status });
}

/** If the remote can't be reached, the last snapshot stands, with its time. */
export const refreshStatus = (run: Run): Promise<void> =>
  fetchStatus(run).catch((error: unknown) => {
    if (!isRemoteError(error)) throw error;
  });

export async function discoverRuns(repo: Repository): Promise<void> {
  for (const remote of readdirSync(sharedDir(repo)).map(decodeURIComponent)) {
    for (const id of await listRunIds(repo.root, remote).catch(() => [])) {
      const run = findRun(repo, id) ?? (await joinRun(repo, remote, id));
      if (run?.record.remote && !hasEnded(localStatus(run) ?? { state: 'running' })) await refreshStatus(run);
    }
  }
}
