// The one function that changes a run's state.
import { withExcusedEdits } from '../checks';
import { addSpend, NO_SPEND, type Spend, spendOf } from '../cost';
import type { Outline } from '../outline';
import type { NodeStep } from '../status';
import { sendBackIfTold, stopForPerson } from '../work/messages';
import { goTo, type Hold, newWork, type Outcome, pendingStep, type Step, type Work } from '../work/work';
import { afterBaseChecks, afterBaseError, afterFinalWork, type BaseChecks } from './base-and-final';
import { newShare } from './budget';
import { applySignal } from './decisions';
import { openNodeGate, updateDerivedGates } from './gates';
import { withHold, withHolds, withoutExpiredHolds } from './holds';
import { applyAdditions, applyReplan, awaitsNewPlan, refuseAdditions, refuseReplan } from './replan';
import { currentPhase, roomBeside } from './scheduler';
import type { NumberedSignal } from './signals';
import { awaitsPlan, isActive, isOver, nodeOf, type NodeState, positionOf, type RunState, withNode } from './state';
import { writesOthersFiles } from './train';

export interface Landed {
  commit: string;
  nodes: string[];
}

export type Event =
  | ({ kind: 'signal' } & NumberedSignal)
  | { kind: 'base_checked'; checks: BaseChecks }
  | { kind: 'base_unchecked'; cause: string }
  | { kind: 'started'; node: string; countsLostCalls?: boolean }
  | { kind: 'progressed'; node: string; execution: number; step: NodeStep; spend: Spend; fixRounds?: number }
  /** A call met a limit, and has gone on to its fallback. */
  | { kind: 'held'; holds: Hold[] }
  /** An execution of the node's workflow ended, or its landing failed. */
  | { kind: 'returned'; node: string; work: Work }
  /** An execution was stopped because the run is being cancelled. */
  | { kind: 'interrupted'; node: string; work: Work }
  | { kind: 'built'; node: string; parent: string; candidate: string }
  | { kind: 'landed'; node: string; work: Work; tip: string }
  /** The tip in git is ahead of this state, as after a reset in Temporal. */
  | { kind: 'tip_found'; tip: string; landed: Landed[] }
  | { kind: 'time_passed' }
  | { kind: 'served'; port?: number }
  | { kind: 'replanned'; outline: Outline }
  | { kind: 'replan_failed'; cause: string }
  /** The first `count` of the waiting additions are in a new plan, or could not be put in one. */
  | { kind: 'nodes_added'; count: number; outline: Outline }
  | { kind: 'nodes_not_added'; count: number; cause: string }
  | { kind: 'finally_verified'; work: Work; infraError?: string }
  | { kind: 'ended'; stage: 'cancelled' | 'failed'; reason: string };

export function reduce(before: RunState, event: Event, now: number): RunState {
  if (isOver(before)) return before;
  const timed = withoutExpiredHolds({ ...before, updatedAt: Math.max(now, before.updatedAt + 1) }, now);
  const state = apply(timed, event);
  if (isOver(state)) return { ...state, gates: [], holds: [] };
  const finished = state.stage === 'nodes' && currentPhase(state) === undefined;
  return updateDerivedGates(finished ? { ...state, stage: 'final' } : state);
}

function apply(state: RunState, event: Event): RunState {
  switch (event.kind) {
    case 'signal':
      return applySignal(state, event);
    case 'base_checked':
      return afterBaseChecks(state, event.checks);
    case 'base_unchecked':
      return afterBaseError(state, event.cause);
    case 'started':
      return start(state, nodeOf(state, event.node), event.countsLostCalls);
    case 'progressed':
      return progress(state, event);
    case 'held':
      return withHolds(state, event.holds);
    case 'returned': {
      const { holds, ...work } = event.work;
      return isActive(nodeOf(state, event.node)) ? applyOutcome(withHolds(state, holds), event.node, work) : state;
    }
    case 'interrupted':
      return withWork(state, event.node, event.work);
    case 'built': {
      const { node, parent, candidate } = event;
      const train = state.train.map((entry) => (entry.node === node ? { node, built: { parent, candidate } } : entry));
      return { ...state, train };
    }
    case 'landed': {
      const knownFailing = state.knownFailing.filter((name) => !event.work.account.checks.includes(name));
      const commit = event.tip === state.tip ? null : event.tip;
      const excusedEdits = withExcusedEdits(state.excusedEdits, event.work.checks?.excusedEdits);
      const finished = finish(withWork(state, event.node, event.work), event.node, commit);
      return { ...finished, tip: event.tip, knownFailing, excusedEdits };
    }
    case 'tip_found':
      return { ...event.landed.reduce(applyLanded, state), tip: event.tip };
    case 'time_passed':
      return state;
    case 'served':
      return { ...state, servedPort: event.port };
    case 'replanned':
      return applyReplan(state, event.outline);
    case 'replan_failed':
      return refuseReplan(state, event.cause);
    case 'nodes_added':
      return applyAdditions(state, event.outline, event.count);
    case 'nodes_not_added':
      return refuseAdditions(state, event.count, event.cause);
    case 'finally_verified': {
      const verified = afterFinalWork(state, event.work, event.infraError);
      // Don't finish while a new plan waits: it may add nodes.
      return awaitsPlan(state) ? { ...verified, stage: 'final' } : verified;
    }
    case 'ended': {
      const stopped = state.nodes.filter(isActive).reduce((all, { id }) => release(all, id, { kind: 'open' }), state);
      return { ...stopped, stage: event.stage, reason: event.reason };
    }
  }
}

