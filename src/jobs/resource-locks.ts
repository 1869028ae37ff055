// Taking turns on this host: for resources, under the cap on checks, and for a check that must run alone.
import { setTimeout as sleep } from 'node:timers/promises';
import { dirname } from 'node:path';
import { hasStarted, liveJobs, stopJob } from './job';

export interface Need {
  /** The job's folder. */
  dir: string;
  /** Whose job it is. A node's own jobs share what the node `holds`. */
  holder: string;
  holds: string[];
  /** What this job needs to itself. */
  resources: string[];
  check?: { cap: number; alone: boolean };
}

export interface Turn {
  /** Whether another check ran beside this one at any time. */
  overlapped: boolean;
}

type Taken = Need & Turn;

const ORPHAN_POLL_MS = 250;

function clash(a: Need, b: Need): boolean {
  if (a.check && b.check && (a.check.alone || b.check.alone)) return true;
  const wants = (need: Need): string[] => (a.holder === b.holder ? need.resources : [...need.holds, ...need.resources]);
  return wants(a).some((resource) => wants(b).includes(resource));
}

export class ResourceLocks {
  private readonly taken = new Set<Taken>();
  private waiting: { need: Taken; admit: () => void }[] = [];
  private readonly surveyed = new Set<string>();

  async during<T>(need: Need, signal: AbortSignal, work: (turn: Turn) => Promise<T>): Promise<T> {
    this.survey(dirname(need.dir));
    const adopted = hasStarted(need.dir);
    // Nobody knows what ran beside a job while no worker was up.
    const turn = { ...need, overlapped: adopted };
    try {
      if (adopted) this.enter(turn);
      else await this.queue(turn, signal);
      return await work(turn);
    } finally {
      // A job that is no longer wanted holds its resources until it has ended.
      const ending = signal.aborted && hasStarted(need.dir) ? stopJob(need.dir) : Promise.resolve();
      await ending.finally(() => this.leave(turn));
    }
  }

  /** Jobs that an earlier worker started keep their turns, whether or not they are adopted. */
  private survey(jobsDir: string): void {
    if (this.surveyed.has(jobsDir)) return;
    this.surveyed.add(jobsDir);
    for (const { dir, label } of liveJobs(jobsDir)) {
      const check = label.kind === 'check' ? { cap: Infinity, alone: false } : undefined;
      const turn = { dir, holder: dir, holds: [], resources: label.resources ?? [], check, overlapped: true };
      this.enter(turn);
      void ended(dir).finally(() => this.leave(turn));
    }
  }

  private queue(need: Taken, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      const giveUp = (): void => reject(signal.reason as Error);
      signal.addEventListener('abort', giveUp);
      this.waiting.push({ need, admit: () => resolve(signal.removeEventListener('abort', giveUp)) });
      this.admit();
    });
  }

  /** First come, first served among those that clash, so that a check that must run alone is not starved. */
  private admit(): void {
    const passedOver: typeof this.waiting = [];
    for (const waiter of this.waiting) {
      const { need } = waiter;
      const checks = new Set([...this.taken].filter(({ check }) => check).map(({ dir }) => dir)).size;
      const rivals = [...this.taken, ...passedOver.map((other) => other.need)];
      if (rivals.some((rival) => clash(need, rival)) || checks >= (need.check?.cap ?? Infinity)) {
        passedOver.push(waiter);
      } else {
        this.enter(need);
        waiter.admit();
      }
    }
    this.waiting = passedOver;
  }

  private enter(turn: Taken): void {
    for (const other of this.taken) if (other.check && turn.check) other.overlapped = turn.overlapped = true;
    this.taken.add(turn);
  }

  private leave(turn: Taken): void {
    this.taken.delete(turn);
    this.waiting = this.waiting.filter(({ need }) => need !== turn);
    this.admit();
  }
}

async function ended(dir: string): Promise<void> {
  while (liveJobs(dirname(dir)).some((job) => job.dir === dir)) await sleep(ORPHAN_POLL_MS, undefined, { ref: false });
}
