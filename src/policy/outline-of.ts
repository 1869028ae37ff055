import { type AgentSpec, chainOf, type GraphNode } from '../graph/model';
import { prioritiesOf, topological } from '../graph/order';
import { unitsOf } from '../graph/units';
import { agentNames } from './agents';
import type { AgentChain, Outline, OutlineUnit } from './outline';
import { needsActivation, originOf, type Plan } from './plan';

type Hash = (value: unknown) => string;

const DEFAULT_HOST_TIMEOUT_MS = 120_000;

/** The fields that define a node's task. The others, such as `title` and `agent`, can change without resetting it. */
export function substanceOf(node: GraphNode): unknown[] {
  const { goalCondition, contextPacket, executionContract, acceptance, questions, returnToPlanningIf } = node;
  const { dependsOn, files, reads, resources, access, exclusive, idempotent, landsWith, checks, manualChecks } = node;
  // The edges of an added node only say what was done before it, and follow what a new plan removes.
  return [
    [goalCondition, contextPacket, executionContract, acceptance, questions, returnToPlanningIf],
    [
      node.added ? [] : [...dependsOn].sort(),
      files,
      reads,
      resources,
      access,
      exclusive,
      idempotent,
      landsWith,
      checks,
      manualChecks,
    ],
  ];
}

type Namer = (spec: AgentSpec) => string;

const namedChain = (spec: AgentSpec, nameOf: Namer): AgentChain => ({
  agent: nameOf(spec),
  ...(spec.fallback && { fallbacks: chainOf(spec.fallback).map(nameOf) }),
});

function outlineUnits(plan: Plan, hash: Hash, nameOf: Namer): Pick<Outline, 'units' | 'order'> {
  const { graph, analysis, agents } = plan;
  const units = unitsOf(graph);
  const priorities = prioritiesOf(units);
  const positions = new Map(units.map((unit, position) => [unit.id, position]));
  const places = new Map(graph.nodes.map((node, place) => [node.id, place]));
  const phases = new Map(analysis.phases.flatMap(({ nodes }, index) => nodes.map((id) => [id, index + 1] as const)));
  const positionsOf = (ids: string[]): number[] => ids.flatMap((id) => positions.get(id) ?? []);
  return {
    order: positionsOf(topological(units).map((unit) => unit.id)),
    units: units.map(({ id, members, state, dependsOn, footprint }): OutlineUnit => ({
      id,
      members: members.map((node) => ({
        id: node.id,
        place: places.get(node.id) ?? 0,
        hash: hash(substanceOf(node)),
        ...namedChain(node.agent ?? agents.implementer, nameOf),
        tier: node.tier ?? 'standard',
      })),
      state,
      dependsOn: positionsOf(dependsOn),
      footprint,
      priority: priorities.get(id) ?? 0,
      phase: phases.get(id) ?? null,
      needsActivation: needsActivation(plan, members),
      added: members.some((node) => node.added) || undefined,
      hasChecks: members.some((node) => node.checks.length > 0),
      hasManualChecks: [graph, ...members].some((holder) => holder.manualChecks.some(({ when }) => when === 'landing')),
    })),
  };
}

export function outlineOf(plan: Plan, planHash: string, hash: Hash): Outline {
  const { graph, analysis, options } = plan;
  const nameOf = agentNames(plan);
  const reviewer = namedChain(plan.agents.reviewer, nameOf);
  return {
    run: plan.run,
    plan: planHash,
    project: graph.project.id,
    workflowId: plan.workflowId,
    ui: plan.ui,
    base: plan.base,
    origin: originOf(plan),
    ...(plan.inherited?.adopted && { adopted: plan.inherited.adopted }),
    strategy: analysis.strategy,
    authority: analysis.authority,
    rules: {
      reviews: graph.policy.reviews.map(({ name, kind }) => ({ name, kind })),
      reviewer: reviewer.agent,
      reviewerFallbacks: reviewer.fallbacks,
      scope: graph.policy.scope,
      maxFixRounds: graph.policy.maxFixRounds,
      finalFixRounds: graph.policy.finalFixRounds ?? 0,
      hasWholeTreeChecks: graph.checks.length > 0,
      ...(graph.commits?.check !== undefined && { checksMessages: true }),
      unattended: options.unattended ?? false,
    },
    budget: { ...graph.policy.budget, ...options.budget },
    sharesBudget: true,
    allowRedBase: options.allowRedBase ?? false,
    checksHash: graph.checks.length + graph.workspace.setup.length > 0 ? hash([graph.checks, graph.workspace]) : null,
    hostTimeout: options.remote === undefined ? null : (options.hostTimeout ?? DEFAULT_HOST_TIMEOUT_MS),
    heartbeatTimeout: plan.heartbeatTimeout,
    ...outlineUnits(plan, hash, nameOf),
    phases: analysis.phases.length,
    inherited: plan.inherited,
  };
}
