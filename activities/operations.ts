// An operation is the body of an activity. It runs once under a key, apart from the attempt that started it: when
// Temporal times an attempt out, as after a laptop's sleep, the next attempt joins the operation instead of racing it.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { failed } from '../src/errors';
import { withGitSignal } from '../src/git/git';
import { stopJob } from '../src/jobs/job';
import type { Supervisors } from '../src/jobs/launch';
import type { ResourceLocks } from '../src/jobs/resource-locks';
import { jobsDir } from '../src/store/runs';
import type { RunContext } from './context';
import { withDiskSpace, withRetries } from './retries';

/** What all jobs on this host share. */
interface JobServices {
  resourceLocks: ResourceLocks;
  supervisors: Supervisors;
}

export interface Operation extends RunContext, JobServices {
  /** The same across Temporal's retries and resets. */
  key: string;
  /** The id of the workflow that asked for it. */
  owner: string;
  /** Aborts when the operation is stopped. */
  signal: AbortSignal;
  /** The folder of a job, which is stopped if the operation is. */
  jobDir(name: string): string;
  /** Starts another operation, which may last as long as the run, and does not wait for it. */
  startBackground(key: string, body: (operation: Operation) => Promise<unknown>): void;
}

export interface RunningOperation<T = unknown> {
  run: string;
  owner: string;
  node: string | null;
  result: Promise<T>;
  /** Returns once its jobs have ended. */
  stop(): Promise<unknown>;
}

export class Operations {
  private readonly running = new Map<string, RunningOperation>();

  /** `whyNotWork` is asked before each attempt, since one would make again the folders that a user has removed. */
  constructor(
    private readonly services: JobServices,
    private readonly whyNotWork = (): string | undefined => undefined,
  ) {}

  startOrJoin<T>(
    context: RunContext,
    { key, owner, node }: { key: string; owner: string; node: string | null },
    body: (operation: Operation) => Promise<T>,
  ): RunningOperation<T> {
    const name = `${context.run.id} ${key}`;
    const known = this.running.get(name);
    if (known) return known as RunningOperation<T>;

    const abort = new AbortController();
    const { signal } = abort;
    const jobs = new Set<string>();
    const operation: Operation = {
      ...{ ...context, ...this.services, key, owner, signal },
      jobDir(jobName) {
        const dir = join(jobsDir(context.run), jobName);
        jobs.add(dir);
        return dir;
      },
      startBackground: (otherKey, otherBody) =>
        void this.startOrJoin(context, { key: otherKey, owner: context.plan.workflowId, node }, otherBody),
    };
    const attempt = (): Promise<T> => {
      const why = this.whyNotWork();
      if (why !== undefined) throw failed(`The worker is stopping: ${why}.`);
      return withDiskSpace(() => withGitSignal(signal, () => body(operation)), signal);
    };
    const result = withRetries(attempt, signal).finally(async () => {
      if (signal.aborted) await Promise.all([...jobs].filter(existsSync).map(stopJob));
      this.running.delete(name);
    });
    const ended = Promise.allSettled([result]);
    const running = { run: context.run.id, owner, node, result, stop: () => (abort.abort(), ended) };
    this.running.set(name, running);
    return running;
  }

  list(): RunningOperation[] {
    return [...this.running.values()];
  }

  /** The workflows that a run's operations are running for. */
  ownersIn(run: string): string[] {
    return this.list().flatMap((operation) => (operation.run === run ? operation.owner : []));
  }

  async stop(matches: (operation: RunningOperation) => boolean): Promise<void> {
    const matching = this.list().filter(matches);
    await Promise.all(matching.map((operation) => operation.stop()));
  }
}
