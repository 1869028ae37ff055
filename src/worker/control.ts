// How commands speak to a repository's worker: a Unix socket in a folder that only the user can enter. What goes
// through it reaches neither the disk nor Temporal.
import { once } from 'node:events';
import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { createServer, type IncomingMessage, request } from 'node:http';
import { dirname, join } from 'node:path';
import { json, text } from 'node:stream/consumers';
import type { WorkflowStartOptions } from '@temporalio/client';
import { failed, hasCode, isUserError, messageOf, UserError } from '../errors';
import type { Repository } from '../store/repository';
import { workerFile, workerIsUp } from './record';

export type WorkerRequest =
  | { kind: 'environment'; run: string; env: NodeJS.ProcessEnv }
  | { kind: 'remote'; remote: string }
  | { kind: 'start'; options: WorkflowStartOptions };

/** macOS allows 104 bytes for a socket's path, Linux 108. */
const MAX_PATH_BYTES = 100;
const TIMEOUT_MS = 60_000;
const STATUS = { ok: 200, badInput: 400, failed: 500 };

/** The run's jobs get this environment for as long as the worker lives. */
export const sendEnvironment = (repo: Repository, run: string, env = process.env): Promise<boolean> =>
  send(repo, { kind: 'environment', run, env });

/** Returns once the worker takes work from the runs that are shared through this remote. */
export const serveRemote = (repo: Repository, remote: string): Promise<boolean> =>
  send(repo, { kind: 'remote', remote });

/** Saves a command the 0.3 s of loading Temporal's client. False if the worker did not start the workflow. */
export const startThroughWorker = (repo: Repository, options: WorkflowStartOptions): Promise<boolean> =>
  send(repo, { kind: 'start', options }).catch(() => false);

/** False if no worker is up. */
async function send(repo: Repository, message: WorkerRequest): Promise<boolean> {
  if (!workerIsUp(repo)) return false;
  try {
    await withSocketPath(repo, async (socketPath) => {
      const call = request({ socketPath, method: 'POST', agent: false, timeout: TIMEOUT_MS });
      call.on('timeout', () => call.destroy(new Error('it is silent'))).end(JSON.stringify(message));
      const [response] = (await once(call, 'response')) as [IncomingMessage];
      const reason = await text(response);
      if (response.statusCode === STATUS.ok) return;
      throw new UserError(response.statusCode === STATUS.badInput ? 'badInput' : 'failed', reason);
    });
    return true;
  } catch (error) {
    if (isUserError(error)) throw error;
    if (hasCode(error, 'ECONNREFUSED', 'ECONNRESET', 'EPIPE')) return false;
    throw failed(`The worker does not answer (${messageOf(error)}). Run \`execgraph down\`, then try again.`);
  }
}

/** For the worker that holds the repository's lock. It listens until the process ends. */
export async function takeRequests(repo: Repository, handle: (request: WorkerRequest) => Promise<void>): Promise<void> {
  const server = createServer((incoming, response) => {
    json(incoming)
      .then((message) => handle(message as WorkerRequest))
      .then(
        () => response.end(),
        (error) => response.writeHead(STATUS[isUserError(error) ? error.kind : 'failed']).end(messageOf(error)),
      );
  });
  rmSync(workerFile(repo, 'socket'), { force: true });
  await withSocketPath(repo, (path) => once(server.listen(path).unref(), 'listening'));
}

/** A socket with a long path is reached through a short link, for just as long as it takes to bind or to call. */
async function withSocketPath(repo: Repository, use: (path: string) => Promise<unknown>): Promise<unknown> {
  const path = workerFile(repo, 'socket');
  if (Buffer.byteLength(path) <= MAX_PATH_BYTES) return use(path);
  // Not TMPDIR, whose path may be long too.
  const shortcut = mkdtempSync('/tmp/execgraph-');
  try {
    symlinkSync(dirname(path), join(shortcut, 'worker'));
    return await use(join(shortcut, 'worker', 'socket'));
  } finally {
    rmSync(shortcut, { recursive: true });
  }
}
