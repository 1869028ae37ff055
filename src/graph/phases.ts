import { isSingle, placesIn, setOf, type Relations, type UnitSet } from './relations';

/** Cuts only where everything later already waits for everything earlier, so that a boundary costs no time. */
export function phasesOf({ earlier, all }: Relations): UnitSet[] {
  // A unit waits for more units than any that it waits for, so this order respects dependencies.
  const depths = earlier.map((set) => placesIn(set).length);
  const order = [...depths.keys()].sort((a, b) => depths[a]! - depths[b]!);
  const parts: UnitSet[] = [];
  let before = all;
  let awaitedByAllLater = all;
  let part = 0n;
  for (const place of order.reverse()) {
    part |= setOf(place);
    before ^= setOf(place);
    awaitedByAllLater &= earlier[place]!;
    if (awaitedByAllLater !== before) continue;
    parts.push(part);
    part = 0n;
  }
  const phases: UnitSet[] = [];
  parts.reverse().forEach((next, index) => {
    const joins = index > 0 && isSingle(next) && isSingle(parts[index - 1]!);
    phases.push(joins ? phases.pop()! | next : next);
  });
  return phases;
}
