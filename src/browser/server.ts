// Asking the server, and keeping what it said fresh.
import { useEffect, useLayoutEffect, useState } from 'preact/hooks';
import { messageOf } from '../errors';
import { HOME } from '../policy/pages';
import { keptText, Shared } from './shared';

const RETRY_MS = 1000;
const HIDDEN_MS = 5000;
/** A tunnel that has died may never answer. */
const READ_LIMIT_MS = 30_000;

export const connection = new Shared<'up' | 'lost' | 'refused'>('up');
const token = keptText('token');
/** Counts the reasons to read everything again at once. */
const nudges = new Shared(0);

export const refresh = (): void => nudges.set(nudges.value + 1);
token.listen(refresh);
document.addEventListener('visibilitychange', refresh);

const post = (path: string, secret: string): Promise<Response | undefined> =>
  fetch(path, { method: 'POST', headers: { authorization: `Bearer ${secret}` } }).catch(() => undefined);

/** Takes the token, or a ticket for it, out of the address, so that a copied link does not hold it. */
export async function enter(): Promise<void> {
  const [, kind, secret = ''] = /^#(token|ticket)=([\w-]+)/.exec(location.hash) ?? [];
  if (!kind) return;
  history.replaceState(null, '', HOME);
  if (kind === 'token') {
    // An address from before a restart must not shut out the tabs that have the present token.
    const isStale = token.value !== '' && (await post('/api/ticket', secret))?.status === 401;
    if (!isStale) token.set(secret);
    return;
  }
  const response = await post('/api/token', secret);
  if (response?.ok) token.set(((await response.json()) as { token: string }).token);
}

export const pathOf = (name: string, query: Record<string, string> = {}): string =>
  `/api/${name}?${new URLSearchParams(query)}`;

type Answer<T> =
  { kind: 'value'; value: T; etag: string } | { kind: 'same' } | { kind: 'error'; error: string } | { kind: 'lost' };

export async function ask<T>(path: string, { etag, body }: { etag?: string; body?: object }): Promise<Answer<T>> {
  const headers = { authorization: `Bearer ${token.value}`, ...(etag && { 'if-none-match': etag }) };
  try {
    const response = await fetch(
      path,
      body
        ? { method: 'POST', headers, body: JSON.stringify(body) }
        : { headers, signal: AbortSignal.timeout(READ_LIMIT_MS) },
    );
    connection.set(response.status === 401 ? 'refused' : 'up');
    if (response.status === 304) return { kind: 'same' };
    const value: unknown = await response.json();
    if (response.ok) return { kind: 'value', value: value as T, etag: response.headers.get('etag') ?? '' };
    return response.status === 401 && !body
      ? { kind: 'lost' }
      : { kind: 'error', error: (value as { error: string }).error };
  } catch (error) {
    console.warn(messageOf(error));
    connection.set('lost');
    return { kind: 'lost' };
  }
}

export interface Live<T> {
  /** The last that was read. It stays while the server is away. */
  value?: T;
  /** The `version` under which it was read. */
  version?: string;
  error?: string;
}

/** Reads `path`, if there is one: now, whenever `version` changes, and every `everyMs` if that is given. */
export function useLive<T>(path: string | undefined, everyMs?: number, version = ''): Live<T> {
  const [live, setLive] = useState<Live<T>>({});
  // A plain effect would wait for the first paint.
  useLayoutEffect(() => {
    let [etag, isWanted, isNudged] = ['', true, false];
    let wake = (): void => {};
    const stopListening = nudges.listen(() => {
      isNudged = true;
      wake();
    });
    async function follow(): Promise<void> {
      while (isWanted && path) {
        isNudged = false;
        const answer = await ask<T>(path, { etag });
        if (!isWanted) return;
        if (answer.kind === 'value') setLive({ value: answer.value, version });
        if (answer.kind === 'error') setLive((old) => ({ ...old, error: answer.error }));
        if (answer.kind !== 'same') etag = answer.kind === 'value' ? answer.etag : '';
        const waitMs = answer.kind === 'lost' || answer.kind === 'error' ? RETRY_MS : everyMs;
        if (waitMs === undefined) return;
        if (!isNudged)
          await new Promise<void>((resolve) => {
            wake = resolve;
            setTimeout(resolve, document.hidden ? HIDDEN_MS : waitMs);
          });
      }
    }
    void follow();
    return () => {
      isWanted = false;
      stopListening();
    };
  }, [path, everyMs, version]);
  return live;
}

/** The time, for figures that grow while nothing else changes. */
export function useNow(isTicking: boolean): number {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = isTicking ? setInterval(() => tick(Date.now()), 1000) : undefined;
    return () => clearInterval(timer);
  }, [isTicking]);
  return Date.now();
}
