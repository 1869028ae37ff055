// Finds secrets in a text knowing only their lengths and 32-bit rolling checksums. A job's output may be read by a
// process that lacks the job's environment, such as `logs` or a worker restarted from another shell.
import { type Redact, replacer, type Secrets } from './redact';

export interface Checksum {
  name: string;
  length: number;
  sum: number;
}

/** Odd, so that no power of it is 0 modulo 2^32. */
const BASE = 0x01000193;

const extend = (sum: number, code: number): number => (Math.imul(sum, BASE) + code) | 0;

function sumOf(text: string): number {
  let sum = 0;
  for (let at = 0; at < text.length; at++) sum = extend(sum, text.charCodeAt(at));
  return sum;
}

export const checksumsOf = (secrets: Secrets): Checksum[] =>
  [...secrets].map(([value, name]) => ({ name, length: value.length, sum: sumOf(value) }));

/** Rabin-Karp search, for all values of one length. `names` are by checksum. */
function* matches(text: string, length: number, names: Map<number, string>): Iterable<[string, string]> {
  if (length > text.length) return;
  const leavingWeight = sumOf('\x01'.padEnd(length + 1, '\0'));
  let sum = sumOf(text.slice(0, length));
  for (let end = length; ; end++) {
    const name = names.get(sum);
    if (name !== undefined) yield [text.slice(end - length, end), name];
    if (end === text.length) return;
    sum = (extend(sum, text.charCodeAt(end)) - Math.imul(text.charCodeAt(end - length), leavingWeight)) | 0;
  }
}

/** Redacts as `redactor` would with the environment that the checksums were taken from. */
export function redactorFrom(checksums: Checksum[]): Redact {
  const byLength = new Map<number, Map<number, string>>();
  for (const { name, length, sum } of checksums)
    byLength.set(length, (byLength.get(length) ?? new Map<number, string>()).set(sum, name));
  return (text) =>
    replacer(new Map([...byLength].flatMap(([length, names]) => [...matches(text, length, names)])))(text);
}
