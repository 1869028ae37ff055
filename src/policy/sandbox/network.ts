// Which hosts a sandbox's proxy connects to, by name. `addresses.ts` then judges what a name resolves to.
import { PUBLIC } from '../../graph/model';

export interface Endpoint {
  /** In lower case. An IPv6 address has its brackets. */
  host: string;
  port: number;
}

export interface NetworkRules {
  /** Lists of hosts. A connection must pass each: the graph's, and that of the user's config. */
  lists: string[][];
  /** The hosts of the agent's own provider, which pass whatever the lists say. */
  provider: string[];
  /** Those of this machine's loopback. */
  ports: number[];
}

/** `named` hosts may be on a private network. A `public` one must have a public address. */
export type NameVerdict = 'provider' | 'named' | 'public' | 'refused';

function split(entry: string): { name: string; port?: string } {
  const [, name = entry, port] = /^(.*):(\d+)$/.exec(entry) ?? [];
  return { name, port };
}

/** Whether a list's entry includes another entry, or a `host:port`. */
function includes(entry: string, other: string): boolean {
  const [wide, narrow] = [split(entry), split(other)];
  const hasName = wide.name.startsWith('*.') ? narrow.name.endsWith(wide.name.slice(1)) : wide.name === narrow.name;
  return hasName && (wide.port === undefined || wide.port === narrow.port);
}

/** Whether a graph may list `other` where the config lists `entry`. Under `public`, its address must then be public. */
export const covers = (entry: string, other: string): boolean => entry === PUBLIC || includes(entry, other);

export function judgeName({ lists, provider }: NetworkRules, { host, port }: Endpoint): NameVerdict {
  const names = (list: string[]): boolean =>
    list.some((entry) => entry !== PUBLIC && includes(entry, `${host}:${port}`));
  if (names(provider)) return 'provider';
  if (lists.every(names)) return 'named';
  return lists.every((list) => names(list) || list.includes(PUBLIC)) ? 'public' : 'refused';
}

export const withoutBrackets = (host: string): string => host.replace(/^\[(.*)\]$/, '$1');

export const isLoopbackName = (host: string): boolean => /^(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])$/.test(host);

/** From a URL, or from the `host:port` of a CONNECT. The URL parser gives one spelling for each name and address. */
export function endpointOf(text: string): Endpoint | undefined {
  const written = text.includes('://') ? text : `http://${text}`;
  if (!URL.canParse(written)) return undefined;
  const { protocol, hostname, port } = new URL(written);
  const host = hostname.toLowerCase().replace(/\.$/, '');
  if (!/^([\w.-]{1,253}|\[[\da-f:]+\])$/.test(host)) return undefined;
  return { host, port: Number(port || (protocol === 'https:' ? 443 : 80)) };
}
