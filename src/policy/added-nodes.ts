// The nodes that a run adds to its plan: a person's follow-up, and the fix of what the final checks and review found.
import { unique } from '../graph/collections';
import { buildNode } from '../graph/defaults';
import type { Graph, GraphNode } from '../graph/model';
import { head, oneLine, paragraphs } from '../text/excerpt';
import { goalOf, nameOf } from './prompts/parts';

export type Addition = { id: string } & (
  | {
      kind: 'followup';
      text: string;
      /** The node that it is about. */ about?: string;
      /** Set if `text` is not a person's own words. */ title?: string;
    }
  /** `text` is absent if the plan's policy asked for it, and not a person. */
  | { kind: 'final_fix'; problems: string; text?: string }
);

const PREFIXES: Record<Addition['kind'], string> = { followup: 'followup-', final_fix: 'final-fix-' };
const TITLE_LENGTH = 72;

/** One past the highest number that any of the `taken` ids has. */
export function nextAddedId(kind: Addition['kind'], taken: string[]): string {
  const pattern = new RegExp(`^${PREFIXES[kind]}(\\d{1,9})$`, 'i');
  return PREFIXES[kind] + (1 + taken.reduce((most, id) => Math.max(most, Number(pattern.exec(id)?.[1] ?? 0)), 0));
}

const uniqueChecks = (nodes: GraphNode[]): GraphNode['checks'] => [
  ...new Map(nodes.flatMap(({ checks }) => checks).map((check) => [check.run, check])).values(),
];

function followupOn(about: GraphNode): Partial<GraphNode> {
  const { executionContract, resources, autofix, agent, tier, timeout, exclusive } = about;
  return {
    ...{ executionContract, resources, autofix, agent, tier, timeout, exclusive },
    dependsOn: [about.id],
    manualChecks: about.manualChecks.filter(({ when }) => when === 'landing'),
    contextPacket: paragraphs(
      `The goal is a person's feedback on the task ${nameOf(about)}, which has landed. Where the two differ, the feedback holds. That task was:`,
      goalOf(about),
      about.contextPacket,
    ),
  };
}

const followupOf = ({ text, title }: Extract<Addition, { kind: 'followup' }>, about?: GraphNode): Partial<GraphNode> =>
  title !== undefined
    ? { title: head(title, TITLE_LENGTH), goalCondition: text, goalQuotes: true }
    : {
        title: head(oneLine(text.trim().split('\n')[0] ?? ''), TITLE_LENGTH),
        goalCondition: text,
        contextPacket: "The goal is a person's feedback on the work that has landed. Where the two differ, it holds.\n",
        ...(about && followupOn(about)),
      };

function finalFixOf(
  { nodes }: Graph,
  { problems, text }: Extract<Addition, { kind: 'final_fix' }>,
  changed: string[],
): Partial<GraphNode> {
  const writers = nodes.filter(({ access, state, added }) => access === 'write' && state === 'planned' && !added);
  // In a pattern, braces would stand for alternatives.
  const allowed = [...writers.flatMap(({ files }) => files), ...changed.map((path) => path.replace(/[{}]/g, '?'))];
  return {
    title: 'Mend what the final checks and review found',
    goalCondition: paragraphs(
      'All other tasks have landed. What was then found in the whole change is mended, at its cause:',
      problems,
      text && `A person adds this, which holds where the two differ: ${text}`,
    ),
    contextPacket: 'Mend nothing else. If a finding is wrong, leave that code as it is, and say why in `concerns`.\n',
    files: writers.some(({ files }) => files.length === 0) ? [] : unique(allowed),
    goalQuotes: true,
    tier: 'capable',
  };
}

/**
 * `done` are the nodes that this run, or those that it goes on from, have finished. `changed` are the files in the
 * commits of added nodes: a follow-up names none, so these stand for its part of the plan.
 */
export function withAddition(
  graph: Graph,
  addition: Addition,
  done: ReadonlySet<string>,
  changed: string[] = [],
): Graph {
  const finished = graph.nodes.filter(({ id }) => done.has(id));
  const about = graph.nodes.find(({ id }) => addition.kind === 'followup' && id === addition.about);
  const own = about?.access === 'write' ? about.checks : [];
  const node: GraphNode = {
    ...buildNode(addition.id, { require_human_activation: false }),
    added: addition.kind,
    dependsOn: finished.map(({ id }) => id),
    // A later node may rightly have broken an earlier one's check, so those are only for a plan that has no other.
    checks:
      own.length + graph.checks.length > 0 ? own : uniqueChecks(finished.filter(({ access }) => access === 'write')),
    ...(addition.kind === 'final_fix' ? finalFixOf(graph, addition, changed) : followupOf(addition, about)),
  };
  return { ...graph, nodes: [...graph.nodes, node] };
}

/** A graph from a file, with the nodes that runs have added to the graph before it. */
export function withAddedNodes(graph: Graph, before: Graph): Graph {
  const written = new Set(graph.nodes.map(({ id }) => id));
  const added = before.nodes.filter(({ id, added }) => added && !written.has(id));
  const present = new Set([...written, ...added.map(({ id }) => id)]);
  const kept = added.map((node) => ({ ...node, dependsOn: node.dependsOn.filter((id) => present.has(id)) }));
  return kept.length > 0 ? { ...graph, nodes: [...graph.nodes, ...kept] } : graph;
}
