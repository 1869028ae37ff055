// The worker process, in the foreground or the background.
import { setTimeout as sleep } from 'node:timers/promises';
import { createActivities } from '../../activities';
import { createPullActivities } from '../../activities/pull-request';
import { messageOf } from '../errors';
import { stopJobs } from '../jobs/job';
import { holderOf } from '../os/file-lock';
import { rememberRemote, type Repository } from '../store/repository';
import { isRunId, jobsDir, recordedRunIds, unreadRun } from '../store/runs';
import type { StoreFinder } from '../temporal/codec';
import { hostQueue, sharedQueue } from '../temporal/queues';
import { externalSettings } from '../temporal/settings';
import { takeRequests } from './control';
import { RunEnvironments } from './environments';
import { thisLaunch } from './launch';
import { maintainWorker } from './maintain';
import { WorkerMemory } from './memory';
import { Pollers } from './pollers';
import { EMBEDDED, hasLostCheckout, reasonToStop, recordWorker, startLock, type WorkerRecord } from './record';
import { openRelay } from './relay';
import { makeRounds } from './rounds';
import { connectWorker, installRuntime, log } from './runtime';
import { ServerKeeper } from './server-keeper';
import { stopWatchdog } from './watchdog-link';

export interface WorkerOptions {
  remote?: string;
  metrics?: string;
  maxNodes?: number;
  onReady: () => void;
}

/** How long the server has to acknowledge a shutdown. Otherwise it notices when heartbeats time out. */
const SHUTDOWN_MS = 1500;
/** After this long, the command that asked for a run's workflow starts it itself. */
const START_MS = 5000;
const REMOTE_RETRY_MS = 10_000;

/** Works until a signal, or until there is nothing to serve. The caller holds the repository's worker lock. */
export async function serve(repo: Repository, claim: WorkerRecord, options: WorkerOptions): Promise<void> {
  const stopping = new AbortController();
  const { signal } = stopping;
  const environments = new RunEnvironments(repo, claim.mode === 'background' ? thisLaunch() : undefined);
  const server = new ServerKeeper(repo);
  let pollers: Pollers | undefined;
  try {
    const reason = await new Promise<string>((stop, fail) => {
      for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => stop(`got ${name}`));
      maintainWorker(repo, environments, signal).then(stop, fail);
      if (claim.server === EMBEDDED) server.keepUp(signal).catch(fail);
      start(repo, claim, options, environments, { signal, fail }).then((started) => (pollers = started), fail);
    });
    log(`Stopping: ${reason}.${reasonToStop(repo) ? '' : ' Running agents carry on.'}`);
    stopping.abort();
    // If another worker is to follow, the watchdog has its environments.
    if (!holderOf(startLock(repo)) && !hasLostCheckout(repo)) await stopWatchdog(repo);
  } finally {
    stopping.abort();
    await Promise.race([pollers?.stop(), sleep(SHUTDOWN_MS)]);
  }
  if (reasonToStop(repo)) await leaveNothingRunning(repo, server);
}

/** With the repository or the state folder gone, no worker will adopt the jobs. */
async function leaveNothingRunning(repo: Repository, server: ServerKeeper): Promise<void> {
  const runs = recordedRunIds(repo)
    .filter(isRunId)
    .map((id) => unreadRun(repo, id));
  await Promise.all(runs.map((run) => stopJobs(jobsDir(run), () => true)));
  await server.stopIfForgotten();
}

async function start(
  repo: Repository,
  claim: WorkerRecord,
  { remote, metrics, maxNodes, onReady }: WorkerOptions,
  environments: RunEnvironments,
  { signal, fail }: { signal: AbortSignal; fail: (error: unknown) => void },
): Promise<Pollers> {
  installRuntime(metrics);
  const settings = externalSettings() ?? { address: await openRelay(), namespace: 'default', credentials: {} };
  // The folder that it was started in may be removed while it lives.
  if (claim.mode === 'background') process.chdir(repo.dir);
  const [{ client, workerOn }] = await Promise.all([connectWorker(settings), environments.recall()]);

  const memory = new WorkerMemory(repo, client, environments, maxNodes);
  const activities = { ...createActivities(memory), ...createPullActivities(memory) };
  const findStore: StoreFinder = (id) => memory.findRun(id).then((run) => run && memory.storeOf(run));
  const pollers = new Pollers((taskQueue) => workerOn(taskQueue, activities, findStore), fail);
  const pollRemote = async (name: string): Promise<void> => {
    const queue = memory.remotes.get(name) ?? (await sharedQueue(repo, name));
    memory.remotes.set(name, queue);
    rememberRemote(repo, name);
    await pollers.poll(queue);
  };

  const remembered = new Set(claim.remotes);
  const recordReady = (): Promise<void> => recordWorker(repo, { ...claim, state: 'ready', remotes: [...remembered] });
  await takeRequests(repo, async (request) => {
    if (request.kind === 'environment')
      return request.ifLost && environments.of(request.run) ? undefined : environments.set(request.run, request.env);
    if (request.kind === 'stop') return memory.operations.stop(({ run }) => run === request.run);
    if (request.kind === 'start')
      return void (await client.withDeadline(Date.now() + START_MS, () =>
        client.workflow.start('run', request.options),
      ));
    await pollRemote(request.remote);
    if (remembered.has(request.remote)) return;
    remembered.add(request.remote);
    await recordReady();
  });

  if (remote !== undefined) await pollRemote(remote).then(() => remembered.add(remote));
  for (const earlier of claim.remotes) void pollWhenReachable(pollRemote, earlier);
  await pollers.poll(hostQueue(repo));
  await recordReady();
  makeRounds(memory, signal).catch(fail);
  onReady();
  return pollers;
}

/** A remote from an earlier start may be out of reach now, and that must not hold up local runs. */
async function pollWhenReachable(pollRemote: (remote: string) => Promise<void>, remote: string): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await pollRemote(remote);
    } catch (error) {
      if (attempt === 1) log(`Not yet working on the runs shared through ${remote}: ${messageOf(error)}`);
      await sleep(REMOTE_RETRY_MS);
    }
  }
}
