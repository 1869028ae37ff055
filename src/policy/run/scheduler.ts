// Which nodes start now: ready ones, longest remaining chain first, as far as their conflicts, the permission to
// overlap and the limit on active nodes allow.
import { unitsConflict } from '../../graph/independence';
import { shortList } from '../../text/excerpt';
import { isSpent, remainder } from '../cost';
import { type AgentChain, agentsIn, itemAt } from '../outline';
import { unpromisedUsd } from './budget';
import { isActive, isFinished, type NodeState, type RunState } from './state';

const readiness = new WeakMap<NodeState[], boolean[]>();

/** By position: whether all of a node's dependencies, direct and indirect, are done or cut. */
export function dependenciesMet({ outline, nodes }: RunState): boolean[] {
  const cached = readiness.get(nodes);
  if (cached) return cached;
  const met = new Array<boolean>(nodes.length).fill(false);
  for (const position of outline.order) {
    met[position] = itemAt(outline.units, position).dependsOn.every(
      (one) => met[one] && isFinished(itemAt(nodes, one)),
    );
  }
  readiness.set(nodes, met);
  return met;
}

/** The positions of the nodes that need nothing more from their dependencies or from a person. */
export function queued(state: RunState): number[] {
  const met = dependenciesMet(state);
  const gated = new Set(state.gates.map(({ node }) => node));
  const positions: number[] = [];
  state.nodes.forEach(({ id, progress }, position) => {
    if (progress.kind === 'open' && met[position] && !gated.has(id)) positions.push(position);
  });
  return positions;
}

/** The agent that this node will call first, if it is known to need one. */
export function agentWanted(state: RunState, position: number): AgentChain | undefined {
  const { work } = itemAt(state.nodes, position);
  const { members } = itemAt(state.outline.units, position);
  if (work?.next.kind === 'wait') return work.next;
  const callsImplementer = !work || (work.next.kind === 'implement' && !(work.stale && work.finished));
  return callsImplementer ? itemAt(members, work?.member ?? 0) : undefined;
}

export const isOverBudget = ({ budget, spend }: RunState): boolean => isSpent(remainder(budget, spend));

export const isHeld = (state: RunState, chain: AgentChain | undefined): boolean =>
  chain !== undefined &&
  (isOverBudget(state) || agentsIn(chain).every((agent) => state.holds.some((hold) => hold.agent === agent)));

export function whyNothingStarts({ paused, replan, additions, gates }: RunState): string | undefined {
  if (paused) return 'It is paused.';
  if (replan) return 'A new plan waits for active work to end.';
  if (additions?.length)
    return `To join the plan when active work has ended: ${shortList(additions.map(({ id }) => id))}.`;
  return gates.some(({ kind }) => kind === 'planning') ? 'A node conflicts with the plan.' : undefined;
}

function mayOverlap({ outline, nodes }: RunState, a: number, b: number): boolean {
  const { overlap, optimistic } = outline.authority;
  const namedTogether = itemAt(nodes, a).groups.some((group) => itemAt(nodes, b).groups.includes(group));
  if (overlap === 'none' || (overlap === 'named' && !namedTogether)) return false;
  return !unitsConflict(itemAt(outline.units, a).footprint, itemAt(outline.units, b).footprint, optimistic);
}

export function nodesToStart(state: RunState, phase: number): string[] {
  const { units, authority } = state.outline;
  const busy = state.nodes.flatMap((node, position) => (isActive(node) ? [position] : []));
  if (state.stage !== 'nodes' || busy.length >= authority.cap || whyNothingStarts(state)) return [];
  const allPromised = unpromisedUsd(state) === 0;
  const mustWait = (chain: AgentChain | undefined): boolean => isHeld(state, chain) || (allPromised && !!chain);
  const ready = queued(state)
    .filter((position) => phaseOf(state, position) === phase && !mustWait(agentWanted(state, position)))
    .sort((a, b) => itemAt(units, b).priority - itemAt(units, a).priority || a - b);
  const started: string[] = [];
  for (const position of ready) {
    if (busy.length >= authority.cap) break;
    if (!busy.every((other) => mayOverlap(state, position, other))) continue;
    busy.push(position);
    started.push(itemAt(units, position).id);
  }
  return started;
}

/** How many more nodes could start while this active one works, without waiting for any node to end. */
export function roomBeside(state: RunState, position: number): number {
  const met = dependenciesMet(state);
  const candidates = state.nodes.filter(
    ({ progress }, other) =>
      progress.kind === 'open' &&
      met[other] &&
      phaseOf(state, other) === phaseOf(state, position) &&
      mayOverlap(state, position, other),
  );
  return Math.max(0, Math.min(state.outline.authority.cap - state.nodes.filter(isActive).length, candidates.length));
}

const phaseOf = ({ outline }: RunState, position: number): number => itemAt(outline.units, position).phase ?? 1;

export function currentPhase(state: RunState): number | undefined {
  const first = state.nodes.reduce(
    (least, node, position) => (isFinished(node) ? least : Math.min(least, phaseOf(state, position))),
    Infinity,
  );
  return Number.isFinite(first) ? first : undefined;
}
