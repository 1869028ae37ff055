// Requests between execgraph's own processes: JSON over a Unix socket, in a folder that only the user can enter. What
// goes through one reaches neither the disk nor Temporal.
import { once } from 'node:events';
import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { createServer, type IncomingMessage, request } from 'node:http';
import { basename, dirname, join } from 'node:path';
import { json, text } from 'node:stream/consumers';
import { hasCode, isUserError, messageOf, UserError } from '../errors';

/** macOS allows 104 bytes for a socket's path, Linux 108. */
const MAX_PATH_BYTES = 100;
const STATUS = { ok: 200, badInput: 400, failed: 500 };

/** The text of the answer, or undefined if nothing listens. */
export async function ask(socket: string, message: object, timeoutMs: number): Promise<string | undefined> {
  try {
    return await withShortPath(socket, async (socketPath) => {
      const call = request({ socketPath, method: 'POST', agent: false, timeout: timeoutMs });
      call
        .on('timeout', () => call.destroy(new Error(`nothing came in ${timeoutMs / 1000} s`)))
        .end(JSON.stringify(message));
      const [response] = (await once(call, 'response')) as [IncomingMessage];
      const answer = await text(response);
      if (response.statusCode === STATUS.ok) return answer;
      throw new UserError(response.statusCode === STATUS.badInput ? 'badInput' : 'failed', answer);
    });
  } catch (error) {
    if (hasCode(error, 'ECONNREFUSED', 'ECONNRESET', 'EPIPE', 'ENOENT')) return undefined;
    throw error;
  }
}

/** For the process that holds the socket's lock. It listens until the process ends. */
export async function answer<Message>(socket: string, handle: (message: Message) => Promise<unknown>): Promise<void> {
  const server = createServer((incoming, response) => {
    json(incoming)
      .then((message) => handle(message as Message))
      .then(
        (result) => response.end(JSON.stringify(result)),
        (error) => response.writeHead(STATUS[isUserError(error) ? error.kind : 'failed']).end(messageOf(error)),
      );
  });
  rmSync(socket, { force: true });
  await withShortPath(socket, (path) => once(server.listen(path).unref(), 'listening'));
}

/** A socket with a long path is reached through a short link, for just as long as it takes to bind or to call. */
async function withShortPath<T>(socket: string, use: (path: string) => Promise<T>): Promise<T> {
  if (Buffer.byteLength(socket) <= MAX_PATH_BYTES) return use(socket);
  // Not TMPDIR, whose path may be long too.
  const shortcut = mkdtempSync('/tmp/execgraph-');
  try {
    symlinkSync(dirname(socket), join(shortcut, 'to'));
    return await use(join(shortcut, 'to', basename(socket)));
  } finally {
    rmSync(shortcut, { recursive: true });
  }
}
