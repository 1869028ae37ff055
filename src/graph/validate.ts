// The rules that involve several keys or nodes.
import type { Graph, GraphNode } from './model';
import { componentsOf } from './order';
import { matchesAny, patternsOverlap } from './patterns';
import { placeholderKeys } from './placeholders';
import { describeProblem, quote } from './problems';
import type { WrittenSettings } from './schema';
import { unitsOf } from './units';
import type { YamlSource } from './yaml-source';

const CHECKS = ['verification', 'required_checks'];

function checkNode(node: GraphNode, source: YamlSource): void {
  const at = (...keys: string[]): string[] => ['nodes', node.id, ...keys];
  const name = `Node ${quote(node.id)}`;
  // A key that is present but invalid has been reported already.
  const goal = source.valueAt(at('goal_condition'));
  if (node.goalCondition === '' && (goal === null || typeof goal === 'string')) {
    source.report(at('goal_condition'), `${name} needs a goal_condition: what is true when it is done.`);
  }
  if (node.access === 'read') {
    if (node.files.length > 0)
      source.report(at('files'), `${name} has access: read, so it writes no files. Did you mean "reads"?`);
  } else {
    if (node.questions.length > 0) source.report(at('questions'), `${name} has questions, which need access: read.`);
    if (node.state === 'planned' && source.valueAt(at(...CHECKS)) === null && source.valueAt(CHECKS) === null) {
      source.report(
        at('verification'),
        `${name} has no checks. Add verification.required_checks to it or to the whole graph; [] leaves it unchecked.`,
      );
    }
  }
  if (node.landsWith === node.id) source.report(at('lands_with'), `${name} lands with itself. Name another node.`);
}

/** The shortest cycle through `start`, within its component. */
function cycleThrough(start: string, component: Set<string>, nodes: Map<string, GraphNode>): string[] | undefined {
  const cameFrom = new Map([[start, start]]);
  for (const id of cameFrom.keys()) {
    for (const next of nodes.get(id)!.dependsOn) {
      if (next === start) {
        const back = [start];
        for (let step = id; step !== start; step = cameFrom.get(step)!) back.push(step);
        return [start, ...back.reverse()];
      }
      if (component.has(next) && !cameFrom.has(next)) cameFrom.set(next, id);
    }
  }
  return undefined;
}

function cyclesOf(nodes: GraphNode[]): string[][] {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  return componentsOf(nodes)
    .map((component) => cycleThrough([...component][0]!, component, byId))
    .filter((cycle) => cycle !== undefined);
}

function checkTies(graph: Graph, source: YamlSource): void {
  for (const { members } of unitsOf(graph)) {
    const reader = members.find(({ access }) => access === 'read');
    const tied = members.find(({ landsWith }) => landsWith !== undefined);
    if (members.length === 1 || !reader || !tied) continue;
    source.report(
      ['nodes', tied.id, 'lands_with'],
      `This ties in ${quote(reader.id)}, which has access: read and lands nothing. Remove the tie, or move that node.`,
    );
  }
}

export function validate(graph: Graph, settings: WrittenSettings, source: YamlSource): void {
  const planningSource = settings.authority?.planning_source;
  if (planningSource !== undefined && planningSource !== graph.project.source) {
    source.report(
      ['authority', 'planning_source'],
      `authority.planning_source is ${quote(planningSource)}, but project.source is ${quote(graph.project.source!)}. Make them agree.`,
    );
  }
  for (const node of graph.nodes) checkNode(node, source);
  const cycles = cyclesOf(graph.nodes);
  for (const cycle of cycles) {
    source.report(
      ['nodes', cycle[0]!, 'depends_on'],
      `Dependency cycle: ${cycle.join(' -> ')} (each depends on the next). Remove one of these dependencies.`,
    );
  }
  if (cycles.length === 0) checkTies(graph, source);
}

/** What is allowed, but unlikely to go as its author expects. */
export function warningsOf({ project, nodes }: Graph, settings: WrittenSettings, source: YamlSource): string[] {
  const cut = new Set(nodes.filter(({ state }) => state === 'cut').map(({ id }) => id));
  for (const node of nodes.filter(({ state }) => state === 'planned')) {
    const { id, files, dependsOn } = node;
    for (const key of placeholderKeys(node)) {
      source.warn(
        ['nodes', id, key],
        `The ${key} of ${quote(id)} is still the placeholder that \`init\` wrote. Replace it, or an agent will get it as it is.`,
      );
    }
    for (const file of files) {
      if (project.boundary.length > 0 && !project.boundary.some((allowed) => patternsOverlap(allowed, file))) {
        source.warn(
          ['nodes', id, 'files'],
          `${quote(file)} is outside project.boundary, so ${quote(id)} cannot land it.`,
        );
      } else if (!/[*?]/.test(file) && matchesAny(project.protect, file)) {
        source.warn(['nodes', id, 'files'], `${quote(file)} is in project.protect, so ${quote(id)} cannot land it.`);
      }
    }
    for (const other of dependsOn.filter((dependency) => cut.has(dependency))) {
      source.warn(
        ['nodes', id, 'depends_on'],
        `${quote(id)} depends on ${quote(other)}, which is cut. A run will ask whether to go on.`,
      );
    }
  }
  for (const list of ['active', 'blocked'] as const) {
    if (!settings.runtime_state?.[list]?.length) continue;
    source.warn(['runtime_state', list], `A run keeps its own state, so the nodes listed as ${list} start as planned.`);
  }
  return source.warnings.map(describeProblem);
}
