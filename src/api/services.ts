import { setTimeout as sleep } from 'node:timers/promises';
import { connect, externalServer, findServer, type Server } from '../temporal/connection';
import type { Repository } from '../store/repository';
import { ensureServer } from '../temporal/server/embedded';
import { type OnProgress, temporalProgram } from '../temporal/server/program';
import { runningServer } from '../temporal/server/record';
import { ensureWorker, suitableWorker } from '../worker/background';
import { serveRemote } from '../worker/control';
import { EMBEDDED, runningWorker, serverName, type WorkerRecord } from '../worker/record';

const LOOK_EVERY_MS = 250;

export interface Services {
  server: Server;
  workers: { pid: number }[];
}

/**
 * Starts whatever is missing in the background: the embedded server, unless a Temporal is configured, and the
 * repository's worker. When both are up it only reads a few files.
 */
export async function ensureServices(
  repo: Repository,
  { remote, progress }: { remote?: string; progress?: OnProgress } = {},
): Promise<Services> {
  const external = await externalServer();
  let server = await findServer();
  let worker = suitableWorker(repo, serverName(external));
  if (!server || worker?.state !== 'ready') [server, worker] = await start(repo, external, progress);
  if (remote !== undefined) await serveRemote(repo, remote);
  return { server, workers: [{ pid: worker.process.pid }] };
}

/** Whether a service has died. It only reads a few files, so it can be asked often. */
export function serviceIsDown(repo: Repository): boolean {
  const worker = runningWorker(repo);
  return !worker || (worker.server === EMBEDDED && !runningServer());
}

/** The server alone, known to answer. */
export async function reachServer(progress?: OnProgress): Promise<Server> {
  const external = await externalServer();
  if (!external) return ensureServer(progress);
  await (await connect(external)).close();
  return external;
}

async function start(repo: Repository, external?: Server, progress?: OnProgress): Promise<[Server, WorkerRecord]> {
  // What is most likely to fail comes before anything is started.
  if (external) return [await reachServer(), await ensureWorker(repo, serverName(external), { progress })];
  if (!(await findServer())) await temporalProgram(progress);

  const noServer = new AbortController();
  const starting = ensureWorker(repo, EMBEDDED, { progress, signal: noServer.signal });
  const settled = Promise.allSettled([starting]);
  try {
    // The two start side by side. The worker gets ready only with a server, so one that dies meanwhile is revived.
    do {
      await ensureServer(progress);
    } while (!(await Promise.race([settled, sleep(LOOK_EVERY_MS, undefined, { ref: false })])));
  } finally {
    noServer.abort();
    await settled;
  }
  const worker = await starting;
  return [await ensureServer(progress), worker];
}