export function nodeStepOf(next: Step | Outcome): NodeStep {
  if (next.kind === 'gate' || next.kind === 'wait') return nodeStepOf(next.then);
  if (next.kind !== 'implement') return next.kind;
  return ['fix', 'put_back', 'reword'].includes(next.callReason.kind) ? 'fix' : 'implement';
}

function start(state: RunState, node: NodeState, countsLostCalls = false): RunState {
  const queuedWork = sendBackIfTold(node.id, node.work ?? newWork(), state.messages ?? []);
  const work = queuedWork.next.kind === 'wait' ? goTo(queuedWork, pendingStep(queuedWork)) : queuedWork;
  const step = nodeStepOf(work.next);
  const started = withNode(state, node.id, {
    progress: { kind: 'active', step },
    work,
    lostSpend: countsLostCalls ? addSpend(node.spend, spendOf(work.account.calls), -1) : undefined,
    executions: node.executions + 1,
    spans: [...node.spans, [state.updatedAt, null]],
  });
  return step === 'land' ? joinTrain(started, node.id) : withShare(started, node.id, work);
}

function withShare(state: RunState, id: string, { account }: Work): RunState {
  const share = newShare(state, spendOf(account.calls), () => roomBeside(state, positionOf(state, id)));
  return share === undefined ? state : withNode(state, id, { share });
}

const withoutShare = (state: RunState, id: string): RunState =>
  nodeOf(state, id).share === undefined ? state : withNode(state, id, { share: undefined });

function withSpend(state: RunState, id: string, accounted: Spend): RunState {
  const { spend: known, lostSpend = NO_SPEND } = nodeOf(state, id);
  const spend = addSpend(accounted, lostSpend);
  // Never lower the spend: the calls of a terminated execution were made, but are missing from the account.
  if (spend.calls <= known.calls) return state;
  return { ...withNode(state, id, { spend }), spend: addSpend(state.spend, addSpend(spend, known, -1)) };
}

function progress(state: RunState, event: Extract<Event, { kind: 'progressed' }>): RunState {
  const { node: id, execution, step, spend, fixRounds } = event;
  const node = state.nodes[positionOf(state, id)];
  if (node?.progress.kind !== 'active' || node.executions !== execution || node.progress.step === 'land') return state;
  return withNode(withSpend(state, id, spend), id, {
    progress: { ...node.progress, step },
    fixRounds: fixRounds || node.fixRounds,
  });
}

const withWork = (state: RunState, id: string, work: Work): RunState =>
  withNode(withSpend(state, id, spendOf(work.account.calls)), id, {
    work,
    delegationFailed: work.account.delegationFailed || undefined,
    fixRounds: work.account.rounds || nodeOf(state, id).fixRounds,
  });

const joinTrain = (state: RunState, node: string): RunState => ({ ...state, train: [...state.train, { node }] });

const leaveTrain = (state: RunState, id: string): RunState => ({
  ...state,
  train: state.train.filter(({ node }) => node !== id),
});

/** The node gives up its slot, its locks and its share of the budget. */
function release(state: RunState, id: string, progress: NodeState['progress']): RunState {
  const spans = nodeOf(state, id).spans.map(([from, to]): [number, number] => [from, to ?? state.updatedAt]);
  return withNode(withoutShare(leaveTrain(state, id), id), id, { progress, spans });
}

const finish = (state: RunState, id: string, commit: string | null): RunState =>
  withNode(release(state, id, { kind: 'done', commit }), id, { work: undefined, groups: [] });

function applyLanded(state: RunState, { commit, nodes }: Landed): RunState {
  const id = nodes.find((one) => positionOf(state, one) >= 0);
  if (id === undefined) return state;
  const unit = nodeOf(state, id).id;
  return finish({ ...state, gates: state.gates.filter(({ node }) => node !== unit) }, unit, commit);
}

function applyOutcome(before: RunState, id: string, returned: Work): RunState {
  // A person's signal may have come too late for the execution to act on it.
  const told = sendBackIfTold(id, returned, before.messages ?? []);
  const work = nodeOf(before, id).attached ? stopForPerson(returned) : told;
  const state = withoutShare(withWork(before, id, work), id);
  const { progress, executions } = nodeOf(state, id);
  if (progress.kind === 'active' && progress.cutting) return release(state, id, progress.cutting);
  const { next } = work;
  switch (next.kind) {
    case 'land':
      // Don't land a node that the waiting plan changes: a plan that changes a done node is refused.
      if (awaitsNewPlan(state, id)) return release(state, id, { kind: 'open' });
      if (writesOthersFiles(state, id, work))
        return applyOutcome(state, id, { ...work, wroteOthersFiles: true, next: { kind: 'verify' } });
      return joinTrain(withNode(leaveTrain(state, id), id, { progress: { kind: 'active', step: 'land' } }), id);
    case 'wait':
      return withHold(release(state, id, { kind: 'open' }), next.hold);
    case 'gate':
      return openNodeGate(release(state, id, { kind: 'open' }), id, work);
    default:
      // The node keeps its slot and continues in a new execution, as after a failed landing.
      return withNode(withShare(leaveTrain(state, id), id, work), id, {
        progress: { kind: 'active', step: nodeStepOf(next) },
        executions: executions + 1,
      });
  }
}
