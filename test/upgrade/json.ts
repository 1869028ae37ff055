// Comparing what two builds print. A later build may add fields, and nothing else.
import type { Result } from '../support/cli';

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** The JSON that a program printed, if it exited as expected. */
export async function jsonOf(running: Promise<Result>, exitCode = 0): Promise<any> {
  const result = await running;
  if (result.code === exitCode) return result.json;
  throw new Error(`Exit code ${result.code}, not ${exitCode}:\n${result.stdout}${result.stderr}`);
}

/** `current` without the fields that `released` lacks, at any depth. */
export function withoutNewFields(current: unknown, released: unknown): unknown {
  if (Array.isArray(current) && Array.isArray(released))
    return current.map((item, index) => withoutNewFields(item, released[index]));
  if (!isObject(current) || !isObject(released)) return current;
  const known = Object.keys(current).filter((key) => Object.hasOwn(released, key));
  return Object.fromEntries(known.map((key) => [key, withoutNewFields(current[key], released[key])]));
}

/** The path of every field, such as `.nodes[].cost.usd`. */
export function keyPaths(value: unknown, path = ''): string[] {
  if (Array.isArray(value)) return [...new Set(value.flatMap((item) => keyPaths(item, `${path}[]`)))];
  if (!isObject(value)) return [];
  return Object.entries(value).flatMap(([key, field]) => [`${path}.${key}`, ...keyPaths(field, `${path}.${key}`)]);
}
