// A job's way out of its sandbox: an HTTP proxy, and the ports that are let through. It connects to the very addresses
// that it has judged, so a name can't resolve to another one in between.
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import { request as secureRequest } from 'node:https';
import { connect, isIP, type Socket } from 'node:net';
import { networkInterfaces } from 'node:os';
import { pipeline } from 'node:stream';
import { getProxyForUrl } from 'proxy-from-env';
import { messageOf } from '../../errors';
import { allowsAddress, isSameAddress, kindOf } from '../../policy/sandbox/addresses';
import { type Endpoint, endpointOf, isLoopbackName, judgeName, withoutBrackets } from '../../policy/sandbox/network';
import { type Refusal, refusalText } from '../../policy/sandbox/refusals';
import { isClosedPort } from './closed';
import type { Confinement } from './model';

type Route =
  { kind: 'direct'; addresses: string[] } | { kind: 'upstream'; proxy: URL } | { kind: 'refused'; refusal: Refusal };

type Dialled = { kind: 'connected'; socket: Socket } | { kind: 'failed'; status: number; text: string };

const TEMPORAL: Route = { kind: 'refused', refusal: { kind: 'always', what: "Temporal's server" } };
const LOOPBACK = ['127.0.0.1', '::1'];
const HOP_HEADERS = /^(proxy-\w+|connection|keep-alive)$/;

const ownInterfaces = (): string[] =>
  Object.values(networkInterfaces()).flatMap((list = []) => list.flatMap(({ cidr }) => cidr ?? []));

const addressesOf = (host: string): Promise<string[]> =>
  lookup(withoutBrackets(host), { all: true }).then(
    (found) => found.map(({ address }) => address),
    () => [],
  );

async function connectDirectly(addresses: string[], port: number): Promise<Socket> {
  const found = addresses.map((address) => ({ address, family: isIP(address) }));
  const socket = connect({
    ...{ host: 'judged', port, autoSelectFamily: true, allowHalfOpen: true, noDelay: true },
    lookup: (_host, _options, answer) => process.nextTick(answer, null, found),
  });
  await once(socket, 'connect');
  return socket;
}

async function connectThrough(proxy: URL, { host, port }: Endpoint): Promise<Socket> {
  const login = Buffer.from(decodeURIComponent(`${proxy.username}:${proxy.password}`)).toString('base64');
  const path = `${host}:${port}`;
  const headers = { host: path, ...(proxy.username && { 'proxy-authorization': `Basic ${login}` }) };
  const call = (proxy.protocol === 'https:' ? secureRequest : request)(proxy.origin, {
    method: 'CONNECT',
    path,
    headers,
  });
  const [{ statusCode }, socket, head] = (await once(call.end(), 'connect')) as [IncomingMessage, Socket, Buffer];
  if (statusCode !== 200) socket.destroy();
  if (statusCode !== 200) throw new Error(`your own proxy answered ${statusCode}`);
  socket.unshift(head);
  return socket;
}

function join(one: Socket, other: Socket): void {
  const close = (): void => [one, other].forEach((socket) => socket.destroy());
  one.on('error', close).pipe(other);
  other.on('error', close).pipe(one);
  // What is still buffered for the other side is sent first.
  one.on('close', () => other.destroySoon());
  other.on('close', () => one.destroySoon());
}

export class Proxy {
  private readonly server = createServer({ requestTimeout: 0 })
    .on('request', (incoming, response) => void this.pass(incoming, response).catch(() => response.destroy()))
    .on('connect', (incoming, socket: Socket, head) => void this.tunnel(incoming, socket, head));
  private readonly closedPorts = new Map<number, boolean>();
  private closedAddresses?: Promise<string[][]>;

  constructor(
    private readonly confinement: Confinement,
    private readonly onRefusal: (refusal: Refusal) => void,
  ) {
    Object.assign(process.env, confinement.upstream);
  }

  /** A connection to the proxy's own port. */
  accept(socket: Socket): void {
    this.server.emit('connection', socket);
  }

  /** A connection to a port that is let through. */
  async forward(socket: Socket, port: number): Promise<void> {
    const dialled = await this.dial({ host: 'localhost', port });
    if (dialled.kind === 'connected') join(socket, dialled.socket);
    else socket.destroy();
  }

