// The watchdog: a small process beside a background worker. If that dies while a run is open or a pull request is followed, it starts another, and
// gives it the runs' environments. The worker in turn restarts the server and the watchdog.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { holderOf, tryLock } from '../os/file-lock';
import { logExcerpt } from '../os/service-logs';
import { waitFor } from '../os/wait';
import { type KnownRun, KnownRuns } from '../store/known-runs';
import type { Repository } from '../store/repository';
import { noteStall } from '../store/stalls';
import { BackOff } from './back-off';
import { hasExited, type Launch, launchWorker } from './launch';
import { runningWorker, startLock, workerLog } from './record';
import { answer } from './socket';
import { type Kept, watchdogLock, type WatchdogRequest, watchdogSocket } from './watchdog-link';

const POLL_MS = 250;
const START_LIMIT_MS = 60_000;

/** The worktree that the last worker was started from may be gone, while the repository has others. */
function withCheckout(repo: Repository, runs: KnownRun[]): Repository {
  const checkouts = [repo.root, ...runs.map(({ run }) => run.refs.root), dirname(repo.gitDir)];
  return { ...repo, root: checkouts.find((folder) => existsSync(join(folder, '.git'))) ?? repo.root };
}

/** Holds the lock that commands start a worker under, so that a worker which is being replaced is left alone. */
async function restart(repo: Repository, launch: Launch): Promise<void> {
  const release = tryLock(startLock(repo));
  if (!release) return;
  try {
    if (runningWorker(repo)) return;
    const child = launchWorker(repo, launch);
    await waitFor(() => runningWorker(repo) ?? hasExited(child), START_LIMIT_MS);
  } finally {
    release();
  }
}

async function watch(repo: Repository): Promise<void> {
  if (!tryLock(watchdogLock(repo))) return;
  let kept: Kept | undefined;
  await answer(watchdogSocket(repo), (request: WatchdogRequest) => {
    if (request.kind === 'keep') kept = request.kept;
    return Promise.resolve(request.kind === 'recall' ? (kept?.environments ?? {}) : undefined);
  });
  // It ends only between two rounds, so that `down` finds a worker that it has just started.
  let isStopped = false;
  process.on('SIGTERM', () => (isStopped = true));
  const [runs, backOff] = [new KnownRuns(repo), new BackOff()];
  const note = (reason: string | undefined): Promise<unknown> =>
    Promise.allSettled(runs.open().map(({ run }) => noteStall(run, 'service', reason)));
  let hasNoted = false;
  while (!isStopped && holderOf(watchdogLock(repo))?.pid === process.pid && existsSync(repo.gitDir)) {
    const worker = runningWorker(repo);
    if (worker?.state === 'ready' && hasNoted) {
      await note(undefined);
      hasNoted = false;
    }
    // While a command starts a worker, however slowly, none has failed.
    const isDown = !worker && !holderOf(startLock(repo));
    if (isDown && (!kept || !runs.needServices())) return;
    if (isDown && kept && backOff.isDue()) {
      if (backOff.keepsFailing()) {
        await note(`The worker keeps ending, and is started again at times:\n${logExcerpt(workerLog(repo))}`);
        hasNoted = true;
      }
      backOff.tried();
      await restart(withCheckout(repo, runs.open()), kept.launch).catch(() => {});
    }
    await sleep(POLL_MS);
  }
}

void watch(JSON.parse(process.argv[2] ?? '') as Repository).finally(() => process.exit());
