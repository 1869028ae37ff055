import { costOf, NO_SPEND } from '../cost';
import { itemAt } from '../outline';
import { type GateKind, type GateStatus, isoTime, type NodeStatus, type Status } from '../status';
import { blockingFailures } from '../work/verify';
import { isEmpty } from '../work/work';
import { actionsAt, commandsFor } from './gates';
import { agentWanted, dependenciesMet, isOverBudget, queued, whyNothingStarts } from './scheduler';
import { awaitsPlan, isActive, isOver, type NodeState, positionOf, type RunState } from './state';
import { messageStatuses } from './tell';

/** Whether the run's own checks or review are held up by one of its gates. */
export const atRunGate = ({ gates }: RunState): boolean => gates.some(({ node }) => node === null);

function canProgress(state: RunState): boolean {
  if (awaitsPlan(state) || state.nodes.some(isActive)) return true;
  if (state.stage !== 'nodes') return !atRunGate(state);
  if (whyNothingStarts(state)) return false;
  return queued(state).some((position) => !isOverBudget(state) || agentWanted(state, position) === undefined);
}

export function runStateOf(state: RunState): Status['state'] {
  const { stage } = state;
  if (stage === 'done' || stage === 'cancelled' || stage === 'failed') return stage;
  if (state.paused) return 'paused';
  return canProgress(state) ? 'running' : 'waiting';
}

function stateOf({ progress }: NodeState, ready: boolean, gate?: GateKind): Pick<NodeStatus, 'state' | 'outcome'> {
  if (progress.kind !== 'open') return { state: progress.kind, outcome: progress.kind === 'done' ? 'done' : null };
  if (gate === undefined || gate === 'activation') return { state: ready ? 'ready' : 'planned', outcome: null };
  const outcome = gate === 'blocked' ? 'retry_or_block' : gate === 'planning' ? 'return_to_planning' : 'human_gate';
  return { state: 'blocked', outcome };
}

function nodeStatuses(state: RunState): NodeStatus[] {
  const met = dependenciesMet(state);
  const gates = new Map(state.gates.map(({ node, kind }) => [node, kind]));
  const statuses: NodeStatus[] = [];
  state.nodes.forEach((node, position) => {
    const { members, phase } = itemAt(state.outline.units, position);
    const { progress, work } = node;
    for (const { id, place } of members) {
      statuses[place] = {
        id,
        ...stateOf(node, itemAt(met, position), gates.get(node.id)),
        commit: progress.kind === 'done' ? progress.commit : null,
        phase,
        step: progress.kind === 'active' ? progress.step : null,
        work: work?.saved && !isEmpty(work.saved) ? work.saved.commit : null,
        lands_with: id === node.id ? undefined : node.id,
        delegation_failed: node.delegationFailed,
        attached: node.attached && {
          ...node.attached,
          agent: work?.conversation?.agent,
          conversation: work?.conversation?.id,
        },
        cost: costOf(id === node.id ? node.spend : NO_SPEND),
        spans: node.spans.map(([from, to]) => [isoTime(from), to === null ? null : isoTime(to)]),
      };
    }
  });
  return statuses;
}

/** In the graph's order, the run's own first. */
function gateStatuses(state: RunState): GateStatus[] {
  const place = (node: string | null): number => (node === null ? -1 : positionOf(state, node));
  const sorted = state.gates.toSorted((a, b) => place(a.node) - place(b.node));
  return sorted.map(({ openedAt, takesRetry, ...gate }) => ({
    ...gate,
    actions: actionsAt(state, { ...gate, takesRetry }),
    commands: commandsFor(gate, state.outline.run, actionsAt(state, { ...gate, takesRetry })),
    opened_at: isoTime(openedAt),
  }));
}

function failingChecks({ stage, final, knownFailing }: RunState): string[] | undefined {
  const failures = stage === 'done' ? blockingFailures(final?.checks?.failures ?? [], knownFailing) : [];
  return failures.length > 0 ? failures.map(({ name }) => name) : undefined;
}

export function statusOf(state: RunState): Status {
  const { outline, stage } = state;
  return {
    run: outline.run,
    project: outline.project,
    state: runStateOf(state),
    reason: (isOver(state) ? state.reason : whyNothingStarts(state)) ?? null,
    step: (stage === 'base' || stage === 'final') && !atRunGate(state) && !state.paused ? stage : null,
    strategy: outline.strategy,
    plan: outline.plan,
    next_plan: state.replan?.plan,
    plan_changes: state.planChanges,
    branch: `execgraph/${outline.run}`,
    base: outline.base,
    adopted: outline.adopted,
    origin: outline.origin === outline.base ? undefined : outline.origin,
    tip: state.tip,
    workflow_id: outline.workflowId,
    ui: outline.ui,
    started_at: isoTime(state.startedAt),
    updated_at: isoTime(state.updatedAt),
    ended_at: isOver(state) ? isoTime(state.updatedAt) : null,
    cost: costOf(state.spend),
    budget: state.budget,
    waits: state.holds.map(({ agent, use, reason, until, fallback }) => ({
      agent: use ?? agent,
      name: use && agent,
      reason,
      until: isoTime(until),
      fallback,
    })),
    nodes: nodeStatuses(state),
    gates: gateStatuses(state),
    excused_checks: state.knownFailing,
    excused_edits: state.excusedEdits,
    failing_checks: failingChecks(state),
    decisions: state.receipts,
    messages: messageStatuses(state),
    signals: state.consumed,
  };
}
