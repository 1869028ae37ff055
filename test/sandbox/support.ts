import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { Site } from '../support/cli';
import { beforeRemoval, makeRepo, Repo } from '../support/repo';

export const openSite = async (repo = makeRepo(), env = {}) => (await Site.open(repo, env)).withBubblewrap();

/** To write files in it. */
export const homeOf = (site: Site) => new Repo(site.env.HOME);

/** A server of the test's own, on loopback. */
export async function serve(text: string): Promise<{ port: number; server: Server }> {
  const server = createServer((request, response) => request.resume().on('end', () => response.end(text)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  beforeRemoval(async () => server.close().closeAllConnections());
  return { port: (server.address() as AddressInfo).port, server };
}

/** A shell command that prints what a server says, and fails if it can't be reached. See `reach.cjs`. */
export const reach = (how: 'direct' | 'proxy' | 'tunnel' | 'socket' | 'listen', where: string | number) =>
  `node '${REACH}' ${how} '${where}'`;
export const REACH = join(__dirname, 'reach.cjs');
