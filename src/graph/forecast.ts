// How long the work should take, by its estimates.
import type { Unit } from './model';
import { dependentsOf, prioritiesOf, weightsOf } from './order';
import { type Relations, setOf, type UnitSet } from './relations';
import { memberIds } from './units';

/** The longest chain of nodes left to do. */
export function criticalPathOf(units: Unit[]): string[] {
  const priorities = prioritiesOf(units);
  const dependents = dependentsOf(units);
  const byId = new Map(units.map((unit) => [unit.id, unit]));
  const path: string[] = [];
  for (let choices = [...byId.keys()]; choices.length > 0;) {
    const id = choices.reduce((best, choice) => (priorities.get(choice)! > priorities.get(best)! ? choice : best));
    const unit = byId.get(id)!;
    if (unit.state === 'planned') path.push(...memberIds(unit));
    choices = dependents.get(id)!;
  }
  return path;
}

/** Simulates the schedule, longest remaining chain first, and compares it with one node at a time. */
export function speedupOf(
  units: Unit[],
  { left, all, earlier, later }: Relations,
  conflicting: UnitSet[],
  cap: number,
): number {
  if (cap === 1 || left.length === 0) return 1;
  const weights = weightsOf(units);
  const priorities = prioritiesOf(units);
  const priorityAt = left.map(({ id }) => priorities.get(id)!);
  const queue = new Set([...left.keys()].sort((a, b) => priorityAt[b]! - priorityAt[a]!));
  const own = left.map((_, index) => setOf(index));
  let active: { index: number; end: number }[] = [];
  let unstarted = all;
  let unfinished = all;
  let now = 0;
  while (unfinished !== 0n) {
    let open = active.reduce((set, { index }) => set & ~(conflicting[index]! | later[index]!), unstarted);
    for (const index of queue) {
      if (active.length === cap || open === 0n) break;
      if ((open & own[index]!) === 0n || (earlier[index]! & unfinished) !== 0n) continue;
      active.push({ index, end: now + weights.get(left[index]!.id)! });
      queue.delete(index);
      unstarted ^= own[index]!;
      open &= ~(own[index]! | conflicting[index]! | later[index]!);
    }
    now = Math.min(...active.map(({ end }) => end));
    for (const { index, end } of active) if (end === now) unfinished ^= own[index]!;
    active = active.filter(({ end }) => end > now);
  }
  const total = [...weights.values()].reduce((sum, weight) => sum + weight, 0);
  return Math.round((total / now) * 100) / 100;
}
