// Starting the server of `execgraph serve`, and the addresses that let a browser in.
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Repository } from '../api/runs';
import { lastServed, recordServed, type Served } from '../api/served';
import { refuseInsideRun } from '../api/steer';
import { badInput, hasCode } from '../errors';
import { originAt } from '../policy/pages';
import { Access } from './access';
import { readFiles } from './files';
import { handlerFor } from './server';

async function listen(server: Server, port: number): Promise<number> {
  try {
    await once(server.listen(port, '127.0.0.1'), 'listening');
  } catch (error) {
    if (!hasCode(error, 'EADDRINUSE', 'EACCES')) throw error;
    const why = hasCode(error, 'EACCES') ? 'is not open to this user' : 'is in use';
    throw badInput(`The port ${port} ${why}. Give another with --port, or leave that out.`);
  }
  return (server.address() as AddressInfo).port;
}

/** Serves until this process ends, unless another already does. */
export async function startServing(repo: Repository, wanted?: number): Promise<{ served: Served; isNew: boolean }> {
  refuseInsideRun();
  const last = lastServed(repo);
  if (last?.isUp && (wanted ?? last.port) === last.port) return { served: last, isNew: false };
  // A new token each time: an open page goes on sending the old one to whoever takes the port meanwhile.
  const access = new Access();
  const server = createServer(handlerFor(repo, access, await readFiles()));
  // A browser keeps typed text by port.
  const port = await (wanted === undefined
    ? listen(server, last?.port ?? 0).catch(() => listen(server, 0))
    : listen(server, wanted));
  const served = { port, token: access.token };
  await recordServed(repo, served).catch((error: unknown) => {
    server.close();
    throw error;
  });
  return { served, isNew: true };
}

export const addressOf = ({ port, token }: Served): string => `${originAt(port)}/#token=${token}`;

/** For a browser's command line, which other users of the machine can read. */
export async function oneTimeAddress({ port, token }: Served): Promise<string> {
  const response = await fetch(`${originAt(port)}/api/ticket`, {
    method: 'POST',
    headers: { authorization: `Bearer ${token}` },
  });
  return `${originAt(port)}/#ticket=${((await response.json()) as { ticket: string }).ticket}`;
}
