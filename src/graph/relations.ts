// Which units depend on which. 2,000 units make two million pairs, so these are bitsets.
import type { Unit } from './model';
import { topological } from './order';
import { memberIds } from './units';

/** Bit i stands for the i-th unit left to do. */
export type UnitSet = bigint;

export const setOf = (index: number): UnitSet => 1n << BigInt(index);

export const isSingle = (set: UnitSet): boolean => (set & (set - 1n)) === 0n;

export function indexesIn(set: UnitSet): number[] {
  const digits = set.toString(2);
  const indexes: number[] = [];
  for (let at = digits.indexOf('1'); at >= 0; at = digits.indexOf('1', at + 1)) indexes.push(digits.length - 1 - at);
  return indexes.reverse();
}

export interface Relations {
  /** The units left to do, in the graph's order. `earlier`, `later` and `unordered` have the same indexes. */
  left: Unit[];
  all: UnitSet;
  /** Their indexes, in topological order. */
  order: number[];
  /** Each unit's transitive dependencies, including those reached through done or cut units. */
  earlier: UnitSet[];
  later: UnitSet[];
  /** The units that are neither earlier nor later. */
  unordered: UnitSet[];
}

export const nodesIn = ({ left }: Relations, set: UnitSet): string[] =>
  indexesIn(set).flatMap((index) => memberIds(left[index]!));

export function relationsOf(units: Unit[]): Relations {
  const left = units.filter(({ state }) => state === 'planned');
  const indexes = new Map(left.map(({ id }, index) => [id, index]));
  const own = new Map(left.map(({ id }, index) => [id, setOf(index)]));
  const earlier = new Map(units.map(({ id }) => [id, 0n]));
  const later = new Map(earlier);
  const extend = (reach: Map<string, UnitSet>, id: string, through: string): void =>
    void reach.set(id, reach.get(id)! | reach.get(through)! | (own.get(through) ?? 0n));
  const sorted = topological(units);
  for (const { id, dependsOn } of sorted) for (const other of dependsOn) extend(earlier, id, other);
  for (const { id, dependsOn } of sorted.toReversed()) for (const other of dependsOn) extend(later, other, id);
  const all = setOf(left.length) - 1n;
  return {
    left,
    all,
    order: sorted.flatMap(({ id }) => indexes.get(id) ?? []),
    earlier: left.map(({ id }) => earlier.get(id)!),
    later: left.map(({ id }) => later.get(id)!),
    unordered: left.map(({ id }) => all ^ (earlier.get(id)! | later.get(id)! | own.get(id)!)),
  };
}
