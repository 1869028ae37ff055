// An activity's work runs as an errand, apart from the attempt that asked for it. When Temporal times an attempt
// out, as after a freeze, the next one joins the errand rather than racing it. Only a real cancel ends its jobs.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isUserError } from '../src/errors';
import { diskIsFull } from '../src/os/disk';
import { readDocumentFile, writeDocumentFile } from '../src/os/documents';
import { jobsDir, type Run } from '../src/store/runs';
import { isRemoteError } from '../src/git/git';
import { stopJob } from '../src/jobs/job';
import type { RunContext } from './context';
import type { ResourceLocks } from '../src/jobs/resource-locks';

export interface Operation extends RunContext {
  /** Stable across Temporal's retries and resets. */
  key: string;
  /** The id of the workflow that wants it. */
  owner: string;
  signal: AbortSignal;
  turns: ResourceLocks;
  /** The folder of a job, which is stopped if the errand is. */
  job(name: string): string;
  /** Starts another errand, which lasts as long as the run, and does not wait for it. */
  meanwhile(key: string, work: (operation: Operation) => Promise<unknown>): void;
}

export interface Underway<T = unknown> {
  run: string;
  owner: string;
  node: string | null;
  result: Promise<T>;
  /** Returns once its jobs have ended. */
  stop(): Promise<void>;
}

/** A git process may be killed, or a disk be full for a moment. Every step is safe to repeat. */
const PAUSES_MS = [50, 500, 2000];
/** A remote gets two minutes, since networks drop out for longer. */
const REMOTE_PAUSES_MS = [...PAUSES_MS, ...Array<number>(24).fill(5000)];

export async function withRetries<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  for (let failures = 0; ; failures++) {
    try {
      return await work();
    } catch (error) {
      const pause = (isRemoteError(error) ? REMOTE_PAUSES_MS : PAUSES_MS)[failures];
      if (pause === undefined || signal?.aborted || isUserError(error)) throw error;
      await sleep(pause, undefined, { signal });
    }
  }
}

const ROOM_POLL_MS = 1000;

/** Waits out a full disk. Giving up would cost a finished call, whose work could not be saved. */
async function withRoom<T>(work: () => Promise<T>, signal: AbortSignal): Promise<T> {
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (!diskIsFull()) throw error;
      while (diskIsFull()) await sleep(ROOM_POLL_MS, undefined, { signal });
    }
  }
}

export class Operations {
  private readonly underway = new Map<string, Underway>();

  constructor(private readonly turns: ResourceLocks) {}

  /** Starts the errand, or joins it. */
  take<T>(
    context: RunContext,
    { key, owner, node }: { key: string; owner: string; node: string | null },
    work: (operation: Operation) => Promise<T>,
  ): Underway<T> {
    const name = `${context.run.id} ${key}`;
    const known = this.underway.get(name);
    if (known) return known as Underway<T>;

    const abort = new AbortController();
    const jobs = new Set<string>();
    const operation: Operation = {
      ...context,
      ...{ key, owner, signal: abort.signal, turns: this.turns },
      job(jobName) {
        const dir = join(jobsDir(context.run), jobName);
        jobs.add(dir);
        return dir;
      },
      meanwhile: (other, aside) => void this.take(context, { key: other, owner: context.plan.workflowId, node }, aside),
    };
    const result = withRetries(() => withRoom(() => work(operation), abort.signal), abort.signal).finally(async () => {
      if (abort.signal.aborted) await Promise.all([...jobs].filter(existsSync).map(stopJob));
      this.underway.delete(name);
    });
    const ended = result.then(ignore, ignore);
    const stop = (): Promise<void> => (abort.abort(), ended);
    const underway = { run: context.run.id, owner, node, result, stop };
    this.underway.set(name, underway);
    return underway;
  }

  all(): Underway[] {
    return [...this.underway.values()];
  }

  async stop(matches: (operation: Underway) => boolean): Promise<void> {
    await Promise.all(
      this.all()
        .filter(matches)
        .map((operation) => operation.stop()),
    );
  }
}

const ignore = (): void => {};

export const resultsDir = (run: Run): string => join(run.dir, 'results');
const resultFile = ({ run }: RunContext, name: string): string => join(resultsDir(run), `${name}.json`);

export const recall = <T>(context: RunContext, name: string): T | undefined =>
  readDocumentFile<{ result: T }>(resultFile(context, name))?.result;

export const keep = (context: RunContext, name: string, result: unknown): Promise<void> =>
  writeDocumentFile(resultFile(context, name), { result });

/** Work whose result outlives the worker, so that asking again after a crash gives the same answer. */
export async function once<T>(context: RunContext, name: string, work: () => Promise<T>): Promise<T> {
  const known = recall<T>(context, name);
  if (known !== undefined) return known;
  const result = await work();
  await keep(context, name, result);
  return result;
}
