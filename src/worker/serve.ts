// The worker process, in the foreground or the background.
import { setTimeout as sleep } from 'node:timers/promises';
import { createHost } from '../../activities';
import { messageOf } from '../errors';
import type { Repository } from '../store/repository';
import { externalSettings } from '../temporal/settings';
import { takeRequests } from './control';
import { Queues } from './queues';
import { recordWorker, type WorkerRecord } from './record';
import { openRelay } from './relay';
import { installRuntime, joinTemporal, log } from './runtime';
import { maintainWorker } from './maintain';

export interface WorkerOptions {
  remote?: string;
  metrics?: string;
  maxNodes?: number;
  onReady: () => void;
}

/** How long the server gets to hear of a shutdown. Without that, it notices by a heartbeat's timeout. */
const FAREWELL_MS = 1500;
/** After this long, the command that asked for a run's workflow starts it itself. */
const START_MS = 5000;
const REMOTE_RETRY_MS = 10_000;

/** Works until a signal, or until there is nothing to serve. The caller holds the repository's worker lock. */
export async function serve(repo: Repository, claim: WorkerRecord, options: WorkerOptions): Promise<void> {
  const stopping = new AbortController();
  let queues: Queues | undefined;
  try {
    const reason = await new Promise<string>((stop, fail) => {
      for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => stop(`got ${signal}`));
      maintainWorker(repo).then(stop, fail);
      start(repo, claim, options, stopping.signal, fail).then((started) => (queues = started), fail);
    });
    log(`Stopping: ${reason}. Running agents carry on.`);
  } finally {
    stopping.abort();
    await Promise.race([queues?.stop(), sleep(FAREWELL_MS)]);
  }
}

async function start(
  repo: Repository,
  claim: WorkerRecord,
  { remote, metrics, maxNodes, onReady }: WorkerOptions,
  signal: AbortSignal,
  fail: (error: unknown) => void,
): Promise<Queues> {
  installRuntime(metrics);
  const settings = externalSettings() ?? { address: await openRelay(), namespace: 'default', credentials: {} };
  // The folder that it was started in may be removed while it lives.
  if (claim.mode === 'background') process.chdir(repo.dir);
  const { client, workerOn } = await joinTemporal(settings);

  const environments = new Map<string, NodeJS.ProcessEnv>();
  const queues: Queues = new Queues(repo, (taskQueue) => workerOn(taskQueue, host.activities), fail);
  const host = createHost({
    repo,
    client,
    maxNodes,
    environmentOf: (run) => environments.get(run) ?? process.env,
    remotes: () => queues.remotes(),
  });

  const remembered = new Set(claim.remotes);
  const recordReady = (): Promise<void> => recordWorker(repo, { ...claim, state: 'ready', remotes: [...remembered] });
  await takeRequests(repo, async (request) => {
    if (request.kind === 'environment') return void environments.set(request.run, request.env);
    if (request.kind === 'start')
      return void (await client.withDeadline(Date.now() + START_MS, () =>
        client.workflow.start('run', request.options),
      ));
    await queues.pollRemote(request.remote);
    if (remembered.has(request.remote)) return;
    remembered.add(request.remote);
    await recordReady();
  });

  if (remote !== undefined) await queues.pollRemote(remote).then(() => remembered.add(remote));
  for (const earlier of claim.remotes) void rejoin(queues, earlier);
  await queues.pollHost();
  await recordReady();
  host.reapOrphans(signal).catch(fail);
  onReady();
  return queues;
}

/** A remote from an earlier start may be out of reach now, and that must not hold up local runs. */
async function rejoin(queues: Queues, remote: string): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await queues.pollRemote(remote);
    } catch (error) {
      if (attempt === 1) log(`Not yet working on the runs shared through ${remote}: ${messageOf(error)}`);
      await sleep(REMOTE_RETRY_MS);
    }
  }
}
