// Finding a repository's runs on this machine. Nothing here needs a server or a worker.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { RunRefs } from '../git/git';
import { badInput } from '../errors';
import { hasEnded, type Status } from '../policy/status';
import { someOf } from '../text/excerpt';
import { readDocumentFile, writeDocumentFile } from '../os/documents';
import type { Repository } from './repository';

export interface RunRecord {
  workflowId: string;
  /** ISO 8601. */
  createdAt: string;
  /** The checkout that it was started from, which may be one of several worktrees: `copy` files come from there. */
  checkout?: string;
  /** The graph's file, from the root of the repository: what `replan` reads by default. */
  graphFile?: string;
  /** The git remote through which several hosts share the run. */
  remote?: string;
}

export interface Run {
  repo: Repository;
  id: string;
  dir: string;
  record: RunRecord;
  refs: RunRefs;
}

/** Safe as a folder, a branch and an argument. */
export const isRunId = (id: string): boolean =>
  /^[\p{L}\p{N}][\p{L}\p{N}._-]{0,59}$/u.test(id) && !/\.\.|\.$|\.lock$/.test(id);

const runsDir = (repo: Repository): string => join(repo.dir, 'runs');

export const jobsDir = (run: Run): string => join(run.dir, 'jobs');
export const statusFile = (run: Run): string => join(run.dir, 'status.json');

function runOf(repo: Repository, id: string, record: RunRecord): Run {
  const root = record.checkout !== undefined && existsSync(record.checkout) ? record.checkout : repo.root;
  const refs = { root, gitDir: repo.gitDir, run: id, remote: record.remote };
  return { repo, id, dir: join(runsDir(repo), id), record, refs };
}

export function findRun(repo: Repository, id: string): Run | undefined {
  const record = isRunId(id) ? readDocumentFile<RunRecord>(join(runsDir(repo), id, 'run.json')) : undefined;
  return record && runOf(repo, id, record);
}

export async function recordRun(repo: Repository, id: string, record: RunRecord): Promise<Run> {
  const run = runOf(repo, id, record);
  await writeDocumentFile(join(run.dir, 'run.json'), record);
  return run;
}

export const recordedRunIds = (repo: Repository): string[] =>
  existsSync(runsDir(repo)) ? readdirSync(runsDir(repo)) : [];

/** The runs recorded on this machine, oldest first. */
export const localRuns = (repo: Repository): Run[] =>
  recordedRunIds(repo)
    .flatMap((id) => findRun(repo, id) ?? [])
    .sort((a, b) => a.record.createdAt.localeCompare(b.record.createdAt));

/** The last snapshot that this machine wrote or fetched. A run has none until it has been started. */
export const localStatus = (run: Run): Status | undefined =>
  readDocumentFile<{ status: Status }>(statusFile(run))?.status;

/** Every run that was started, those that other hosts share with this one included. Oldest first. */
export async function listRuns(repo: Repository): Promise<Run[]> {
  if (existsSync(join(repo.dir, 'shared'))) await (await import('./sharing')).discoverRuns(repo);
  return localRuns(repo).filter((run) => existsSync(statusFile(run)));
}

/** The run named, else the only open one, else the latest. */
export async function pickRun(repo: Repository, id?: string): Promise<Run> {
  const runs = await listRuns(repo);
  const latest = runs.at(-1);
  if (!latest) throw badInput('This repository has no runs yet. Start one with `execgraph run`.');
  const ids = (some: Run[]): string => someOf(some.map((run) => run.id).reverse());
  if (id !== undefined) {
    const named = runs.find((run) => run.id === id);
    if (!named) throw badInput(`There is no run "${id}". This repository has ${ids(runs)}.`);
    return named;
  }
  const open = runs.length === 1 ? runs : runs.filter((run) => !hasEnded(localStatus(run) ?? { state: 'failed' }));
  if (open.length > 1) throw badInput(`Several runs are open: ${ids(open)}. Pick one with --run <id>.`);
  return open[0] ?? latest;
}
