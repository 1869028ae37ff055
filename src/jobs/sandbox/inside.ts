// The half of a confined job that is inside. It hands the other half sockets that listen on the sandbox's own loopback,
// which are the only way out, and then starts the job's program and reports its end.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer, type Server } from 'node:net';
import { dirname } from 'node:path';
import { hasCode, messageOf } from '../../errors';
import { sendSignal } from '../../os/processes';
import { waitFor } from '../../os/wait';
import type { ExitReason } from '../../policy/jobs';
import { withProxy } from '../../policy/sandbox/variables';
import { CHILDREN_GRACE_MS } from '../model';
import type { FromInside, ToInside } from './model';

/** The job's stderr. Number 2 is bubblewrap's own. */
const STDERR = 4;

let isInterrupted = false;
let program: ChildProcess | undefined;

const send = (message: FromInside, handle?: Server): Promise<unknown> =>
  new Promise((sent) => process.send?.(message, handle, {}, sent));

async function handOver(message: FromInside, port: number): Promise<number> {
  const server = createServer();
  await once(server.listen(port), 'listening');
  const address = server.address() as AddressInfo;
  await send(message, server);
  server.close();
  return address.port;
}

/** Bubblewrap and this process are always there. */
const hasOthers = (): boolean => readdirSync('/proc').filter((name) => /^\d+$/.test(name)).length > 2;

async function run({ argv, cwd, env, ports, files }: Extract<ToInside, { kind: 'start' }>): Promise<ExitReason> {
  for (const port of ports) await handOver({ kind: 'port', port }, port);
  const proxy = await handOver({ kind: 'proxy' }, 0);
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { mode: 0o600 });
  }
  await send({ kind: 'started' });
  if (isInterrupted) return { kind: 'signalled', signal: 'SIGINT' };
  const [command = '', ...args] = argv;
  program = spawn(command, args, { cwd, env: withProxy(env, proxy), stdio: [0, 1, STDERR], detached: true });
  try {
    const [code, signal] = (await once(program, 'exit')) as [number, null] | [null, string];
    // Everything in the sandbox ends with this process.
    if (isInterrupted) await waitFor(() => !hasOthers(), CHILDREN_GRACE_MS);
    return code === null ? { kind: 'signalled', signal } : { kind: 'exited', code };
  } catch (error) {
    if (!hasCode(error, 'ENOENT')) throw error;
    return {
      kind: 'unstartable',
      reason: `${command} was not found in the sandbox. Add its folder to \`sandbox.read\``,
    };
  }
}

async function start(message: Extract<ToInside, { kind: 'start' }>): Promise<void> {
  const ending = await run(message).catch((error): ExitReason => ({ kind: 'unstartable', reason: messageOf(error) }));
  await send({ kind: 'ended', ending });
  process.exit(0);
}

// A job's `pkill node` is meant for its own programs.
process.title = 'execgraph-inside';
process.on('SIGINT', () => (isInterrupted = true));
// With 1, the shell around bubblewrap would take this for a failure to start.
process.on('disconnect', () => process.exit(0));
process.on('message', (message: ToInside) => {
  if (message.kind === 'start') void start(message);
  else if (program?.pid) sendSignal({ pid: -program.pid }, message.signal);
});
if (!process.connected) process.exit(0);
