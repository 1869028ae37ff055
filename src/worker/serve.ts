// The worker process, in the foreground or the background.
import { setTimeout as sleep } from 'node:timers/promises';
import { createActivities } from '../../activities';
import { messageOf } from '../errors';
import { rememberRemote, type Repository } from '../store/repository';
import { hostQueue, sharedQueue } from '../temporal/queues';
import { externalSettings } from '../temporal/settings';
import { takeRequests } from './control';
import { maintainWorker } from './maintain';
import { WorkerMemory } from './memory';
import { reapOrphans } from './orphans';
import { Pollers } from './pollers';
import { recordWorker, type WorkerRecord } from './record';
import { openRelay } from './relay';
import { connectWorker, installRuntime, log } from './runtime';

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
  let pollers: Pollers | undefined;
  try {
    const reason = await new Promise<string>((stop, fail) => {
      for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => stop(`got ${signal}`));
      maintainWorker(repo).then(stop, fail);
      start(repo, claim, options, stopping.signal, fail).then((started) => (pollers = started), fail);
    });
    log(`Stopping: ${reason}. Running agents carry on.`);
  } finally {
    stopping.abort();
    await Promise.race([pollers?.stop(), sleep(SHUTDOWN_MS)]);
  }
}

async function start(
  repo: Repository,
  claim: WorkerRecord,
  { remote, metrics, maxNodes, onReady }: WorkerOptions,
  signal: AbortSignal,
  fail: (error: unknown) => void,
): Promise<Pollers> {
  installRuntime(metrics);
  const settings = externalSettings() ?? { address: await openRelay(), namespace: 'default', credentials: {} };
  // The folder that it was started in may be removed while it lives.
  if (claim.mode === 'background') process.chdir(repo.dir);
  const { client, workerOn } = await connectWorker(settings);

  const memory = new WorkerMemory(repo, client, maxNodes);
  const activities = createActivities(memory);
  const pollers = new Pollers((taskQueue) => workerOn(taskQueue, activities), fail);
  const pollRemote = async (name: string): Promise<void> => {
    const queue = memory.remotes.get(name) ?? (await sharedQueue(repo, name));
    memory.remotes.set(name, queue);
    rememberRemote(repo, name);
    await pollers.poll(queue);
  };

  const remembered = new Set(claim.remotes);
  const recordReady = (): Promise<void> => recordWorker(repo, { ...claim, state: 'ready', remotes: [...remembered] });
  await takeRequests(repo, async (request) => {
    if (request.kind === 'environment') return void memory.environments.set(request.run, request.env);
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
  reapOrphans(memory, signal).catch(fail);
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
