// The server that the clients talk to. It lists their requests, and lets a test step in.
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { beforeRemoval } from '../../support/repo';
import type { Call, TestForge } from './types';

export interface Incoming {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: string;
}

export interface Outgoing {
  status: number;
  headers?: Record<string, string>;
  /** Anything but a string is sent as JSON. */
  body?: unknown;
}

export type Front = Pick<TestForge, 'calls' | 'intercept' | 'close'> & { url: string };

function send(response: ServerResponse, { status, headers, body = '' }: Outgoing): void {
  const isText = typeof body === 'string';
  response.writeHead(status, { 'content-type': isText ? 'text/plain' : 'application/json', ...headers });
  response.end(isText ? body : JSON.stringify(body));
}

/** What `answer` throws is a fault of the test, so `close` throws it again. */
export async function startFront(answer: (request: Incoming) => Promise<Outgoing>): Promise<Front> {
  const calls: Call[] = [];
  const rules = new Set<Parameters<TestForge['intercept']>[0]>();
  const faults: string[] = [];

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method, headers } = request;
    const url = new URL(request.url, `http://${headers.host}`);
    const body = await text(request).catch(() => undefined);
    // The client was killed before it had sent it all.
    if (body === undefined) return;
    const writes = method !== 'GET' && (url.pathname !== '/graphql' || body.includes('mutation'));
    const call = { method, path: url.pathname, query: url.search.slice(1), writes, time: Date.now() };
    calls.push(call);
    const step = [...rules].reduce((found, rule) => found ?? rule(call), undefined);
    if (step && 'drop' in step) return void response.destroy();
    if (step && 'status' in step) return send(response, { body: { message: `Failed with ${step.status}` }, ...step });
    const reply = await answer({ method, url, headers, body });
    await step?.after();
    send(response, reply);
  }

  const server = createServer((request, response) => {
    serve(request, response).catch((error) => {
      faults.push(`${request.method} ${request.url}: ${error.message}`);
      send(response, { status: 418, body: { message: faults.at(-1) } });
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const stop = async () => {
    server.close();
    server.closeAllConnections();
  };
  beforeRemoval(stop);

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    calls,
    intercept(rule) {
      rules.add(rule);
      return () => void rules.delete(rule);
    },
    async close() {
      await stop();
      if (faults.length > 0) throw new Error(faults.splice(0).join('\n'));
    },
  };
}
