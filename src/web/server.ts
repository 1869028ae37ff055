// Answers each request: checks who sent it, and hands it to a read or a deed.
import { createHash } from 'node:crypto';
import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { namedRun, type Repository, type Run } from '../api/runs';
import { badInput, isUserError, messageOf } from '../errors';
import { type Access, isLocal } from './access';
import { carryOut, readDeed } from './deeds';
import type { Content } from './files';
import { changeView, jobViews, logView, nodePage } from './node-page';
import { homePage, runPage } from './run-page';

const LONGEST_BODY = 1_000_000;

const HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; " +
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  'cache-control': 'no-store',
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
};

type Reply = [status: number, content: Content];

const jsonReply = (status: number, value: unknown): Reply => [
  status,
  { type: 'application/json', text: JSON.stringify(value) },
];
const refusal = (status: number, error: string): Reply => jsonReply(status, { error });

async function bodyOf(request: IncomingMessage): Promise<unknown> {
  if (!(Number(request.headers['content-length']) <= LONGEST_BODY))
    throw badInput('The request is too long, or does not give its length.');
  return json(request).catch(() => Promise.reject(badInput('The request is not JSON.')));
}

async function answer(
  repo: Repository,
  access: Access,
  files: Map<string, Content>,
  request: IncomingMessage,
): Promise<Reply> {
  const { headers, method, url = '/' } = request;
  if (!isLocal(headers)) return refusal(403, 'Only its own page, at 127.0.0.1 or localhost, may use this server.');
  const [path = '', query] = url.split('?');
  const file = method === 'GET' ? files.get(path) : undefined;
  if (file) return [200, file];
  const route = `${method} ${path}`;
  if (route === 'POST /api/token' && access.takesTicket(headers)) return jsonReply(200, { token: access.token });
  if (!access.admits(headers)) return refusal(401, 'Open the address that `execgraph serve` prints.');

  const given = (name: string): string => new URLSearchParams(query).get(name) ?? '';
  const run = (): Promise<Run> => namedRun(repo, given('run'));
  const routes: Record<string, () => unknown> = {
    'GET /api/home': () => homePage(repo),
    'GET /api/run': async () => runPage(await run()),
    'GET /api/node': async () => nodePage(await run(), given('node')),
    'GET /api/change': async () => changeView(await run(), given('node')),
    'GET /api/jobs': async () => jobViews(await run(), given('node')),
    'GET /api/log': async () => logView(await run(), given('node'), given('job')),
    'POST /api/deed': async () => carryOut(await run(), readDeed(await bodyOf(request))),
    'POST /api/ticket': () => ({ ticket: access.newTicket() }),
  };
  return routes[route] ? jsonReply(200, await routes[route]()) : refusal(404, 'There is no such page.');
}

/** A page asks again every second, and mostly nothing has changed. */
function send({ headers, method }: IncomingMessage, response: ServerResponse, [status, { type, text }]: Reply): void {
  const etag = `"${createHash('sha256').update(text).digest('base64url')}"`;
  if (status === 200 && method === 'GET' && headers['if-none-match'] === etag) response.writeHead(304, HEADERS).end();
  else response.writeHead(status, { ...HEADERS, etag, 'content-type': `${type}; charset=utf-8` }).end(text);
}

const statusOf = (error: unknown): number => (!isUserError(error) ? 500 : error.kind === 'badInput' ? 400 : 409);

export const handlerFor =
  (repo: Repository, access: Access, files: Map<string, Content>): RequestListener =>
  (request, response) =>
    void answer(repo, access, files, request)
      .catch((error: unknown) => refusal(statusOf(error), messageOf(error)))
      .then((reply) => send(request, response, reply));
