// Starting and stopping the background services: the embedded server and each repository's worker.
import { setTimeout as sleep } from 'node:timers/promises';
import { type ProcessId, stopProcess } from '../os/processes';
import type { Tell } from '../os/tell';
import { type Repository, repositoryFolders, repositoryIfAny } from '../store/repository';
import { requireAnswer } from '../temporal/connect';
import { externalServer, findServer, type Server } from '../temporal/connection';
import { ensureServer, stopServer } from '../temporal/server/embedded';
import { installedProgram, temporalProgram } from '../temporal/server/program';
import { runningServer } from '../temporal/server/record';
import { ensureWorker, suitableWorker } from '../worker/background';
import { offerEnvironment, serveRemote } from '../worker/control';
import { EMBEDDED, runningWorker, runningWorkers, serverName, type WorkerRecord } from '../worker/record';
import { stopWatchdog } from '../worker/watchdog-link';

const POLL_MS = 250;

export interface Services {
  server: Server;
  workers: { pid: number }[];
}

/**
 * Starts whatever is missing in the background: the embedded server, unless a Temporal is configured, and the
 * repository's worker. When both are up it only reads a few files. `run` gets this process's environment if it has none.
 */
export async function ensureServices(
  repo: Repository,
  { remote, run, tell }: { remote?: string; run?: string; tell?: Tell } = {},
): Promise<Services> {
  const external = await externalServer();
  let server = await findServer();
  let worker = suitableWorker(repo, serverName(external));
  if (!server || worker?.state !== 'ready') [server, worker] = await start(repo, external, tell);
  // A run's own agent has that of a workspace.
  if (run !== undefined && process.env.EXECGRAPH_NODE === undefined) await offerEnvironment(repo, run);
  if (remote !== undefined) await serveRemote(repo, remote);
  return { server, workers: [{ pid: worker.process.pid }] };
}

/** Whether a service has died. It only reads a few files, so it can be asked often. */
export function serviceIsDown(repo: Repository): boolean {
  const worker = runningWorker(repo);
  return !worker || (worker.server === EMBEDDED && !runningServer());
}

/** Starts only the server, or checks that the external one answers. */
export async function reachServer(tell?: Tell): Promise<Server> {
  const external = await externalServer();
  if (!external) return ensureServer(tell);
  await requireAnswer(external);
  return external;
}

async function start(repo: Repository, external?: Server, tell?: Tell): Promise<[Server, WorkerRecord]> {
  // What is most likely to fail comes before anything is started.
  if (external) return [await reachServer(), await ensureWorker(repo, serverName(external), { tell })];
  if (!(await findServer()) && !installedProgram()) await temporalProgram(tell);

  const noServer = new AbortController();
  const starting = ensureWorker(repo, EMBEDDED, { tell, signal: noServer.signal });
  const settled = Promise.allSettled([starting]);
  try {
    // Both start at once. The worker needs a server to get ready, so a server that dies meanwhile is restarted.
    do {
      await ensureServer(tell);
    } while (!(await Promise.race([settled, sleep(POLL_MS, undefined, { ref: false })])));
  } finally {
    noServer.abort();
    await settled;
  }
  const worker = await starting;
  return [await ensureServer(tell), worker];
}

/** Outside a repository, this starts only the server. */
export async function startServices(tell?: Tell): Promise<Services> {
  const repo = await repositoryIfAny();
  if (!repo) return { server: await reachServer(tell), workers: [] };
  // A running worker does not show that an external server is up.
  if (await externalServer()) await reachServer();
  return ensureServices(repo, { tell });
}

export interface Stopped {
  server: { pid: number } | null;
  workers: { pid: number }[];
}

/** Each of the two starts the other again, so the watchdog goes both before the worker and after it. */
async function stopWorker(dir: string): Promise<ProcessId[]> {
  await stopWatchdog({ dir });
  const worker = runningWorker({ dir });
  if (worker) await stopProcess(worker.process);
  await stopWatchdog({ dir });
  return worker ? [worker.process] : [];
}

/** Stops this repository's worker, or with `all` every worker, and then the server unless a worker still needs it. */
export async function stopServices(all = false): Promise<{ stopped: Stopped; serverIsUp: boolean }> {
  const repo = all ? undefined : await repositoryIfAny();
  const workers = (await Promise.all((repo ? [repo.dir] : repositoryFolders()).map(stopWorker))).flat();
  const pid = await stopServer(() => runningWorkers().some((worker) => worker.server === EMBEDDED));
  const stopped = { server: pid ? { pid } : null, workers: workers.map(({ pid }) => ({ pid })) };
  return { stopped, serverIsUp: runningServer() !== undefined };
}
