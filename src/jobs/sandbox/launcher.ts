// The program of a confined job. It stays outside, as bubblewrap's parent and the job's proxy, so the sandbox lives
// and dies with it, and outlives the supervisor and the worker as any other job does.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { Server } from 'node:net';
import { constants } from 'node:os';
import { messageOf } from '../../errors';
import { packageFile } from '../../os/paths';
import type { ExitReason } from '../../policy/jobs';
import { MAX_REFUSALS, type Refusal, refusalText } from '../../policy/sandbox/refusals';
import { oneLine, tail } from '../../text/excerpt';
import { tryWriteRecord } from '../folder';
import { bubblewrapArguments } from './bubblewrap';
import type { FromInit, LauncherInput, ToInit } from './model';
import { refusalsInOutput } from './printed-errors';
import type { Proxy } from './proxy';

const input = JSON.parse(readFileSync(3, 'utf8')) as LauncherInput;
const { confinement, layout, dir } = input;
const refusals = new Set<string>();
let isInterrupted = false;
let bubblewrap: ChildProcess | undefined;
let proxy: Promise<Proxy> | undefined;

function record(ending?: ExitReason): void {
  if (dir !== undefined) tryWriteRecord(dir, 'sandbox', { refusals: [...refusals], ending });
}

function noteRefusal(refusal: Refusal): void {
  const text = refusalText(refusal, confinement.sandbox);
  if (refusals.has(text) || refusals.size === MAX_REFUSALS) return;
  refusals.add(text);
  record();
}

const tellInit = (message: ToInit): void => void bubblewrap?.send(message, () => undefined);

/** Most jobs make no connection, so the proxy is loaded for the first one. */
function serve(listener: Server, port?: number): void {
  listener.on('error', () => undefined);
  listener.on('connection', (socket) => {
    socket.on('error', () => socket.destroy()).allowHalfOpen = true;
    proxy ??= import('./proxy').then(({ Proxy }) => new Proxy(confinement, noteRefusal));
    void proxy.then((one) => (port === undefined ? one.accept(socket) : one.forward(socket, port)));
  });
}

/** A number above 128 is how bubblewrap reports a signal. */
function endOfBubblewrap(code: number | null, signal: string | null): ExitReason {
  const [named] = Object.entries(constants.signals).find(([, number]) => number + 128 === code) ?? [];
  const killer = signal ?? named;
  return killer ? { kind: 'signalled', signal: killer } : { kind: 'exited', code: code ?? 1 };
}

type Attempt = { kind: 'ran'; ending: ExitReason } | { kind: 'not started'; reason: string };

async function attempt(program: string, withOverlays: boolean): Promise<Attempt> {
  const { argv, cwd, env } = input;
  const args = bubblewrapArguments(layout, { withOverlays, dropsWrites: confinement.dropsWrites });
  const init = [process.execPath, packageFile('dist/sandbox-init.js')];
  // Bubblewrap would die at once of the SIGINT that begins a job's grace period, and take the job with it.
  bubblewrap = spawn('/bin/sh', ['-c', 'trap "" INT QUIT TSTP; exec "$@"', 'sh', program, ...args, '--', ...init], {
    stdio: [0, 1, 'pipe', 'ipc', 2],
  });
  let [hasStarted, errors] = [false, ''];
  let ending: ExitReason | undefined;
  bubblewrap.stderr?.on('data', (text) => (errors = tail(`${errors}${text}`, 1000)));
  bubblewrap.on('message', (message: FromInit, listener: Server) => {
    if (message.kind === 'ended') ending = message.ending;
    // From here on the job could be speaking for the init process.
    else if (hasStarted) return;
    else if (message.kind === 'started') hasStarted = true;
    else serve(listener, message.kind === 'port' ? message.port : undefined);
  });
  tellInit({ kind: 'start', argv, cwd, env, ports: confinement.network.ports, files: confinement.files });
  const [code, signal] = (await once(bubblewrap, 'close')) as [number | null, string | null];
  ending ??= endOfBubblewrap(code, signal);
  const hasFailed = !hasStarted && ending.kind === 'exited';
  return hasFailed ? { kind: 'not started', reason: oneLine(errors) } : { kind: 'ran', ending };
}

async function run(): Promise<ExitReason> {
  if (!confinement.bubblewrap) throw new Error('bubblewrap is not installed');
  let reason = '';
  // Overlays need bubblewrap 0.10, Linux 5.11 and a disk that suits them, and only trying shows all three.
  for (const withOverlays of [true, false]) {
    if (isInterrupted) return { kind: 'signalled', signal: 'SIGINT' };
    const result = await attempt(confinement.bubblewrap, withOverlays);
    if (result.kind === 'ran') {
      if (dir !== undefined) refusalsInOutput(dir, input).forEach(noteRefusal);
      return result.ending;
    }
    reason = result.reason;
  }
  throw new Error(reason);
}

function finish(ending: ExitReason): void {
  record(ending);
  if (ending.kind === 'unstartable' && dir === undefined) console.error(ending.reason);
  process.exit(ending.kind === 'exited' ? ending.code : 1);
}

process.on('SIGINT', () => (isInterrupted = true));
process.on('SIGTSTP', () => undefined);
for (const signal of input.isInteractive ? (['SIGINT', 'SIGQUIT', 'SIGWINCH'] as const) : [])
  process.on(signal, () => tellInit({ kind: 'signal', signal }));
run().then(finish, (error: unknown) =>
  finish({ kind: 'unstartable', reason: `the sandbox could not start: ${messageOf(error)}` }),
);
