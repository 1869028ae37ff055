// Applies a new plan. Done nodes can't change; unchanged nodes keep their state; changed ones keep only their work.
import { shortList } from '../../text/excerpt';
import { itemAt, type Outline, type OutlineUnit } from '../outline';
import { isoTime, type PlanChange } from '../status';
import { afterChange, underNewPlan } from '../work/resume';
import { whyAttached } from './attach';
import { resetFinal } from './base-and-final';
import { withReceipt } from './decisions';
import { type Gate, newNode, type NodeState, positionOf, type RunState, taskOf } from './state';

export const alteredDoneNodes = (ids: readonly string[]): string =>
  `The new plan changes or removes what is already done: ${shortList(ids)}. Put that back, and add a node for the change.`;

export const awaitsNewPlan = (state: RunState, id: string): boolean =>
  taskOf(state, id).unit.members.some((member) => state.replan?.changes.includes(member.id));

const signature = ({ members }: OutlineUnit): string => JSON.stringify(members.map(({ id, hash }) => [id, hash]));

/** Whether the node became done in this run, as opposed to being marked `done` in the graph. */
function wasDoneHere({ outline, nodes }: RunState, position: number): boolean {
  const node = nodes[position];
  return node?.progress.kind === 'done' && (itemAt(outline.units, position).state !== 'done' || node.spans.length > 0);
}

function refusal(state: RunState, outline: Outline): string | undefined {
  const hashes = new Map(outline.units.flatMap(({ members }) => members.map(({ id, hash }) => [id, hash])));
  const changed = state.outline.units
    .filter((_, position) => wasDoneHere(state, position))
    .flatMap(({ members }) => members.filter(({ id, hash }) => hashes.get(id) !== hash));
  const tiedToNew = outline.units.flatMap(({ members }) => {
    const done = members.filter(({ id }) => wasDoneHere(state, positionOf(state, id)));
    return done.length < members.length ? done : [];
  });
  const ids = [...changed, ...tiedToNew].map(({ id }) => id);
  const missed = state.outline.units.filter(({ id, added }) => added && !hashes.has(id)).map(({ id }) => id);
  if (missed.length > 0) return `${shortList(missed)} joined the plan meanwhile. Replan again.`;
  return ids.length > 0 ? alteredDoneNodes(ids) : undefined;
}

function carryOver(state: RunState, unit: OutlineUnit): { node: NodeState; keepsGate: boolean } {
  const position = positionOf(state, unit.id);
  const [old, oldUnit] = [state.nodes[position], state.outline.units[position]];
  const fresh = newNode(unit);
  if (old && wasDoneHere(state, position)) {
    return { node: old.id === unit.id ? old : { ...fresh, progress: old.progress }, keepsGate: false };
  }
  if (old && oldUnit && signature(oldUnit) === signature(unit) && oldUnit.state === unit.state) {
    return { node: { ...old, work: old.work && underNewPlan(old.work) }, keepsGate: true };
  }
  const past = old?.id === unit.id ? old : state.removed.find(({ id }) => id === unit.id);
  if (!past) return { node: fresh, keepsGate: false };
  const { gateCount, executions, spend, spans, fixRounds, work } = past;
  const kept = { gateCount, executions, spend, spans, fixRounds };
  return { node: { ...fresh, ...kept, work: work && afterChange(work) }, keepsGate: false };
}

const withPlanChange = (state: RunState, to: string, cause: PlanChange['cause']): PlanChange[] => [
  ...(state.planChanges ?? []),
  { cause, from: state.outline.plan, to, at: isoTime(state.updatedAt) },
];

function applyPlan(state: RunState, outline: Outline): RunState {
  const carried = outline.units.map((unit) => carryOver(state, unit));
  const ids = new Set(outline.units.map(({ id }) => id));
  const keeping = new Set(carried.filter(({ keepsGate }) => keepsGate).map(({ node }) => node.id));
  // The replan answers the run's gates and the planning ones. Activation and dependency gates reopen where they apply.
  const stays = ({ node, kind }: Gate): boolean =>
    node !== null && keeping.has(node) && kind !== 'planning' && kind !== 'dependency' && kind !== 'activation';
  const budgetChanged = JSON.stringify(outline.budget) !== JSON.stringify(state.outline.budget);
  return {
    ...state,
    outline: { ...outline, inherited: undefined },
    // A changed setup or changed whole-tree checks are first tried on the tip, as they were on the base.
    stage: state.stage === 'base' || outline.checksHash !== state.outline.checksHash ? 'base' : 'nodes',
    nodes: carried.map(({ node }) => node),
    planChanges: withPlanChange(state, outline.plan, 'replan'),
    removed: [...state.removed, ...state.nodes].filter(({ id }) => !ids.has(id)),
    gates: state.gates.filter(stays),
    budget: budgetChanged ? outline.budget : state.budget,
    final: state.final && resetFinal(state.final),
  };
}

export const refuseReplan = (state: RunState, why: string): RunState =>
  state.replan ? withReceipt({ ...state, replan: undefined }, { ...state.replan.receipt, ignored: why }) : state;

export function applyReplan(state: RunState, outline: Outline): RunState {
  if (!state.replan) return state;
  const why = whyAttached(state, state.nodes.find(({ attached }) => attached)?.id ?? null) ?? refusal(state, outline);
  if (why) return refuseReplan(state, why);
  return withReceipt(applyPlan({ ...state, replan: undefined }, outline), state.replan.receipt);
}

/** The first `count` additions are in this outline, after the units that were there. Those keep all their state. */
export function applyAdditions(state: RunState, outline: Outline, count: number): RunState {
  const nodes = outline.units.map((unit) => state.nodes[positionOf(state, unit.id)] ?? newNode(unit));
  return {
    ...state,
    outline: { ...outline, inherited: undefined },
    stage: state.stage === 'base' ? 'base' : 'nodes',
    nodes,
    additions: state.additions?.slice(count),
    planChanges: withPlanChange(state, outline.plan, 'added_nodes'),
    gates: state.gates.filter(({ kind }) => kind !== 'final'),
    final: state.final && resetFinal(state.final),
  };
}

export function refuseAdditions(state: RunState, count: number, cause: string): RunState {
  const { additions = [], updatedAt } = state;
  return additions.slice(0, count).reduce(
    (refused, { id, kind }) =>
      withReceipt(refused, {
        ...{ id: null, by: null, at: isoTime(updatedAt), action: kind, nodes: [id] },
        ignored: `${id} could not be added to the plan: ${cause}`,
      }),
    { ...state, additions: additions.slice(count) } as RunState,
  );
}
