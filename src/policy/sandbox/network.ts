// Which connections a sandbox's proxy makes. Names are judged first, then every address that a name resolves to.
import ipaddr from 'ipaddr.js';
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

/** This machine's interfaces, as in `192.0.2.7/24`. */
export type Interfaces = string[];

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

const withoutBrackets = (host: string): string => host.replace(/^\[(.*)\]$/, '$1');

/** A NAT64 gateway takes an address under this prefix to the IPv4 address at its end. */
const NAT64 = ipaddr.parseCIDR('64:ff9b::/96');
const GLOBAL_UNICAST = ipaddr.parseCIDR('2000::/3');
/** The metadata services of clouds that are not link-local by their address. */
const METADATA = ['168.63.129.16', '100.100.100.200', 'fd00:ec2::254'];

function destinationOf(address: string): ipaddr.IPv4 | ipaddr.IPv6 {
  const parsed = ipaddr.process(address.replace(/%.*/, ''));
  const isTranslated = parsed instanceof ipaddr.IPv6 && parsed.match(NAT64);
  return isTranslated ? ipaddr.parse(parsed.toByteArray().slice(12).join('.')) : parsed;
}

export const isSameAddress = (one: string, other: string): boolean =>
  String(destinationOf(one)) === String(destinationOf(other));

export type AddressKind = 'public' | 'private' | 'this machine' | 'link-local';

export function kindOf(address: string, interfaces: Interfaces): AddressKind {
  if (!ipaddr.isValid(address)) return 'private';
  const parsed = destinationOf(address);
  const own = interfaces.map((cidr) => ipaddr.parseCIDR(cidr)).filter(([one]) => one.kind() === parsed.kind());
  const range = parsed.range();
  if (range === 'loopback' || range === 'unspecified' || own.some(([one]) => String(one) === String(parsed)))
    return 'this machine';
  if (range === 'linkLocal' || METADATA.includes(String(parsed))) return 'link-local';
  if (range !== 'unicast') return 'private';
  if (parsed.kind() === 'ipv4') return 'public';
  // With IPv6, the other machines of a home or an office have global addresses too.
  return parsed.match(GLOBAL_UNICAST) && !own.some((subnet) => parsed.match(subnet)) ? 'public' : 'private';
}

/** Whether a host that passed by its name may be reached at this address. */
export function allowsAddress(
  rules: NetworkRules,
  endpoint: Endpoint,
  address: string,
  interfaces: Interfaces,
): boolean {
  const verdict = judgeName(rules, endpoint);
  if (verdict === 'refused') return false;
  switch (kindOf(address, interfaces)) {
    case 'public':
      return true;
    case 'private':
      return verdict !== 'public';
    case 'link-local':
      return verdict !== 'public' && withoutBrackets(endpoint.host) === address;
    case 'this machine':
      return verdict === 'provider' || (verdict === 'named' && rules.ports.includes(endpoint.port));
  }
}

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
