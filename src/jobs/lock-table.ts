// The locks of all jobs under one state folder, as a file for each. A lock counts while the process that asked for it
// lives, or its job does. So it outlasts a worker that is killed, and nothing has to release it after a crash.
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { documentText, readIfIntact } from '../os/documents';
import { tryLock } from '../os/file-lock';
import { sha256 } from '../os/hash';
import { stateDir } from '../os/paths';
import { isAlive, type ProcessId } from '../os/processes';
import type { Lock } from '../policy/locks';
import { namesIn, PRIVATE_FILE } from './folder';
import { isLive } from './process-tree';

export interface StoredLock extends Lock {
  /** Absent for a job that was found running with no lock. */
  owner?: ProcessId;
}

const tableDir = (): string => join(stateDir(), 'locks');
const fileOf = (jobDir: string): string => join(tableDir(), `${sha256(jobDir, 32)}.json`);

/** An agent whose conversation can't be resumed starts over as a second job. */
const counts = ({ owner, dir }: StoredLock): boolean =>
  (owner !== undefined && isAlive(owner)) || isLive(dir) || isLive(`${dir}-fresh`);

const lockFiles = (): string[] =>
  namesIn(tableDir()).flatMap((name) => (name.endsWith('.json') ? join(tableDir(), name) : []));

/** For showing. Only `changeLocks` sees them at one moment. */
export const readLocks = (): StoredLock[] =>
  lockFiles()
    .flatMap((file) => readIfIntact<StoredLock>(file) ?? [])
    .filter(counts);

/** Calls `change` with the locks that count, while no other process can. False if another is doing so now. */
export function changeLocks(change: (locks: StoredLock[], write: (lock: StoredLock) => void) => void): boolean {
  const release = tryLock(join(tableDir(), 'changing'));
  if (!release) return false;
  try {
    const locks = lockFiles().flatMap((file) => {
      const lock = readIfIntact<StoredLock>(file);
      if (lock && counts(lock)) return lock;
      rmSync(file, { force: true });
      return [];
    });
    change(locks, (lock) => writeFileSync(fileOf(lock.dir), documentText(lock), { mode: PRIVATE_FILE }));
    return true;
  } finally {
    release();
  }
}

export const hasLock = (jobDir: string): boolean => existsSync(fileOf(jobDir));

export const removeLock = (jobDir: string): void => rmSync(fileOf(jobDir), { force: true });
