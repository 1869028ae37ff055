// The one kind of true dependency that code can see: a node relies on a file that another node creates.
import type { Graph } from '../../graph/model';
import { patternsOverlap } from '../../graph/patterns';
import { quote } from '../../graph/problems';
import { nodesIn, relationsOf } from '../../graph/relations';
import { memberIds, unitsOf } from '../../graph/units';
import { nodeProblem } from './report';

/** For a node that is left to do, those that are done before it or with it. */
function earlierIn(graph: Graph): (id: string) => Set<string> {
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