  private routeToThisMachine(port: number, addresses: string[]): Route {
    if (!this.closedPorts.has(port)) this.closedPorts.set(port, isClosedPort(this.confinement.closed, port));
    if (this.closedPorts.get(port)) return TEMPORAL;
    return addresses.length > 0 ? { kind: 'direct', addresses } : { kind: 'refused', refusal: { kind: 'port', port } };
  }

  private async route(endpoint: Endpoint): Promise<Route> {
    const { host, port } = endpoint;
    const { network, closed } = this.confinement;
    if (isLoopbackName(host)) return this.routeToThisMachine(port, network.ports.includes(port) ? LOOPBACK : []);
    if (closed.endpoints.some((one) => one.host === host)) return TEMPORAL;
    const verdict = judgeName(network, endpoint);
    // Looking a name up would itself send it to a server of the job's choice.
    if (verdict === 'refused') return { kind: 'refused', refusal: { kind: 'host', host, why: 'not listed' } };

    this.closedAddresses ??= Promise.all(closed.endpoints.map((one) => addressesOf(one.host)));
    const [found, temporal, interfaces] = [
      await addressesOf(host),
      (await this.closedAddresses).flat(),
      ownInterfaces(),
    ];
    const allowed = found.filter((address) => allowsAddress(network, endpoint, address, interfaces));
    if (found.some((address) => kindOf(address, interfaces) === 'this machine'))
      return this.routeToThisMachine(port, allowed);
    if (found.some((address) => temporal.some((one) => isSameAddress(one, address)))) return TEMPORAL;
    const proxy = getProxyForUrl(`${port === 80 ? 'http' : 'https'}://${host}:${port}`);
    if (!proxy && found.length === 0) throw new Error('there is no such host');
    // The user's proxy resolves the name again, and may pick any of its addresses.
    const passes = proxy
      ? allowed.length === found.length && (found.length > 0 || verdict !== 'public')
      : allowed.length > 0;
    if (!passes) return { kind: 'refused', refusal: { kind: 'host', host, why: 'not public' } };
    return proxy ? { kind: 'upstream', proxy: new URL(proxy) } : { kind: 'direct', addresses: allowed };
  }

  private async dial(endpoint: Endpoint | undefined): Promise<Dialled> {
    if (!endpoint) return { kind: 'failed', status: 400, text: 'This is a proxy. Give it a host.' };
    try {
      const route = await this.route(endpoint);
      if (route.kind === 'refused') {
        this.onRefusal(route.refusal);
        return { kind: 'failed', status: 403, text: refusalText(route.refusal, this.confinement.sandbox) };
      }
      const connecting =
        route.kind === 'direct'
          ? connectDirectly(route.addresses, endpoint.port)
          : connectThrough(route.proxy, endpoint);
      return { kind: 'connected', socket: await connecting };
    } catch (error) {
      return { kind: 'failed', status: 502, text: `${endpoint.host} could not be reached: ${messageOf(error)}` };
    }
  }

  private async tunnel({ url = '' }: IncomingMessage, socket: Socket, head: Buffer): Promise<void> {
    const dialled = await this.dial(endpointOf(url));
    if (dialled.kind === 'failed')
      return void socket
        .resume()
        .end(`HTTP/1.1 ${dialled.status} Refused by the sandbox's proxy\r\n\r\n${dialled.text}\n`);
    if (socket.destroyed) return void dialled.socket.destroy();
    socket.write('HTTP/1.1 200 Connection established\r\n\r\n');
    dialled.socket.write(head);
    join(socket, dialled.socket);
  }

  private async pass(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { url = '', method } = incoming;
    const dialled = await this.dial(url.startsWith('http://') ? endpointOf(url) : undefined);
    if (dialled.kind === 'failed') return void response.writeHead(dialled.status).end(`${dialled.text}\n`);
    const { socket } = dialled;
    response.on('close', () => socket.destroy());
    const { host, pathname, search } = new URL(url);
    const given = Object.entries(incoming.headers).filter(([name]) => !HOP_HEADERS.test(name));
    const headers = { ...Object.fromEntries(given), host };
    const call = request({ method, path: pathname + search, headers, createConnection: () => socket });
    pipeline(incoming, call, () => undefined);
    const [answer] = (await once(call, 'response')) as [IncomingMessage];
    pipeline(answer, response.writeHead(answer.statusCode ?? 502, answer.rawHeaders), () => undefined);
  }
}
