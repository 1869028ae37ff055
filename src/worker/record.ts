// What is known of a repository's worker. `status` loads this, so it stays light.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { readDocumentFile, writeDocumentFile } from '../os/documents';
import { isAlive, type ProcessId } from '../os/processes';
import { repositoriesDir, type Repository } from '../store/repository';
import type { Server } from '../temporal/connection';

export interface WorkerRecord {
  state: 'starting' | 'ready';
  process: ProcessId;
  /** A foreground worker is the user's, and is never replaced. */
  mode: 'foreground' | 'background';
  build: string;
  /** See `serverName`. */
  server: string;
  /** The remotes whose shared runs it works on. The next worker takes them over. */
  remotes: string[];
}

type RepositoryDir = Pick<Repository, 'dir'>;

export const EMBEDDED = 'the embedded server';

/** Names a server in records and messages. The embedded one is the same server on any port. */
export const serverName = (external: Server | undefined): string =>
  external ? `${external.address} (namespace ${external.namespace})` : EMBEDDED;

export const workerFile = (repo: RepositoryDir, name: string): string => join(repo.dir, 'worker', name);
export const workerLog = (repo: RepositoryDir): string => workerFile(repo, 'worker.log');

/** The worker that was started last, alive or not. */
export const lastWorker = (repo: RepositoryDir): WorkerRecord | undefined =>
  readDocumentFile<WorkerRecord>(workerFile(repo, 'worker.json'));
export const recordWorker = (repo: RepositoryDir, record: WorkerRecord): Promise<void> =>
  writeDocumentFile(workerFile(repo, 'worker.json'), record);

export function runningWorker(repo: RepositoryDir): WorkerRecord | undefined {
  const record = lastWorker(repo);
  return record && isAlive(record.process) ? record : undefined;
}

export const workerIsUp = (repo: Repository): boolean => runningWorker(repo) !== undefined;

/** The workers of every repository in this state folder. */
export function runningWorkers(): WorkerRecord[] {
  const folders = existsSync(repositoriesDir()) ? readdirSync(repositoriesDir(), { withFileTypes: true }) : [];
  return folders
    .filter((entry) => entry.isDirectory())
    .flatMap(({ name }) => runningWorker({ dir: join(repositoriesDir(), name) }) ?? []);
}
