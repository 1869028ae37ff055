// What `refine` changed, read from the two graphs rather than from the planner's word.
import type { Check, Graph, GraphNode, ManualCheck } from '../../graph/model';
import type { ProposedCommand } from './report';

/** A list gains and loses items. A single value is `removed` and `added` too. */
export interface KeyChange {
  key: string;
  added: string[];
  removed: string[];
}

export interface NodeChange {
  node: string;
  keys: KeyChange[];
  reason: string | null;
}

const checkText = (check: Check | ManualCheck): string => ('run' in check ? check.run : `manual: ${check.manual}`);
const durationText = (ms: number): string => (ms % 60_000 === 0 ? `${ms / 60_000}m` : `${ms / 1000}s`);

const valuesOf = (node: GraphNode): Record<string, string[]> => ({
  depends_on: node.dependsOn,
  files: node.files,
  reads: node.reads,
  resources: node.resources,
  checks: [...node.checks, ...node.manualChecks].map(checkText),
  tier: node.tier ? [node.tier] : [],
  estimate: node.estimate ? [durationText(node.estimate)] : [],
});

const without = (these: string[], those: string[]): string[] => these.filter((one) => !those.includes(one));

/** The graphs have the same nodes, in the same order. */
export const nodeChanges = (before: Graph, after: Graph, reasons: ReadonlyMap<string, string>): NodeChange[] =>
  after.nodes.flatMap((node, index) => {
    const old = valuesOf(before.nodes[index]!);
    const keys = Object.entries(valuesOf(node))
      .map(([key, values]) => ({ key, added: without(values, old[key]!), removed: without(old[key]!, values) }))
      .filter(({ added, removed }) => added.length + removed.length > 0);
    return keys.length > 0 ? [{ node: node.id, keys, reason: reasons.get(node.id) ?? null }] : [];
  });

export function newCommands(before: Graph, after: Graph): ProposedCommand[] {
  const runs = ({ checks }: Graph | GraphNode): string[] => checks.map(({ run }) => run);
  return [
    ...without(runs(after), runs(before)).map((run) => ({ node: null, run })),
    ...after.nodes.flatMap((node, index) =>
      without(runs(node), runs(before.nodes[index]!)).map((run) => ({ node: node.id, run })),
    ),
  ];
}
