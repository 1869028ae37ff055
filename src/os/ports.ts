// The TCP ports that are listened on, from Linux's /proc.
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';

const LISTEN = '0A';

/** A process, a descriptor or IPv6 may be gone. */
function orElse<T>(read: () => T, absent: T): T {
  try {
    return read();
  } catch {
    return absent;
  }
}

/** By one process, or by any. */
export function listeningPorts(pid?: number): number[] {
  const descriptors = pid === undefined ? [] : orElse(() => readdirSync(`/proc/${pid}/fd`), []);
  const open = new Set(descriptors.map((fd) => orElse(() => readlinkSync(`/proc/${pid}/fd/${fd}`), '')));
  return ['tcp', 'tcp6']
    .flatMap((table) => orElse(() => readFileSync(`/proc/net/${table}`, 'utf8'), '').split('\n'))
    .map((row) => row.trim().split(/\s+/))
    .filter((row) => row[3] === LISTEN && (pid === undefined || open.has(`socket:[${row[9]}]`)))
    .map(([, local = '']) => parseInt(local.slice(local.indexOf(':') + 1), 16));
}
