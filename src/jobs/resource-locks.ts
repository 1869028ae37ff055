// Decides when a job may start on this host: by its named resources, the cap on checks, and checks that run alone.
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasStarted, liveJobs, stopJob } from './job';

export interface LockRequest {
  /** The job's folder. */
  dir: string;
  /** The run and node that the job belongs to. */
  holder: string;
  /** The node's resources. Its own jobs share these. */
  holds: string[];
  /** Resources that this job shares with no other. */
  resources: string[];
  check?: { cap: number; alone: boolean };
}

export interface Lock extends LockRequest {
  /** Whether another check ran beside this one at any time. */
  overlapped: boolean;
}

const ORPHAN_POLL_MS = 250;

function conflict(a: LockRequest, b: LockRequest): boolean {
  if (a.check && b.check && (a.check.alone || b.check.alone)) return true;
  const needs = ({ holds, resources }: LockRequest): string[] =>
    a.holder === b.holder ? resources : [...holds, ...resources];
  return needs(a).some((resource) => needs(b).includes(resource));
}

export class ResourceLocks {
  private readonly held = new Set<Lock>();
  private waiting: { lock: Lock; grant: () => void }[] = [];
  private readonly scannedDirs = new Set<string>();

  async withLock<T>(request: LockRequest, signal: AbortSignal, work: (lock: Lock) => Promise<T>): Promise<T> {
    this.lockForLiveJobs(dirname(request.dir));
    const adopted = hasStarted(request.dir);
    // Nobody knows what ran beside a job while no worker was up.
    const lock = { ...request, overlapped: adopted };
    try {
      if (adopted) this.hold(lock);
      else await this.acquire(lock, signal);
      return await work(lock);
    } finally {
      // A cancelled job keeps its resources until its processes have ended.
      const stopping = signal.aborted && hasStarted(lock.dir) ? stopJob(lock.dir) : Promise.resolve();
      await stopping.finally(() => this.release(lock));
    }
  }

  /** Jobs that an earlier worker started keep their locks, whether or not they are adopted. */
  private lockForLiveJobs(jobsDir: string): void {
    if (this.scannedDirs.has(jobsDir)) return;
    this.scannedDirs.add(jobsDir);
    for (const { dir, label } of liveJobs(jobsDir)) {
      const check = label.kind === 'check' ? { cap: Infinity, alone: false } : undefined;
      const lock = { dir, holder: dir, holds: [], resources: label.resources ?? [], check, overlapped: true };
      this.hold(lock);
      void ended(dir).finally(() => this.release(lock));
    }
  }

  private acquire(lock: Lock, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      const giveUp = (): void => reject(signal.reason as Error);
      signal.addEventListener('abort', giveUp);
      this.waiting.push({ lock, grant: () => resolve(signal.removeEventListener('abort', giveUp)) });
      this.grantWaiting();
    });
  }

  /** First come, first served among those that conflict, so that a check that must run alone is not starved. */
  private grantWaiting(): void {
    const stillWaiting: typeof this.waiting = [];
    for (const waiter of this.waiting) {
      const { lock } = waiter;
      const checks = new Set([...this.held].filter(({ check }) => check).map(({ dir }) => dir)).size;
      const ahead = [...this.held, ...stillWaiting.map((other) => other.lock)];
      if (ahead.some((other) => conflict(lock, other)) || checks >= (lock.check?.cap ?? Infinity)) {
        stillWaiting.push(waiter);
      } else {
        this.hold(lock);
        waiter.grant();
      }
    }
    this.waiting = stillWaiting;
  }

  private hold(lock: Lock): void {
    for (const other of this.held) if (other.check && lock.check) other.overlapped = lock.overlapped = true;
    this.held.add(lock);
  }

  private release(lock: Lock): void {
    this.held.delete(lock);
    this.waiting = this.waiting.filter((waiter) => waiter.lock !== lock);
    this.grantWaiting();
  }
}

async function ended(dir: string): Promise<void> {
  while (liveJobs(dirname(dir)).some((job) => job.dir === dir)) await sleep(ORPHAN_POLL_MS, undefined, { ref: false });
}
