// Applies a person's signal. Each leaves a receipt, which gives the reason if the signal had no effect.
import type { Budget } from '../../graph/model';
import { head, shortList } from '../../text/excerpt';
import { budgetText, isSpent, remainder, spentIn } from '../cost';
import { isoTime, type Receipt, RECEIPT_TEXT } from '../status';
import { afterDecision } from '../work/resume';
import { addFinalFix, addFollowup } from './additions';
import { attach, detach, whyAttached } from './attach';
import { afterRunDecision, finalProblems } from './base-and-final';
import { actionsAt, closeGates, makesFinalFixes, missedDependencies, needsText } from './gates';
import { withoutCreditHolds } from './holds';
import type { Decision, NumberedSignal, Payloads, Signal } from './signals';
import { type Cut, type Effect, type Gate, isFinished, nodeOf, positionOf, type RunState, withNode } from './state';
import { tell } from './tell';

const SEEN_IDS = 1000;
const ROUTINE_RECEIPTS = 100;

export function applySignal(before: RunState, { number, signal }: NumberedSignal): RunState {
  if (number <= before.consumed) return before;
  const { id } = signal;
  if (id !== undefined && before.seen.includes(id)) return { ...before, consumed: number };
  const state = {
    ...before,
    consumed: number,
    seen: id === undefined ? before.seen : [...before.seen, id].slice(-SEEN_IDS),
  };
  const receipt = receiptFor(signal, state.updatedAt);
  // A replan gets its receipt later, when the plan is applied or refused.
  if (signal.name === 'replan' && !state.replan)
    return { ...state, replan: { plan: signal.plan, changes: signal.changes ?? [], receipt } };
  const effect = effectOf(state, signal, number);
  return 'ignored' in effect
    ? withReceipt(state, { ...receipt, ignored: effect.ignored })
    : withReceipt(effect.state, { ...receipt, ...effect.noted });
}

const receiptFor = (signal: Signal, now: number): Receipt => ({
  id: signal.id ?? null,
  by: signal.by ?? null,
  at: isoTime(now),
  action: signal.name === 'decide' ? signal.action : signal.name === 'malformed' ? signal.sentAs : signal.name,
  ...(signal.name === 'decide' && { gate: signal.gate, text: signal.text && head(signal.text, RECEIPT_TEXT) }),
  ...((signal.name === 'followup' || signal.name === 'tell') && { text: head(signal.text, RECEIPT_TEXT) }),
});

/** Old routine receipts are dropped. An activation of several nodes is kept: the audit needs it to explain overlap. */
const isRoutine = ({ ignored, action, nodes = [] }: Receipt): boolean =>
  ignored !== undefined || (action === 'activate' && nodes.length < 2) || action === 'pause' || action === 'resume';

export function withReceipt(state: RunState, receipt: Receipt): RunState {
  const receipts = [...state.receipts, receipt];
  const routine = receipts.filter(isRoutine);
  const dropped = routine.length > ROUTINE_RECEIPTS ? routine[0] : undefined;
  return { ...state, receipts: receipts.filter((one) => one !== dropped) };
}

function effectOf(state: RunState, signal: Signal, number: number): Effect {
  switch (signal.name) {
    case 'activate':
      return activate(state, signal, number);
    case 'decide':
      return decide(state, signal);
    case 'pause':
    case 'resume':
      return { state: { ...state, paused: signal.name === 'pause' } };
    case 'followup':
      return addFollowup(state, signal);
    case 'tell':
      return tell(state, signal);
    case 'attach':
      return attach(state, signal.node, signal.by ?? null);
    case 'detach':
      return detach(state, signal.node);
    case 'replan':
      return { ignored: 'Another new plan is waiting for active work to end.' };
    case 'malformed':
      return { ignored: `The signal is malformed: ${signal.problem}.` };
  }
}

