// Walks over dependencies. None recurses, since a chain may be thousands long.
import type { Unit } from './model';

interface Vertex {
  id: string;
  dependsOn: readonly string[];
}

/** Each item after all that it depends on, and otherwise in the order given. Ids outside the list are ignored. */
export function topological<Item extends Vertex>(items: readonly Item[]): Item[] {
  const unseen = new Map(items.map((item) => [item.id, item]));
  const sorted: Item[] = [];
  for (const root of items) {
    if (!unseen.delete(root.id)) continue;
    const stack = [{ item: root, next: 0 }];
    for (let top = stack.at(-1); top; top = stack.at(-1)) {
      const id = top.item.dependsOn[top.next++];
      if (id === undefined) {
        sorted.push(stack.pop()!.item);
        continue;
      }
      const item = unseen.get(id);
      if (item && unseen.delete(id)) stack.push({ item, next: 0 });
    }
  }
  return sorted;
}

export function dependentsOf(items: readonly Vertex[]): Map<string, string[]> {
  const dependents = new Map(items.map(({ id }): [string, string[]] => [id, []]));
  for (const { id, dependsOn } of items) for (const other of dependsOn) dependents.get(other)?.push(id);
  return dependents;
}

/** The strongly connected components, as sets of ids (Kosaraju's algorithm). */
export function componentsOf(items: readonly Vertex[]): Set<string>[] {
  const dependents = dependentsOf(items);
  const unseen = new Set(dependents.keys());
  const components: Set<string>[] = [];
  for (const { id } of topological(items).reverse()) {
    if (!unseen.delete(id)) continue;
    const component = new Set([id]);
    for (const member of component)
      for (const other of dependents.get(member)!) if (unseen.delete(other)) component.add(other);
    components.push(component);
  }
  return components;
}

/** The time that each unit has left. A node with no estimate counts as the average of those with one, else as 1. */
export function weightsOf(units: readonly Unit[]): Map<string, number> {
  const left = units.filter(({ state }) => state === 'planned');
  const known = left.flatMap(({ members }) => members.flatMap(({ estimate }) => estimate ?? []));
  const usual = Math.round(known.reduce((sum, estimate) => sum + estimate, 0) / known.length) || 1;
  const weightOf = ({ state, members }: Unit): number =>
    state === 'planned' ? members.reduce((sum, { estimate }) => sum + (estimate ?? usual), 0) : 0;
  return new Map(units.map((unit) => [unit.id, weightOf(unit)]));
}

/** For each unit, the length of the longest chain of work that starts with it. The highest goes first. */
export function prioritiesOf(units: readonly Unit[]): Map<string, number> {
  const priorities = weightsOf(units);
  const dependents = dependentsOf(units);
  for (const { id } of topological(units).reverse()) {
    const longest = dependents.get(id)!.reduce((most, other) => Math.max(most, priorities.get(other)!), 0);
    priorities.set(id, priorities.get(id)! + longest);
  }
  return priorities;
}
