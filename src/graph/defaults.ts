// Turns the keys of a graph file into the model, with defaults filled in.
import { unique } from './collections';
import type { Check, Graph, GraphNode, ManualCheck } from './model';
import type { WrittenNode, WrittenSettings } from './schema';

/** Drops undefined fields, so that a graph equals its stored JSON. */
const defined = <Shape extends object>(value: Shape): Shape =>
  Object.fromEntries(Object.entries(value).filter(([, item]) => item !== undefined)) as Shape;

const checksOf = (all: (Check | ManualCheck)[] = []): Pick<Graph, 'checks' | 'manualChecks'> => ({
  checks: all.filter((check) => 'run' in check),
  manualChecks: all.filter((check) => 'manual' in check),
});

export function buildNode(id: string, node: WrittenNode): GraphNode {
  const goalCondition = node.goal_condition ?? '';
  return defined<GraphNode>({
    id,
    title: node.title,
    source: node.source,
    commitMessage: node.commit_message,
    state: node.state ?? 'planned',
    dependsOn: unique(node.depends_on),
    assumedOrder: node.assumed_order?.length ? unique(node.assumed_order) : undefined,
    goalCondition,
    contextPacket: node.context_packet,
    executionContract: node.execution_contract,
    files: unique(node.files),
    reads: unique(node.reads),
    resources: unique(node.resources),
    access: node.access ?? 'write',
    questions: node.access === 'read' && !node.questions?.length ? [goalCondition] : unique(node.questions),
    exclusive: node.exclusive ?? false,
    idempotent: node.idempotent ?? true,
    landsWith: node.lands_with,
    acceptance: node.acceptance ?? [],
    returnToPlanningIf: node.return_to_planning_if ?? [],
    ...checksOf(node.verification?.required_checks),
    autofix: node.verification?.autofix,
    estimate: node.estimate,
    timeout: node.timeout,
    tier: node.tier,
    agent: node.agent,
    requireHumanActivation: node.require_human_activation,
  });
}

export function buildGraph(settings: WrittenSettings, nodes: GraphNode[], fileName: string): Graph {
  const { project = {}, execution_policy: policy = {}, workspace = {} } = settings;
  const baseName = fileName.split('/').at(-1)!;
  return defined<Graph>({
    project: defined({
      id: project.id ?? (baseName.replace(/\.\w+$/, '') || 'graph'),
      outcome: project.outcome,
      source: project.source ?? settings.authority?.planning_source,
      sourceHash: project.source_hash?.toLowerCase(),
      context: project.context,
      boundary: unique(project.boundary),
      protect: unique(project.protect),
    }),
    policy: defined({
      maxActiveGroups: policy.max_active_groups,
      requireHumanActivation: policy.require_human_activation ?? true,
      parallelExecution: policy.parallel_execution ?? 'explicit_only',
      reviews: policy.reviews ?? [
        { kind: 'spec', name: 'spec' },
        { kind: 'quality', name: 'quality' },
      ],
      scope: policy.scope ?? 'gate',
      maxFixRounds: policy.max_fix_rounds ?? 3,
      finalFixRounds: policy.final_fix_rounds,
      maxConcurrentChecks: policy.max_concurrent_checks,
      budget: policy.budget ?? {},
    }),
    agents: settings.agents ?? {},
    notify: settings.notify,
    workspace: defined({ setup: workspace.setup ?? [], copy: unique(workspace.copy), env: workspace.env }),
    ...checksOf(settings.verification?.required_checks),
    autofix: settings.verification?.autofix,
    commits: settings.commits,
    sandbox: settings.sandbox,
    nodes,
  });
}
