import type { Footprint } from './model';
import { patternsOverlap } from './patterns';

/** Why two units may not be worked at the same time. */
export type Conflict =
  | { cause: 'exclusive' | 'not_idempotent' | 'no_files' }
  | { cause: 'resource'; resource: string }
  | { cause: 'files'; patterns: [string, string] }
  | { cause: 'reads'; read: string; written: string };

/** The patterns that a unit is known to write. */
export const listedWrites = ({ writes }: Footprint): string[] => (Array.isArray(writes) ? writes : []);

function firstOverlap(these: string[], those: string[]): [string, string] | undefined {
  for (const one of these) {
    const other = those.find((pattern) => patternsOverlap(one, pattern));
    if (other !== undefined) return [one, other];
  }
  return undefined;
}

/** Sets dependencies aside. `optimistic` leaves the conflicts of units that list no files to the landing. */
export function conflictBetween(a: Footprint, b: Footprint, optimistic: boolean): Conflict | undefined {
  if (a.exclusive || b.exclusive) return { cause: 'exclusive' };
  if (!a.idempotent || !b.idempotent) return { cause: 'not_idempotent' };
  if (!optimistic && (a.writes === 'anywhere' || b.writes === 'anywhere')) return { cause: 'no_files' };
  const resource = a.resources.find((name) => b.resources.includes(name));
  if (resource !== undefined) return { cause: 'resource', resource };
  const patterns = firstOverlap(listedWrites(a), listedWrites(b));
  if (patterns) return { cause: 'files', patterns };
  const stale = firstOverlap(a.reads, listedWrites(b)) ?? firstOverlap(b.reads, listedWrites(a));
  return stale && { cause: 'reads', read: stale[0], written: stale[1] };
}
