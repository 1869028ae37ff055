// Reads what a client printed as an HTTP reply, and says why it is not the one that was asked for.
import { HIDDEN, hideCredentials } from '../scan/hide';
import { printable } from '../text/escape';
import { head, oneLine } from '../text/excerpt';
import { isObject, tryParseJson, valueAt } from '../text/json';
import { redactor } from '../text/redact';
import type { Context, Ending } from './client';
import { ForgeError } from './errors';

export interface Reply {
  status: number;
  /** By their names in lower case. */
  headers: Map<string, string>;
  body: string;
}

/** Who was asked, for messages. */
export interface Asked {
  context: Context;
  client: string;
  /** The command that logs in. */
  login: string;
}

const MAX_QUOTED = 300;
/** The login in an address, and tokens such as Gitea's, which are hex digits with no prefix to know them by. */
const UNMARKED_SECRET = /(?<=\/\/)[^\s/]+(?=@)|[\da-f]{40,}/g;
const USUAL_WAIT_MS = 60_000;
const LEAST_WAIT_MS = 1000;
/** A reset header holds a time in seconds since the epoch, or on some hosts the seconds that are left. */
const EARLIEST_TIME = 1e9;

/** gh and glab print the headers before the body, and tea prints them on stderr. */
export function replyIn({ stdout, stderr }: Ending, headersOn: 'stdout' | 'stderr'): Reply | undefined {
  const text = headersOn === 'stdout' ? stdout : stderr;
  const found = /^HTTP\/[\d.]+ (\d{3}).*\r?\n((?:.+\r?\n)*)\r?\n/m.exec(text);
  if (!found) return undefined;
  const headers = new Map<string, string>();
  for (const [, name = '', value = ''] of (found[2] ?? '').matchAll(/^([\w-]+): *(.*)/gm)) {
    headers.set(name.toLowerCase(), value);
  }
  const body = headersOn === 'stdout' ? stdout.slice(found.index + found[0].length) : stdout;
  return { status: Number(found[1]), headers, body };
}

/** The words of a forge or a client, made fit for a message. */
function quoted({ context }: Asked, text: string): string {
  const hidden = hideCredentials(redactor(context.env)(text)).replace(UNMARKED_SECRET, () => HIDDEN);
  return head(printable(oneLine(hidden)), MAX_QUOTED).replace(/\.+$/, '');
}

/** GitHub has a message and a list of errors. GitLab's message is a text, a list, or lists by the name of a field. */
function wordsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  if (Array.isArray(value)) return value.flatMap(wordsIn);
  if (!isObject(value)) return [];
  const told = wordsIn([value.message, value.error_description ?? value.error, value.errors]);
  if (told.length > 0) return told;
  if (typeof value.field === 'string') return [[value.field, ...wordsIn(value.code)].join(' ')];
  return Object.entries(value).flatMap(([field, said]) =>
    Array.isArray(said) ? wordsIn(said).map((words) => `${field} ${words}`) : [],
  );
}

function limitedUntil({ headers }: Reply, now: number): number {
  const after = headers.get('retry-after') ?? '';
  const reset = Number(headers.get('x-ratelimit-reset') ?? headers.get('ratelimit-reset') ?? NaN);
  const times = [
    /^\d+$/.test(after) ? now + 1000 * Number(after) : Date.parse(after),
    // With requests left, another limit was hit, and the reset is not about that one.
    requestsLeft(headers) > 0 ? NaN : 1000 * reset + (reset < EARLIEST_TIME ? now : 0),
  ];
  const until = times.find((time) => !Number.isNaN(new Date(time).getTime())) ?? now + USUAL_WAIT_MS;
  return Math.max(until, now + LEAST_WAIT_MS);
}

const requestsLeft = (headers: Reply['headers']): number =>
  Number(headers.get('x-ratelimit-remaining') ?? headers.get('ratelimit-remaining') ?? NaN);

export const noLogin = ({ context, client, login }: Asked): ForgeError =>
  new ForgeError({ kind: 'no_login' }, `${client} has no valid login for ${context.address.host}. Run: ${login}`);

export function noReply(asked: Asked, { code, stderr }: Ending): ForgeError {
  const why =
    quoted(asked, stderr.replace(/^\s*error:?\s/i, '')) || (code === null ? 'it was killed' : 'it said nothing');
  const message = `${asked.client} could not reach ${asked.context.address.host}: ${why}. Check the connection, and try again.`;
  return new ForgeError({ kind: 'unavailable' }, message);
}

export function strangeReply({ context, client }: Asked, what: string): ForgeError {
  const message = `${context.address.host} gave a reply to ${what} that can't be read. Try again, and check that ${client} is the client for this host.`;
  return new ForgeError({ kind: 'unavailable' }, message);
}

/** `what` is the request, such as `GET user`. */
export function refusal(asked: Asked, what: string, reply: Reply): ForgeError {
  const { host, path } = asked.context.address;
  const { status, headers } = reply;
  const json = tryParseJson(reply.body);
  const words = [...new Set(wordsIn(json ?? (reply.body.trimStart().startsWith('<') ? '' : reply.body)))];
  const said = quoted(asked, words.filter(Boolean).join(': ')) || `HTTP ${status}`;
  // GitHub's secondary limits may come with no header.
  const limited =
    headers.has('retry-after') || requestsLeft(headers) === 0 || /rate limit/i.test(String(valueAt(json, 'message')));

  if (status === 429 || (status === 403 && limited)) {
    const until = limitedUntil(reply, Date.now());
    const time = new Date(until).toISOString().replace(/T(.{8}).*/, ' $1 UTC');
    return new ForgeError(
      { kind: 'rate_limit', until },
      `The rate limit of ${host} is used up. Try again after ${time}.`,
    );
  }
  if (status === 401) return noLogin(asked);
  if (status === 403) {
    const message = `${host} does not allow ${what}: ${said}. Check that the login of ${asked.client} may write to ${path}, and that its token has the scopes for that.`;
    return new ForgeError({ kind: 'forbidden' }, message);
  }
  if (status === 404 || status === 410) {
    const message = `${host} found nothing for ${what}. Check the remote's address, and that the login of ${asked.client} can see ${path}.`;
    return new ForgeError({ kind: 'not_found' }, message);
  }
  if (status >= 500 || status === 408) {
    return new ForgeError({ kind: 'unavailable' }, `${host} is not working now (HTTP ${status}). Try again later.`);
  }
  if (status < 400) {
    return new ForgeError(
      { kind: 'refused' },
      `${path} has moved on ${host}. Set its new address with git remote set-url.`,
    );
  }
  return new ForgeError({ kind: 'refused' }, `${host} refused ${what}: ${said}.`);
}
