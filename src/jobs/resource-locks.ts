// Makes this process's jobs wait their turn with all others under the state folder.
import { dirname } from 'node:path';
import { thisProcess } from '../os/processes';
import { blockersOf, type Lock, type LockRequest } from '../policy/locks';
import { hasStarted, liveJobs, stopJob } from './job';
import { changeLocks, hasLock, readLocks, removeLock, type StoredLock } from './lock-table';

/** Another process does not say when it releases a lock. */
const POLL_MS = 100;
const BUSY_TABLE_MS = 5;

interface OwnLock {
  lock: StoredLock;
  isWritten: boolean;
  /** Whether another check ran beside this one. A short one of another process can go unseen. */
  overlapped: boolean;
  /** Set while the job waits. */
  waiter?: { grant: () => void; fail: (error: unknown) => void };
}

const isRunningCheck = ({ state, check }: Lock): boolean => state === 'held' && check !== undefined;

export class ResourceLocks {
  private readonly own = new Map<string, OwnLock>();
  private readonly owner = thisProcess();
  private readonly scannedDirs = new Set<string>();
  private found: StoredLock[] = [];
  private lastAskedAt = 0;
  private timer?: NodeJS.Timeout;

  async withLock<T>(
    request: LockRequest,
    signal: AbortSignal,
    work: () => Promise<T>,
  ): Promise<{ result: T; overlapped: boolean }> {
    signal.throwIfAborted();
    const { dir } = request;
    this.findUnlockedJobs(dirname(dir));
    // A job that is adopted is running already, and nobody knows what ran beside it while no worker was up.
    const adopted = hasStarted(dir);
    this.lastAskedAt = Math.max(Date.now(), this.lastAskedAt + 0.01);
    const lock: StoredLock = {
      ...request,
      state: adopted ? 'held' : 'waiting',
      askedAt: this.lastAskedAt,
      owner: this.owner,
    };
    const own: OwnLock = { lock, isWritten: false, overlapped: adopted };
    const giveUp = (): void => own.waiter?.fail(signal.reason);
    this.own.set(dir, own);
    signal.addEventListener('abort', giveUp);
    try {
      await new Promise<void>((grant, fail) => {
        own.waiter = { grant, fail };
        this.grantWaiting();
      });
      const result = await work();
      const isBeside = (other: Lock): boolean => other.dir !== dir && isRunningCheck(other);
      return { result, overlapped: own.overlapped || (request.check !== undefined && readLocks().some(isBeside)) };
    } finally {
      own.waiter = undefined;
      signal.removeEventListener('abort', giveUp);
      // A cancelled job keeps its resources until its processes have ended.
      const stopping = signal.aborted && hasStarted(dir) ? stopJob(dir) : Promise.resolve();
      await stopping.finally(() => {
        this.own.delete(dir);
        removeLock(dir);
        this.grantWaiting();
      });
    }
  }

  /** A worker of the released build kept its locks in memory. */
  private findUnlockedJobs(jobsDir: string): void {
    if (this.scannedDirs.has(jobsDir)) return;
    this.scannedDirs.add(jobsDir);
    for (const { dir, label, startedAt } of liveJobs(jobsDir)) {
      if (hasLock(dir) || label.kind === 'notify') continue;
      const asCheck = label.kind === 'check' && { check: { alone: false }, cap: Number.MAX_SAFE_INTEGER };
      const request = { dir, title: label.title, holder: dir, holds: [], resources: label.resources ?? [], ...asCheck };
      this.found.push({ ...request, state: 'held', askedAt: startedAt });
    }
  }

  private grantWaiting(): void {
    clearTimeout(this.timer);
    const waiting = [...this.own.values()].filter(({ waiter }) => waiter);
    if (waiting.length === 0) return;
    try {
      const changed = changeLocks((stored, write) => this.grant(waiting, stored, write));
      if (waiting.some(({ waiter }) => waiter))
        this.timer = setTimeout(() => this.grantWaiting(), changed ? POLL_MS : BUSY_TABLE_MS);
    } catch (error) {
      for (const { waiter } of waiting) waiter?.fail(error);
    }
  }

  private grant(waiting: OwnLock[], stored: StoredLock[], write: (lock: StoredLock) => void): void {
    this.found.forEach(write);
    const others = [...stored, ...this.found.splice(0)].filter(({ dir }) => !this.own.has(dir));
    const all = [...others, ...[...this.own.values()].map(({ lock }) => lock)];
    for (const own of waiting) {
      const { lock } = own;
      if (lock.state === 'waiting' && blockersOf(lock, all).length === 0) lock.state = 'held';
      if (lock.state === 'held' || !own.isWritten) write(lock);
      own.isWritten = true;
      if (lock.state === 'waiting') continue;
      own.waiter?.grant();
      own.waiter = undefined;
    }
    if (all.filter(isRunningCheck).length < 2) return;
    for (const own of this.own.values()) own.overlapped ||= isRunningCheck(own.lock);
  }
}
