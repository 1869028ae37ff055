// What is known of a repository's worker. `status` loads this, so it stays light.
import { existsSync, statSync } from 'node:fs';
import { utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { readDocumentFile, writeDocumentFile } from '../os/documents';
import { holderOf } from '../os/file-lock';
import { isAlive, type ProcessId } from '../os/processes';
import { type Repository, repositoryFolders, workerLock } from '../store/repository';
import type { Server } from '../temporal/connection';
import type { BuildAge } from './build';

export interface WorkerRecord {
  state: 'starting' | 'ready';
  process: ProcessId;
  /** A foreground worker is the user's, and is never replaced. */
  mode: 'foreground' | 'background';
  build: string;
  /** Absent for a worker of the released build, which is older than any other. */
  age?: BuildAge;
  /** See `serverName`. */
  server: string;
  /** The remotes whose shared runs it works on. The next worker takes them over. */
  remotes: string[];
}

export type RepositoryDir = Pick<Repository, 'dir'>;

export const EMBEDDED = 'the embedded server';

/** Names a server in records and messages. The embedded one is the same server on any port. */
export const serverName = (external: Server | undefined): string =>
  external ? `${external.address} (namespace ${external.namespace})` : EMBEDDED;

export const workerFile = (repo: RepositoryDir, name: string): string => join(repo.dir, 'worker', name);
export const workerLog = (repo: RepositoryDir): string => workerFile(repo, 'worker.log');
/** Held by whoever starts or replaces the repository's worker. */
export const startLock = (repo: RepositoryDir): string => workerFile(repo, 'start-lock');
const recordFile = (repo: RepositoryDir): string => workerFile(repo, 'worker.json');

/** The released build replaces any other's background worker, even a newer one's. So to it, each is in the foreground. */
type StoredRecord = WorkerRecord & { background?: boolean };

/** The worker that was started last, alive or not. */
export function lastWorker(repo: RepositoryDir): WorkerRecord | undefined {
  const stored = readDocumentFile<StoredRecord>(recordFile(repo));
  if (!stored) return undefined;
  const { background, ...record } = stored;
  return background ? { ...record, mode: 'background' } : record;
}

export function recordWorker(repo: RepositoryDir, record: WorkerRecord): Promise<void> {
  const stored: StoredRecord = { ...record, mode: 'foreground', background: record.mode === 'background' };
  return writeDocumentFile(recordFile(repo), stored);
}

export function runningWorker(repo: RepositoryDir): WorkerRecord | undefined {
  const record = lastWorker(repo);
  return record && isAlive(record.process) ? record : undefined;
}

export const workerIsUp = (repo: Repository): boolean => runningWorker(repo) !== undefined;

/** The workers of every repository in this state folder. */
export const runningWorkers = (): WorkerRecord[] => repositoryFolders().flatMap((dir) => runningWorker({ dir }) ?? []);

/** For the worker itself: why neither it nor a later one can serve its runs. */
export function reasonToStop(repo: Repository): string | undefined {
  if (!existsSync(repo.gitDir)) return `the repository ${repo.root} is gone`;
  return holderOf(workerLock(repo))?.pid === process.pid ? undefined : `its state in ${repo.dir} is gone`;
}

/** The worktree that the worker was started from was removed or moved. A worker in another one can go on. */
export const hasLostCheckout = (repo: Repository): boolean => !existsSync(repo.root) && !reasonToStop(repo);

const SILENT_MS = 30_000;

/** The time of its record shows that a worker is at work, and not only alive. */
export const noteRound = (repo: RepositoryDir): Promise<void> =>
  utimes(recordFile(repo), new Date(), new Date()).catch(() => {});

/** A worker that is alive but makes no rounds: it is frozen, or still waits for its server. The released build notes none. */
export function silentWorker(repo: RepositoryDir): WorkerRecord | undefined {
  const worker = runningWorker(repo);
  const roundAt = statSync(recordFile(repo), { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
  return worker?.age && Date.now() - roundAt > SILENT_MS ? worker : undefined;
}
