// What a person should know or do before running an imported graph.
import { analyse, type Analysis } from '../graph/analysis';
import { parseGraph } from '../graph/load';
import { head, plural } from '../text/excerpt';
import type { Edges } from './link';
import { idList, isOpen, type ParsedPlan, type PlanTask, uncheckedIn } from './plan';
import type { Proposals } from './toolchains';

const MANY_NODES = 20;
/** Below this, a graph runs about as if it were a chain. */
const SERIAL_SPEEDUP = 1.2;

/** The figures that `plan --parallel` will give, unless the tasks make no valid graph. */
export function analysisOf({ tasks }: ParsedPlan, edges: Edges): Analysis | undefined {
  // Only what decides them: the graph itself may be megabytes, and does not load while it lacks a check.
  const outline = (task: PlanTask): object => ({
    goal_condition: task.title,
    state: task.state,
    depends_on: edges.get(task)!.map(({ on }) => on.id),
    lands_with: task.landsWith?.id,
    files: task.files,
  });
  const nodes = Object.fromEntries(tasks.map((task) => [task.id, outline(task)]));
  const parsed = parseGraph(JSON.stringify({ nodes, verification: { required_checks: [] } }), 'graph');
  return parsed.kind === 'graph' ? analyse(parsed.graph, { parallel: true }) : undefined;
}

export function adviceOnGrouping({ tasks }: ParsedPlan): string[] {
  return tasks.some((task) => task.group) ? [] : ['This plan has no phases or parents, so --group changes nothing.'];
}

const openIn = ({ nodes }: Analysis): number => nodes.filter(({ state }) => state !== 'done' && state !== 'cut').length;

/** `grouped` reads the plan again, so it is called only where that may pay. */
export function adviceOnSize(
  { tasks }: ParsedPlan,
  analysis: Analysis | undefined,
  grouped: () => Analysis | undefined,
): string[] {
  const open = tasks.filter(isOpen);
  if (open.length === 0) return ['Every task is done or cut, so there is nothing to run.'];
  const fewer = open.length >= MANY_NODES && open.some((task) => task.group) ? grouped() : undefined;
  if (!analysis || !fewer || fewer.agent_calls >= analysis.agent_calls) return [];
  return [
    `${open.length} tasks cost at least ${analysis.agent_calls} agent calls. --group phase makes ${plural(openIn(fewer), 'node')} of them, for ${fewer.agent_calls}.`,
  ];
}

export function adviceOnOrder(analysis: Analysis | undefined): string[] {
  if (!analysis || openIn(analysis) < 2 || analysis.expected_speedup >= SERIAL_SPEEDUP) return [];
  return [
    `Its nodes would run ${analysis.expected_speedup > 1 ? 'nearly always ' : ''}one at a time. \`execgraph refine\` has an agent fill in their files and drop the order that was only assumed. \`execgraph run --parallel --optimistic\` overlaps nodes that name no files, where no order holds them apart.`,
  ];
}

export function adviceOnChecks(plan: ParsedPlan, { checks, awaited }: Proposals, given: string[]): string[] {
  const unchecked = uncheckedIn(plan, [...given, ...checks]);
  if (unchecked.length > 0) {
    const ids = idList(unchecked, 5);
    return [
      `No check is known for ${ids}, so the graph cannot run yet. Import again with --check and the command that tests this project, as in --check 'npm test', or add it under verification.required_checks.`,
    ];
  }
  if (given.length === 0) {
    const proposed = checks.map((check) => `\`${head(check, 200)}\``).join(', ');
    return proposed ? [`Proposed as whole-tree checks (--check replaces them): ${proposed}`] : [];
  }
  return awaited.length > 0
    ? [`There is no ${awaited[0]} yet. If your checks fail without it, start with \`execgraph run --allow-red-base\`.`]
    : [];
}
