// Keeping one worker up for a repository.
import { type ChildProcess } from 'node:child_process';
import { failed } from '../errors';
import { holderOf, withLock } from '../os/file-lock';
import { stopProcess } from '../os/processes';
import { logExcerpt } from '../os/service-logs';
import type { Tell } from '../os/tell';
import { waitFor } from '../os/wait';
import { type Repository, workerLock } from '../store/repository';
import { currentBuild } from './build';
import { launchWorker, thisLaunch, hasExited } from './launch';
import { runningWorker, startLock, workerLog, type WorkerRecord } from './record';
import { whyNotReplace } from './replacing';

/** A worker may be killed as it starts, or lose its server just then. */
const ATTEMPTS = 3;
const START_LIMIT_MS = 90_000;

/**
 * Not the worker's memory but a command's: the kinds of worker that it has found or started. It replaces a worker only
 * once, or two commands of different builds that watch one run would replace each other's worker for ever.
 */
const satisfied = new Set<string>();

const kindOfWorker = (repo: Repository, server: string, build: string): string =>
  JSON.stringify([repo.key, server, build]);

/** The repository's worker, unless there is none or it is due to be replaced. */
export function suitableWorker(repo: Repository, server: string): WorkerRecord | undefined {
  const worker = runningWorker(repo);
  const build = currentBuild();
  const wanted = kindOfWorker(repo, server, build);
  if (worker?.mode === 'foreground' && worker.server !== server) {
    throw failed(
      `\`execgraph worker\` (pid ${worker.process.pid}) serves this repository on ${worker.server}, and this shell uses ${server}. Stop it, or use the same TEMPORAL_* settings.`,
    );
  }
  const matches = worker?.mode === 'foreground' || (worker?.server === server && worker.build === build);
  if (matches) satisfied.add(wanted);
  return satisfied.has(wanted) ? worker : undefined;
}

/** Returns a worker that is polling. It needs no server to start, only to get ready. */
export function ensureWorker(
  repo: Repository,
  server: string,
  options: { tell?: Tell; signal?: AbortSignal },
): Promise<WorkerRecord> {
  const start = async (): Promise<WorkerRecord> => {
    for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
      const child = suitableWorker(repo, server) ? undefined : await replace(repo, server, options.tell);
      const worker = await becomeReady(repo, child, options.signal);
      if (worker) return suitableWorker(repo, server) ?? worker;
    }
    throw failed(`The worker exits as it starts:\n${logExcerpt(workerLog(repo))}`);
  };
  const onWait = (pid?: number): void => options.tell?.(`Waiting for process ${pid}, which is starting the worker…`);
  return withLock(startLock(repo), start, { onWait });
}

/** Returns the new worker's process, or nothing if the old worker stays. */
async function replace(repo: Repository, server: string, tell?: Tell): Promise<ChildProcess | undefined> {
  const old = runningWorker(repo);
  const why = old && (await whyNotReplace(repo, old, server));
  if (why) {
    const advice = 'To replace it anyway, run `execgraph down` first.';
    if (old.server !== server) throw failed(`The worker serves ${old.server}, and stays: ${why}. ${advice}`);
    tell?.(`Warning: the worker of another build stays: ${why}. ${advice}`);
    satisfied.add(kindOfWorker(repo, server, currentBuild()));
    return undefined;
  }
  if (old) {
    tell?.('Replacing a worker of another build or server. Running agents carry on.');
    await stopProcess(old.process);
  }
  return launchWorker(repo, thisLaunch());
}

/** `undefined` once no worker is left to wait for. */
async function becomeReady(
  repo: Repository,
  child: ChildProcess | undefined,
  signal?: AbortSignal,
): Promise<WorkerRecord | undefined> {
  const outcome = await waitFor(() => {
    const worker = runningWorker(repo);
    if (worker?.state === 'ready') return worker;
    const isStarting = (child && !hasExited(child)) || holderOf(workerLock(repo));
    return isStarting ? signal?.aborted && 'abandoned' : 'gone';
  }, START_LIMIT_MS);
  if (outcome === 'gone') return undefined;
  if (typeof outcome === 'object') return outcome;
  child?.kill('SIGKILL');
  throw failed(`The worker did not get ready. Run \`execgraph down\`, then try again. Its log is ${workerLog(repo)}`);
}
