import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { runningServer } from '../temporal/server/record';

const POLL_MS = 50;
const HOLD_LIMIT_MS = 60_000;

/**
 * A fixed address for the embedded server. Temporal's connections can't change their address, but the server may come
 * back on another port, and another state folder's server may take the old one. While the server is down, connections
 * are held rather than refused, so that work resumes with no back-off.
 */
export async function openRelay(): Promise<string> {
  const relay = createServer({ noDelay: true }, (caller) => void forward(caller).catch(() => caller.destroy()));
  await once(relay.listen(0, '127.0.0.1').unref(), 'listening');
  return `127.0.0.1:${(relay.address() as AddressInfo).port}`;
}

async function forward(caller: Socket): Promise<void> {
  caller.on('error', () => caller.destroy());
  // Nobody reads a held connection, so its closing would go unnoticed without a timeout.
  caller.setTimeout(HOLD_LIMIT_MS, () => caller.destroy());
  while (!caller.destroyed) {
    const server = runningServer();
    if (server?.state === 'ready') {
      const upstream = connect({ host: '127.0.0.1', port: server.ports.grpc, noDelay: true });
      pipeline(caller.setTimeout(0), upstream, caller, () => caller.destroy());
      return;
    }
    await sleep(POLL_MS);
  }
}
