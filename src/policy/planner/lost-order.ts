// The true dependencies that code can see: on a file that another node creates, and on a person's sign-off.
import type { Graph } from '../../graph/model';
import { patternsOverlap } from '../../graph/patterns';
import { quote } from '../../graph/problems';
import { nodesIn, relationsOf } from '../../graph/relations';
import { memberIds, unitsOf } from '../../graph/units';
import { shortList } from '../../text/excerpt';
import { nodeProblem } from './report';

/** For a node that is left to do, those that are done before it or with it. */
export function earlierIn(graph: Graph): (id: string) => Set<string> {
  const relations = relationsOf(unitsOf(graph));
  const indexes = new Map(relations.left.flatMap((unit, index) => memberIds(unit).map((id) => [id, index])));
  return (id) => {
    const index = indexes.get(id)!;
    return new Set([...nodesIn(relations, relations.earlier[index]!), ...memberIds(relations.left[index]!)]);
  };
}

/** A conflict keeps two nodes apart, but lets either go first. So a reader must keep waiting for a file's maker. */
export function lostOrder(before: Graph, after: Graph, exists: (pattern: string) => boolean): string[] {
  const [was, is] = [earlierIn(before), earlierIn(after)];
  const left = after.nodes.filter(({ state }) => state === 'planned');
  return left.flatMap(({ id, reads }) => {
    const awaited = reads.filter((pattern) => !exists(pattern));
    if (awaited.length === 0) return [];
    const [waitedFor, waitsFor] = [was(id), is(id)];
    return awaited.flatMap((pattern) => {
      const makers = left.filter(
        (other) =>
          other.id !== id && waitedFor.has(other.id) && other.files.some((one) => patternsOverlap(one, pattern)),
      );
      if (makers.length === 0 || makers.some((maker) => waitsFor.has(maker.id))) return [];
      const maker = quote(makers[0]!.id);
      return nodeProblem(
        id,
        `it reads ${quote(pattern)}, which ${maker} creates, but it no longer waits for that node. Put ${maker} in its depends_on.`,
      );
    });
  });
}

/** A person activates such a node once they have seen all that comes before it, and so lets all that follows begin. */
export function lostSignOffs(before: Graph, after: Graph): string[] {
  const left = after.nodes.filter(({ state }) => state === 'planned');
  const signOffs = new Set(left.filter((node) => node.requireHumanActivation === true).map(({ id }) => id));
  if (signOffs.size === 0) return [];
  const [was, is] = [earlierIn(before), earlierIn(after)];
  return left.flatMap(({ id }) => {
    const waitsFor = is(id);
    const lost = [...was(id)].filter((other) => !waitsFor.has(other) && (signOffs.has(id) || signOffs.has(other)));
    if (lost.length === 0) return [];
    const why = signOffs.has(id) ? "it is a person's sign-off on all before it" : "it comes after a person's sign-off";
    return nodeProblem(
      id,
      `${why}, so it must still wait for ${shortList(lost.map(quote))}, directly or through other nodes.`,
    );
  });
}

/** The node that waits for all others by the plan's own word, as one with its verification does. */
export function statedLast({ nodes }: Graph): string | undefined {
  const left = nodes.filter(({ state }) => state === 'planned');
  const needed = new Set(left.flatMap(({ dependsOn }) => dependsOn));
  const [last, ...others] = left.filter(({ id }) => !needed.has(id));
  return others.length > 0 || last?.assumedOrder?.length ? undefined : last?.id;
}

export function lostLastPlace(last: string | undefined, after: Graph): string[] {
  if (last === undefined) return [];
  const waitsFor = earlierIn(after)(last);
  const lost = after.nodes.flatMap(({ id, state }) => (state !== 'planned' || waitsFor.has(id) ? [] : quote(id)));
  if (lost.length === 0) return [];
  return [
    nodeProblem(last, `the plan puts it after all other work, so add to its depends_on: ${shortList(lost, 50)}.`),
  ];
}
