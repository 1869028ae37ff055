import { isSingle, type Relations, setOf, type UnitSet } from './relations';

/** Splits only where all later units depend on all earlier ones, so a boundary adds no wait. */
export function phasesOf({ earlier, all, order }: Relations): UnitSet[] {
  const parts: UnitSet[] = [];
  let before = all;
  let awaitedByAllLater = all;
  let part = 0n;
  for (const index of order.toReversed()) {
    part |= setOf(index);
    before ^= setOf(index);
    awaitedByAllLater &= earlier[index]!;
    if (awaitedByAllLater !== before) continue;
    parts.push(part);
    part = 0n;
  }
  // Consecutive single units make one phase.
  const phases: UnitSet[] = [];
  parts.reverse().forEach((next, index) => {
    const joins = index > 0 && isSingle(next) && isSingle(parts[index - 1]!);
    phases.push(joins ? phases.pop()! | next : next);
  });
  return phases;
}
