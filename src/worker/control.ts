// What commands ask of a repository's worker.
import type { WorkflowStartOptions } from '@temporalio/client';
import { failed, isUserError, messageOf } from '../errors';
import type { Repository } from '../store/repository';
import { runningWorker, workerFile, workerIsUp } from './record';
import { answer, ask } from './socket';

export type WorkerRequest =
  | { kind: 'environment'; run: string; env: NodeJS.ProcessEnv; ifLost?: true }
  | { kind: 'remote'; remote: string }
  | { kind: 'start'; options: WorkflowStartOptions }
  | { kind: 'stop'; run: string };

const TIMEOUT_MS = 30_000;

/** The run's jobs get this environment from now on. */
export const sendEnvironment = (repo: Repository, run: string, env = process.env): Promise<boolean> =>
  send(repo, { kind: 'environment', run, env });

/** The same, if the run has none. A worker of the released build would take it in any case. */
export const offerEnvironment = async (repo: Repository, run: string): Promise<boolean> =>
  runningWorker(repo)?.age !== undefined && send(repo, { kind: 'environment', run, env: process.env, ifLost: true });

/** Returns once the worker takes work from the runs that are shared through this remote. */
export const serveRemote = (repo: Repository, remote: string): Promise<boolean> =>
  send(repo, { kind: 'remote', remote });

/** Saves a command the 0.3 s of loading Temporal's client. False if the worker did not start the workflow. */
export const startThroughWorker = (repo: Repository, options: WorkflowStartOptions): Promise<boolean> =>
  send(repo, { kind: 'start', options }).catch(() => false);

/** Returns once the worker does nothing more for the run. */
export const stopOperations = (repo: Repository, run: string, timeoutMs: number): Promise<boolean> =>
  send(repo, { kind: 'stop', run }, timeoutMs);

/** False if no worker is up. */
async function send(repo: Repository, message: WorkerRequest, timeoutMs = TIMEOUT_MS): Promise<boolean> {
  try {
    return workerIsUp(repo) && (await ask(workerFile(repo, 'socket'), message, timeoutMs)) !== undefined;
  } catch (error) {
    if (isUserError(error)) throw error;
    throw failed(`The worker does not answer (${messageOf(error)}). Run \`execgraph down\`, then try again.`);
  }
}

export const takeRequests = (repo: Repository, handle: (request: WorkerRequest) => Promise<void>): Promise<void> =>
  answer(workerFile(repo, 'socket'), handle);
