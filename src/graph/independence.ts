import type { Footprint } from './model';
import { patternsOverlap } from './patterns';

export const listedWrites = ({ writes }: Footprint): string[] => (Array.isArray(writes) ? writes : []);

const anyOverlap = (a: string[], b: string[]): boolean => a.some((x) => b.some((y) => patternsOverlap(x, y)));

/** Whether two units may not run at once, dependencies aside. With `optimistic`, listing no files is no conflict. */
export function unitsConflict(a: Footprint, b: Footprint, optimistic: boolean): boolean {
  if (a.exclusive || b.exclusive || !a.idempotent || !b.idempotent) return true;
  if (!optimistic && (a.writes === 'anywhere' || b.writes === 'anywhere')) return true;
  if (a.resources.some((name) => b.resources.includes(name))) return true;
  const [aWrites, bWrites] = [listedWrites(a), listedWrites(b)];
  return anyOverlap(aWrites, bWrites) || anyOverlap(a.reads, bWrites) || anyOverlap(b.reads, aWrites);
}
