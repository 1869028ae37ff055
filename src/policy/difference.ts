// How one graph differs from another, for `replan` to show.
import type { Graph, GraphNode } from '../graph/model';
import { differs } from '../text/json';
import { substanceOf } from './outline-of';

export interface Difference {
  added: string[];
  removed: string[];
  /** With `substance`, the node's task changed (see `substanceOf`), so its work is checked and reviewed again. */
  changed: { id: string; keys: string[]; substance: boolean }[];
  /** The parts of the graph outside its nodes that differ. */
  settings: string[];
}

const NAMES: Record<string, string> = {
  checks: 'verification',
  manualChecks: 'verification',
  autofix: 'verification',
  policy: 'execution_policy',
};

/** The keys that differ, as the file spells them. */
function keysThatDiffer<T extends object>(a: T, b: T): string[] {
  const keys = Object.keys({ ...a, ...b }).filter((key) => differs(a[key as keyof T], b[key as keyof T]));
  return [...new Set(keys.map((key) => NAMES[key] ?? key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)))];
}

/** Where a node and its edges came from makes no difference to a run. */
const withoutProvenance = (node: GraphNode): GraphNode => ({ ...node, source: undefined, assumedOrder: undefined });

export function differenceOf({ nodes: oldNodes, ...oldRest }: Graph, { nodes, ...rest }: Graph): Difference {
  const old = new Map<string, GraphNode>(oldNodes.map((node) => [node.id, node]));
  const kept = new Set(nodes.map(({ id }) => id));
  return {
    added: nodes.filter(({ id }) => !old.has(id)).map(({ id }) => id),
    removed: [...old.keys()].filter((id) => !kept.has(id)),
    changed: nodes.flatMap((node) => {
      const before = old.get(node.id);
      const keys = before ? keysThatDiffer(withoutProvenance(before), withoutProvenance(node)) : [];
      return before && keys.length > 0
        ? [{ id: node.id, keys, substance: differs(substanceOf(before), substanceOf(node)) }]
        : [];
    }),
    settings: keysThatDiffer(oldRest, rest),
  };
}
