// Which addresses a host that has passed by its name may be reached at.
import ipaddr from 'ipaddr.js';
import { type Endpoint, judgeName, type NetworkRules, withoutBrackets } from './network';

/** This machine's interfaces, as in `192.0.2.7/24`. */
export type Interfaces = string[];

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
