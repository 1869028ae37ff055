// What a run keeps of a `sync` or a `redo` that ended before all its commits had landed.
import type { Graph, Unit } from '../graph/model';
import { unitsOf } from '../graph/units';
import { taskDiffers } from './continuing';
import type { Inheritance, Plan } from './plan';

function isSameTask(before: Unit | undefined, now: Unit | undefined): boolean {
  if (!before || before.members.length !== now?.members.length) return false;
  return before.members.every((old) => now.members.some((node) => node.id === old.id && !taskDiffers(old, node)));
}

/** The work that only had to land again, where neither its saved commit nor its task in `graph` has changed since. */
export function stillFinished(
  plan: Plan,
  graph: Graph,
  savedOf: (node: string) => string | undefined,
): Inheritance['work'] {
  const byId = (of: Graph): Map<string, Unit> => new Map(unitsOf(of).map((unit) => [unit.id, unit]));
  const [before, now] = [byId(plan.graph), byId(graph)];
  return (plan.inherited?.work ?? []).filter(
    // A node with no commit has nothing saved.
    ({ id, base, commit, finished }) =>
      finished && (savedOf(id) ?? base) === commit && isSameTask(before.get(id), now.get(id)),
  );
}
