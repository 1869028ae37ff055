import { unique } from './collections';
import { lockFilesOf } from './lock-files';
import type { Footprint, Graph, GraphNode, Unit } from './model';
import { componentsOf, topological } from './order';

export const memberIds = ({ members }: Unit): string[] => members.map(({ id }) => id);

function writesOf(members: GraphNode[]): Footprint['writes'] {
  const writers = members.filter(({ access }) => access === 'write');
  if (writers.length === 0) return 'nothing';
  if (writers.some(({ files }) => files.length === 0)) return 'anywhere';
  const files = writers.flatMap((node) => node.files);
  return unique([...files, ...files.flatMap(lockFilesOf)]);
}

const footprintOf = (members: GraphNode[]): Footprint => ({
  writes: writesOf(members),
  reads: unique(members.flatMap((node) => node.reads)),
  resources: unique(members.flatMap((node) => node.resources)),
  exclusive: members.some((node) => node.exclusive),
  idempotent: members.every((node) => node.idempotent),
});

/** `lands_with` counts as an edge both ways, so the two nodes and all between them form one component. */
function tiedGroups(nodes: GraphNode[]): GraphNode[][] {
  const planned = new Set(nodes.filter(({ state }) => state === 'planned').map(({ id }) => id));
  const edges = new Map(nodes.map(({ id, dependsOn }) => [id, [...dependsOn]]));
  for (const { id, landsWith } of nodes) {
    if (landsWith === undefined || !planned.has(id) || !planned.has(landsWith)) continue;
    edges.get(id)!.push(landsWith);
    edges.get(landsWith)!.push(id);
  }
  const indexes = new Map(nodes.map(({ id }, index) => [id, index]));
  return componentsOf([...edges].map(([id, dependsOn]) => ({ id, dependsOn }))).map((component) => {
    const sorted = [...component].map((id) => indexes.get(id)!).sort((a, b) => a - b);
    return topological(sorted.map((index) => nodes[index]!));
  });
}

/** The units, in the file order of their last members. */
export function unitsOf({ nodes }: Pick<Graph, 'nodes'>): Unit[] {
  const groups = tiedGroups(nodes);
  // For each node, the units that its dependents wait for. A done or cut node among tied ones is a unit before them.
  const waitsFor = new Map<string, string[]>();
  for (const group of groups) {
    const lead = group.findLast(({ state }) => state === 'planned') ?? group[0]!;
    for (const { id, state } of group) waitsFor.set(id, state === 'planned' ? [lead.id] : [id, lead.id]);
  }
  const units = new Map<string, Unit>();
  for (const group of groups) {
    const inside = new Set(group.map(({ id }) => id));
    const add = (members: GraphNode[], after: GraphNode[]): void => {
      const { id, state } = members.at(-1)!;
      const outside = members.flatMap((node) => node.dependsOn).filter((other) => !inside.has(other));
      const dependsOn = unique([...outside.flatMap((other) => waitsFor.get(other)!), ...after.map((node) => node.id)]);
      units.set(id, { id, members, state, dependsOn, footprint: footprintOf(members) });
    };
    const finished = group.filter(({ state }) => state !== 'planned');
    const left = group.filter(({ state }) => state === 'planned');
    for (const node of finished) add([node], []);
    if (left.length > 0) add(left, finished);
  }
  return nodes.flatMap(({ id }) => units.get(id) ?? []);
}
