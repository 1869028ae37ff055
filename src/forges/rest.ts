// The requests that all adapters make: one reply, every page of a list, or the end of a log.
import { stripVTControlCharacters } from 'node:util';
import type { z } from 'zod';
import { type JsonObject, tryParseJson, valueAt } from '../text/json';
import type { Ending } from './client';
import { ForgeError, type ForgeProblem, isForgeError } from './errors';
import { type Asked, noLogin, noReply, refusal, type Reply, replyIn, strangeReply } from './replies';

export interface Request {
  method: 'GET' | 'POST' | 'PATCH' | 'PUT';
  /** From the root of the API, with the query. */
  path: string;
  body?: JsonObject;
  writes?: boolean;
  endsOnly?: boolean;
}

/** How one client makes a request. */
export interface Transport extends Asked {
  headersOn: 'stdout' | 'stderr';
  /** The query that asks for the largest page. */
  pageSize: string;
  send(request: Request): Promise<Ending>;
  /** Whether the client gave up for want of a login, before it asked anything. */
  lacksLogin?(ending: Ending): boolean;
}

const MAX_PAGES = 500;
const MAX_LOG = 64 * 1024;

/** A path in which each value is one segment, or one value of the query. */
export const route = (parts: TemplateStringsArray, ...values: (string | number)[]): string =>
  String.raw({ raw: parts }, ...values.map(encodeURIComponent));

/** Undefined if the request fails in one of these ways. */
export async function unless<T>(kinds: ForgeProblem['kind'][], request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (isForgeError(error) && kinds.includes(error.problem.kind)) return undefined;
    throw error;
  }
}

const describe = ({ method, path }: Request): string => `${method} ${path.split('?')[0]}`;

/** Some of Gitea's lists have no links, only a count, which includes what this user may not see. */
function hasNextPage({ headers }: Reply, onPage: number, soFar: number): boolean {
  if (/rel="next"/.test(headers.get('link') ?? '') || headers.get('x-next-page')) return true;
  return !headers.has('link') && onPage > 0 && soFar < Number(headers.get('x-total-count'));
}

export class Rest {
  constructor(private readonly transport: Transport) {}

  async exchange(request: Request): Promise<Reply & { whole: boolean }> {
    const { transport } = this;
    const ending = await transport.send(request);
    const reply = replyIn(ending, transport.headersOn);
    if (!reply) throw transport.lacksLogin?.(ending) ? noLogin(transport) : noReply(transport, ending);
    if (reply.status >= 300) throw refusal(transport, describe(request), reply);
    return { ...reply, whole: ending.code === 0 };
  }

  read<T>(request: Request, shape: z.ZodType<T>, value: unknown): T {
    const parsed = shape.safeParse(value);
    if (!parsed.success) throw strangeReply(this.transport, describe(request));
    return parsed.data;
  }

  private async json<T>(request: Request, shape: z.ZodType<T>): Promise<T> {
    return this.read(request, shape, tryParseJson((await this.exchange(request)).body));
  }

  get<T>(path: string, shape: z.ZodType<T>): Promise<T> {
    return this.json({ method: 'GET', path }, shape);
  }

  write<T>(method: Exclude<Request['method'], 'GET'>, path: string, body: JsonObject, shape: z.ZodType<T>): Promise<T> {
    return this.json({ method, path, body, writes: true }, shape);
  }

  /** `field` holds the items, if the reply is an object. No page is asked for once there are `enough`. */
  async list<T>(
    path: string,
    item: z.ZodType<T>,
    { field, enough }: { field?: string; enough?: (items: T[]) => boolean } = {},
  ): Promise<T[]> {
    const items: T[] = [];
    const first = `${path}${path.includes('?') ? '&' : '?'}${this.transport.pageSize}`;
    // Pages are counted here. A link's address is not followed, since behind a proxy it may name another host.
    for (let page = 1; page <= MAX_PAGES; page++) {
      const request: Request = { method: 'GET', path: `${first}&page=${page}` };
      const reply = await this.exchange(request);
      const json = tryParseJson(reply.body);
      // Gitea writes some empty lists as null.
      const found = this.read(request, item.array().nullable(), field ? valueAt(json, field) : json) ?? [];
      items.push(...found);
      if (enough?.(items) || !hasNextPage(reply, found.length, items.length)) return items;
    }
    const message = `${this.transport.context.address.host} has more than ${MAX_PAGES} pages of ${path}, which is more than execgraph reads.`;
    throw new ForgeError({ kind: 'refused' }, message);
  }

  /** The last whole lines, without colours. Undefined if there is no log, or this login may not read it. */
  async log(path: string): Promise<string | undefined> {
    const request: Request = { method: 'GET', path, endsOnly: true };
    const reply = await unless(['not_found', 'forbidden'], this.exchange(request));
    if (!reply) return undefined;
    if (!reply.whole) throw strangeReply(this.transport, describe(request));
    const end = reply.body.length > MAX_LOG ? reply.body.slice(-MAX_LOG).replace(/^.*\r?\n(?=.)/, '') : reply.body;
    const lines = stripVTControlCharacters(end)
      .split('\n')
      // A terminal shows what follows the last carriage return. GitLab's section marks come before one.
      .map((line) => line.trimEnd().replace(/^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z( \d\d[OE][ +]| |$)/, ''))
      .map((line) => line.slice(line.lastIndexOf('\r') + 1).replace(/^section_(start|end):\d+:\S+$/, ''));
    return lines.join('\n').trim() || undefined;
  }
}
