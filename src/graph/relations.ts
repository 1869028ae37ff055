// Two thousand units make two million pairs, so relations between them are held as sets of bits.
import type { Unit } from './model';
import { topological } from './order';

/** Bit i stands for the i-th unit left to do. */
export type UnitSet = bigint;

export const setOf = (place: number): UnitSet => 1n << BigInt(place);

export const isSingle = (set: UnitSet): boolean => (set & (set - 1n)) === 0n;

export function placesIn(set: UnitSet): number[] {
  const digits = set.toString(2);
  const places: number[] = [];
  for (let at = digits.indexOf('1'); at >= 0; at = digits.indexOf('1', at + 1)) places.push(digits.length - 1 - at);
  return places.reverse();
}

export interface Relations {
  /** The units left to do, in the graph's order. The lists below go with it. */
  left: Unit[];
  all: UnitSet;
  /** Their places, each after those that it waits for. */
  order: number[];
  /** What each waits for, directly or not, also through units that are done or cut. */
  earlier: UnitSet[];
  later: UnitSet[];
  /** Those that neither wait for it nor are waited for. */
  unordered: UnitSet[];
}

export const nodesIn = ({ left }: Relations, set: UnitSet): string[] =>
  placesIn(set).flatMap((place) => left[place]!.members.map(({ id }) => id));

export function relationsOf(units: Unit[]): Relations {
  const left = units.filter(({ state }) => state === 'planned');
  const places = new Map(left.map(({ id }, place) => [id, place]));
  const own = new Map(left.map(({ id }, place) => [id, setOf(place)]));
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
    order: sorted.flatMap(({ id }) => places.get(id) ?? []),
    earlier: left.map(({ id }) => earlier.get(id)!),
    later: left.map(({ id }) => later.get(id)!),
    unordered: left.map(({ id }) => all ^ (earlier.get(id)! | later.get(id)! | own.get(id)!)),
  };
}
