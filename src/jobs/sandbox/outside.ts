// The half of a confined job that stays outside. It is the job's proxy, and ends as the job's program does. The sandbox
// ends with it, and like any job it outlives the supervisor and the worker.
import { readFileSync } from 'node:fs';
import { type Server, Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import type { ExitReason } from '../../policy/jobs';
import { MAX_REFUSALS, type Refusal, refusalText } from '../../policy/sandbox/refusals';
import { oneLine } from '../../text/excerpt';
import { tryWriteRecord } from '../folder';
import type { FromInside, OutsideInput, ToInside } from './model';
import { refusalsInOutput } from './printed-errors';
import type { Proxy } from './proxy';

/** Bubblewrap's own stderr. */
const ERRORS = 4;

const input = JSON.parse(readFileSync(0, 'utf8')) as OutsideInput;
const { confinement, argv, cwd, env, dir } = input;
const refusals = new Set<string>();
let hasStarted = false;
let proxy: Promise<Proxy> | undefined;

function record(ending?: ExitReason): void {
  if (dir !== undefined) tryWriteRecord(dir, 'sandbox', { refusals: [...refusals], ending });
}

function noteRefusal(refusal: Refusal): void {
  const line = refusalText(refusal, confinement.sandbox);
  if (refusals.has(line) || refusals.size === MAX_REFUSALS) return;
  refusals.add(line);
  record();
}

const tellInside = (message: ToInside): void => void process.send?.(message, () => undefined);

/** Most jobs make no connection, so the proxy is loaded for the first one. */
function serve(listener: Server, port?: number): void {
  listener.on('error', () => undefined);
  listener.on('connection', (socket) => {
    socket.on('error', () => socket.destroy()).allowHalfOpen = true;
    proxy ??= import('./proxy').then(({ Proxy }) => new Proxy(confinement, noteRefusal));
    void proxy.then((one) => (port === undefined ? one.accept(socket) : one.forward(socket, port)));
  });
}

function finish(ending: ExitReason): void {
  if (dir !== undefined) refusalsInOutput(dir, input).forEach(noteRefusal);
  else if (ending.kind === 'unstartable') console.error(ending.reason);
  record(ending);
  process.exit(ending.kind === 'exited' ? ending.code : 1);
}

/** The other half has gone without a word. Unless bubblewrap gave a reason, something killed it. */
async function finishAlone(): Promise<void> {
  const printed = hasStarted ? '' : await text(new Socket({ fd: ERRORS, writable: false }));
  const reason = oneLine(printed.trim().split('\n').at(-1) ?? '');
  const isKilled = reason === '' || /^Killed$/.test(reason);
  finish(
    isKilled
      ? { kind: 'signalled', signal: 'SIGKILL' }
      : { kind: 'unstartable', reason: `the sandbox could not start: ${reason}` },
  );
}

// The sandbox's own processes get a job's SIGINT directly, but not a terminal's.
for (const signal of ['SIGINT', 'SIGQUIT', 'SIGWINCH'] as const)
  process.on(signal, () => input.isInteractive && tellInside({ kind: 'signal', signal }));
process.on('SIGTSTP', () => undefined);
process.on('disconnect', () => void finishAlone());
process.on('message', (message: FromInside, listener) => {
  if (message.kind === 'ended') finish(message.ending);
  // From here on the job could be speaking for the other half.
  else if (hasStarted) return;
  else if (message.kind === 'started') hasStarted = true;
  else serve(listener as Server, message.kind === 'port' ? message.port : undefined);
});
if (!process.connected) void finishAlone();
tellInside({ kind: 'start', argv, cwd, env, ports: confinement.network.ports, files: confinement.files });
