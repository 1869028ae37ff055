// A run as this machine knows it, and what its folder holds.
import { existsSync, readdirSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { badInput } from '../errors';
import type { RunRefs } from '../git/git';
import { readDocumentFile, writeDocumentFile } from '../os/documents';
import { ifPresent } from '../os/files';
import type { Status } from '../policy/status';
import type { Repository } from './repository';

export interface RunRecord {
  workflowId: string;
  /** ISO 8601. */
  createdAt: string;
  /** The checkout that it was started from, which may be one of several worktrees: `copy` files come from there. */
  checkout?: string;
  /** Where its repository was, by which a repository that has moved is told from a clone. */
  gitDir?: string;
  /** The graph's file, from the root of the repository: what `replan` reads by default. */
  graphFile?: string;
  /** The run that it continues. */
  from?: string;
  /** If a pull request's workflow started it, what for. */
  cause?: string;
  /** The git remote through which several hosts share the run. */
  remote?: string;
  /** It was not started here, but found in the repository's refs. */
  recovered?: true;
}

/** Without what differs from machine to machine. */
export const portableRecord = ({ workflowId, createdAt, graphFile, from }: RunRecord): RunRecord => ({
  workflowId,
  createdAt,
  graphFile,
  from,
});

export interface Run {
  repo: Repository;
  id: string;
  dir: string;
  record: RunRecord;
  refs: RunRefs;
}

/** Safe as a folder, a branch and an argument. */
export const isRunId = (id: string): boolean =>
  /^[\p{L}\p{N}][\p{L}\p{N}._-]{0,59}$/u.test(id) && Buffer.byteLength(id) <= 200 && !/\.\.|\.$|\.lock$/.test(id);

export function requireRunId(id: string): void {
  if (!isRunId(id)) throw badInput(`"${id}" can't be a run's id. Use up to 60 letters, digits, ".", "-" and "_".`);
}

const runsDir = (repo: Repository): string => join(repo.dir, 'runs');

export const jobsDir = (run: Run): string => join(run.dir, 'jobs');
export const statusFile = (run: Run): string => join(run.dir, 'status.json');
export const resultsDir = (run: Run): string => join(run.dir, 'results');
export const closeLock = (run: Run): string => join(run.dir, 'close-lock');
export const payloadsDir = (run: Run): string => join(run.dir, 'payloads');
export const planCopyDir = (run: Run): string => join(run.dir, 'plan');
export const workspacesDir = (run: Run): string => join(run.dir, 'workspaces');
/** For workspaces whose work could not be saved as a commit. */
export const keptDir = (run: Run): string => join(run.dir, 'kept');

export const keptFolders = async (run: Run): Promise<string[]> =>
  ((await ifPresent(readdir(keptDir(run)))) ?? []).sort().map((name) => join(keptDir(run), name));

export function runOf(repo: Repository, id: string, record: RunRecord): Run {
  requireRunId(id);
  const root = record.checkout !== undefined && existsSync(record.checkout) ? record.checkout : repo.root;
  const refs = { root, gitDir: repo.gitDir, run: id, remote: record.remote };
  return { repo, id, dir: join(runsDir(repo), id), record, refs };
}

/** A run whose record is not at hand. It serves to reach the run's refs and its folder. */
export const unreadRun = (repo: Repository, id: string, remote?: string): Run =>
  runOf(repo, id, { workflowId: '', createdAt: '', remote });

export function findRun(repo: Repository, id: string): Run | undefined {
  const record = isRunId(id) ? readDocumentFile<RunRecord>(join(runsDir(repo), id, 'run.json')) : undefined;
  return record && runOf(repo, id, record);
}

export async function recordRun(run: Run): Promise<Run> {
  await writeDocumentFile(join(run.dir, 'run.json'), run.record);
  return run;
}

export const recordedRunIds = (repo: Repository): string[] =>
  existsSync(runsDir(repo)) ? readdirSync(runsDir(repo)) : [];

/** The last snapshot that this machine wrote or fetched. A run has none until it has been started. */
export const localStatus = (run: Run): Status | undefined =>
  readDocumentFile<{ status: Status }>(statusFile(run))?.status;

/** Whether its workflow belongs to the worker of another repository or state folder, so that it can't go on here. */
export const isElsewhere = ({ repo, record }: Run): boolean =>
  record.recovered === true && record.remote === undefined && !record.workflowId.endsWith(`@${repo.key}`);

/** Exists once `cancel --force` has ended the run, whose workflow may still be open. */
export const forcedMarker = (run: Run): string => join(run.dir, 'forced');
