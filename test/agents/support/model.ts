// A scripted model on loopback. It speaks each provider's protocol, so the real agents run against it unchanged.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { dialectFor, type Failure, type Move } from './dialects';

export interface ModelRequest {
  /** The latest prompt. */
  prompt: string;
  /** The results of the tools called since that prompt: their number is the step that the agent is at. */
  results: string[];
  /** The whole request, earlier turns included. */
  body: any;
  url: string;
}

export type Reply = Move | { fail: Failure };
export type Script = (request: ModelRequest) => Reply | Promise<Reply>;

/** One reply per step since the latest prompt; the last is repeated. A function is called when its step comes. */
export const steps =
  (...replies: (Reply | Script)[]): Script =>
  (request) => {
    const reply = replies[Math.min(request.results.length, replies.length - 1)];
    return typeof reply === 'function' ? reply(request) : reply;
  };

/** A step at which the model waits: `reached` says that the agent got there, and `release` lets it go on. */
export function pause() {
  let arrive, release: (reply: Reply) => void;
  const reached = new Promise<void>((resolve) => (arrive = resolve));
  const reply = new Promise<Reply>((resolve) => (release = resolve));
  const step: Script = () => (arrive(), reply);
  return { step, reached, release };
}

/** `script` can be replaced at any time. `requests` has all that it was asked. */
export async function startModel(script: Script = steps({ say: 'No script.' })) {
  const server = createServer(async (incoming, response) => {
    const dialect = dialectFor(incoming.url);
    const body: any = dialect && (await json(incoming).catch(() => undefined));
    if (!body) return void response.writeHead(404).end();

    const entries = dialect.entries(body);
    const last = entries.findLastIndex((entry) => 'prompt' in entry);
    const results = entries.slice(last + 1).map((entry) => entry['result']);
    const request = { prompt: entries[last]['prompt'], results, body, url: incoming.url };
    // opencode also asks for a title, in a request with no tools.
    const aside = !body.tools && !body.input;
    if (!aside) model.requests.push(request);
    const reply = aside ? { say: 'A title' } : await model.script(request);

    if ('fail' in reply) {
      const { status, headers, error } = dialect.refuse(reply.fail);
      response.writeHead(status, { 'content-type': 'application/json', ...headers });
      return void response.end(JSON.stringify({ type: 'error', error }));
    }
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of dialect.stream(reply, randomUUID().replaceAll('-', ''), { tools: [], ...body })) {
      response.write(`${'type' in event ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const model = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    script,
    requests: [] as ModelRequest[],
    stop() {
      server.close().closeAllConnections();
    },
  };
  return model;
}