/** Activation is remembered for a node that isn't ready yet. Naming several lets just those overlap. */
function activate(state: RunState, payload: Payloads['activate'], number: number): Effect {
  const named = 'nodes' in payload ? payload.nodes : [];
  const unknown = named.filter((id) => positionOf(state, id) < 0);
  if (unknown.length > 0) return { ignored: `There is no node ${shortList(unknown)}.` };
  const chosen = new Set(named.map((id) => nodeOf(state, id).id));
  const isChosen = (id: string | null): boolean => named.length === 0 || (id !== null && chosen.has(id));
  const nodes = state.nodes.map((node) =>
    isChosen(node.id) && !isFinished(node)
      ? { ...node, activated: true, groups: chosen.size > 1 ? [...node.groups, number] : node.groups }
      : node,
  );
  return {
    state: closeGates({ ...state, nodes }, ({ kind, node }) => kind === 'activation' && isChosen(node)),
    noted: named.length > 0 ? { nodes: named } : {},
  };
}

function decide(state: RunState, decision: Decision): Effect {
  const { action, text } = decision;
  if (decision.gate === undefined) return cut(state, decision.node ?? '', decision);
  const gate = state.gates.find(({ id }) => id === decision.gate);
  if (!gate) return { ignored: `The gate ${decision.gate} is not open.` };
  const { kind, node, commit } = gate;
  const attached = whyAttached(state, node);
  if (attached) return { ignored: attached };
  if (!actionsAt(state, gate).includes(action))
    return { ignored: `A ${kind} gate takes ${actionsAt(state, gate).join(', ')}, not ${action}.` };
  if (needsText(kind, action) && text === undefined) return { ignored: `To ${action} at a ${kind} gate takes a text.` };
  const closed = closeGates(state, (open) => open === gate);
  const effect = answer(action === 'retry' ? withoutCreditHolds(closed) : closed, gate, decision);
  const question = kind === 'question' || kind === 'manual' ? head(gate.question, 1000) : undefined;
  const noted = { kind, nodes: node === null ? undefined : [node], commit: commit ?? undefined, question };
  return 'ignored' in effect ? effect : { ...effect, noted: { ...noted, ...effect.noted } };
}

function answer(state: RunState, { kind, node: id }: Gate, decision: Decision): Effect {
  if (kind === 'budget') return raiseBudget(state, decision.budget);
  if (kind === 'final' && decision.action !== 'approve' && decision.text !== undefined && makesFinalFixes(state))
    return addFinalFix(state, finalProblems(state), decision.text);
  if (id === null) return { state: afterRunDecision(state, decision.action) };
  if (decision.action === 'cut') return cut(state, id, decision);
  if (kind === 'activation') return { state: withNode(state, id, { activated: true }) };
  const { work, goesOnWithout } = nodeOf(state, id);
  if (kind === 'dependency') {
    const missed = missedDependencies(state, positionOf(state, id));
    return { state: withNode(state, id, { goesOnWithout: [...goesOnWithout, ...missed] }) };
  }
  return { state: withNode(state, id, { work: work && afterDecision(work, decision.action, decision.text) }) };
}

/** With no new cap given, each spent cap becomes the spend so far plus the plan's original cap. */
function raiseBudget(state: RunState, given: Budget | undefined): Effect {
  const left = remainder(state.budget, state.spend);
  const again = (unit: keyof Budget): Budget => {
    const step = state.outline.budget[unit] ?? state.budget[unit];
    return step !== undefined && (left[unit] ?? 1) <= 0 ? { [unit]: state.spend[unit] + step } : {};
  };
  const budget = { ...state.budget, ...(given ?? { ...again('usd'), ...again('tokens') }) };
  if (isSpent(remainder(budget, state.spend)))
    return { ignored: `That cap is already spent. Give one above ${budgetText(spentIn(budget, state.spend))}.` };
  return { state: { ...state, budget } };
}

function cut(state: RunState, id: string, { keep_dependents }: Decision): Effect {
  if (positionOf(state, id) < 0) return { ignored: `There is no node ${id}.` };
  const attached = whyAttached(state, id);
  if (attached) return { ignored: attached };
  const node = nodeOf(state, id);
  const cutting: Cut = { kind: 'cut', keepDependents: keep_dependents === true };
  if (isFinished(node)) return { ignored: `${id} is already ${node.progress.kind}.` };
  if (state.train.some((entry) => entry.node === node.id))
    return { ignored: `${id} is landing. Wait for that to end.` };
  // An active node is cut once its agent has been stopped and its work saved.
  const progress = node.progress.kind === 'active' ? { ...node.progress, cutting } : cutting;
  const closed = closeGates(withNode(state, id, { progress }), (gate) => gate.node === node.id);
  return { state: closed, noted: { nodes: [node.id] } };
}
