import { type AddressInfo, createServer, type Server } from 'node:net';
import type { Ports } from './record';

export const USUAL_PORTS = { grpc: 7233, ui: 8233 };
const ANY = 0;

/** Free ports, the wanted ones where possible. Another program can still take one before the server does. */
export async function choosePorts(wanted: Partial<Ports>): Promise<Ports> {
  const held: Server[] = [];
  const take = (port = ANY): Promise<number> =>
    new Promise((resolve, reject) => {
      const probe = createServer((socket) => socket.destroy());
      probe.on('error', (error) => (port === ANY ? reject(error) : resolve(take())));
      probe.listen(port, '127.0.0.1', () => {
        held.push(probe);
        resolve((probe.address() as AddressInfo).port);
      });
    });
  try {
    return { grpc: await take(wanted.grpc), ui: await take(wanted.ui), http: await take() };
  } finally {
    await Promise.all(held.map((probe) => new Promise((closed) => probe.close(closed))));
  }
}
