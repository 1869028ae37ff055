// The graph that `import` writes.
import { unique } from '../graph/collections';
import { paragraphs } from '../text/excerpt';
import type { Edge, Edges } from './link';
import { type Format, isOpen, type ParsedPlan, type PlanTask, uncheckedIn } from './plan';
import { slug } from './prose';
import type { Proposals } from './toolchains';
import { GraphFile } from './write';

interface GraphInputs {
  file: { path: string; hash: string };
  format: Format;
  edges: Edges;
  proposals: Proposals;
  /** From `--check`. They replace the proposed ones. */
  checks: string[];
}

export function importedGraph(plan: ParsedPlan, { file, format, edges, proposals, checks }: GraphInputs): string {
  const graph = new GraphFile([
    `Imported from ${file.path} (${format.label}).`,
    'Review it, then use `execgraph plan` and `execgraph run`.',
  ]);
  const companions = format.companions && `Look for ${format.companions} beside ${file.path}.`;
  const project = {
    id: slug(plan.title ?? '', 4) || 'plan',
    outcome: plan.outcome,
    source: file.path,
    source_hash: file.hash,
    context: asProse(paragraphs(companions, plan.context, progressOf(plan))),
  };
  graph.section('project', project, { context: "The plan's shared context. Every agent gets it." });
  const scope = "A plan's file lists are hints: a write outside them lands, and is listed in the report.";
  graph.policy({ scope: 'report' }, { scope });
  graph.proposals(proposals, checks);
  const nodes = plan.tasks.map((task, index) => ({
    id: task.id,
    values: nodeOf(task, edges.get(task)!, file.path),
    comment: [
      plan.stages.length > 0 && task.group !== plan.tasks[index - 1]?.group && task.group?.title,
      ...task.awaits.filter(isOpen).map(({ title }) => `Activate it once a person has done this: ${title}`),
    ]
      .filter(Boolean)
      .join('\n'),
  }));
  graph.nodes(nodes, uncheckedIn(plan, [...checks, ...proposals.checks]).length === 0);
  return graph.toString();
}

/** Progress inside a node goes to the shared context, since `replan` would refuse a change to the node itself. */
function progressOf({ tasks }: ParsedPlan): string {
  const done = tasks.filter(isOpen).flatMap((task) => task.doneParts);
  return done.length > 0 ? `These parts are done already: ${done.join(', ')}.` : '';
}

function nodeOf(task: PlanTask, edges: Edge[], source: string): Record<string, unknown> {
  const context = paragraphs(task.headings.length > 0 && `Part of: ${task.headings.join(' > ')}`, task.details);
  const checks = [...task.checks, ...task.manualChecks];
  return {
    title: task.title === task.goal ? undefined : task.title,
    source: `${source}:${task.line}`,
    state: task.state === 'planned' ? undefined : task.state,
    depends_on: edges.map(({ on }) => on.id),
    assumed_order: edges.flatMap(({ on, isAssumed }) => (isAssumed ? [on.id] : [])),
    require_human_activation: task.awaits.some(isOpen) || undefined,
    lands_with: task.landsWith?.id,
    goal_condition: task.goal,
    files: task.files,
    acceptance: unique(task.acceptance).filter((condition) => condition.trim()),
    return_to_planning_if: task.returnToPlanningIf,
    verification: checks.length > 0 ? { required_checks: checks } : undefined,
    commit_message: task.commitMessage,
    context_packet: asProse(context),
  };
}

/** Prefixes a lone word or path, which a graph would take for a file to read. */
export const asProse = (text: string): string =>
  text && !/\n/.test(text) && /^\S+$|^\S{0,2}[/\\]/.test(text) ? `Note: ${text}` : text;
