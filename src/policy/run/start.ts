import { head } from '../../text/excerpt';
import { handoverOf } from '../account';
import { NO_SPEND } from '../cost';
import type { Outline, OutlineUnit } from '../outline';
import { type Inheritance, type Redo, redoOf } from '../plan';
import { isoTime, type Receipt, RECEIPT_TEXT } from '../status';
import { startRound } from '../work/rounds';
import { implement, newWork, unreadSaved, withAccount, withGuidance, type Work } from '../work/work';
import { newNode, type NodeState, type RunState } from './state';

type Inherited<Key extends 'work' | 'handovers'> = NonNullable<Inheritance[Key]>[number] | undefined;

function inheritedWork({ members }: OutlineUnit, begun: Inherited<'work'>, said: Inherited<'handovers'>): Work {
  const fresh = said ? withAccount(newWork(), handoverOf(said)) : newWork();
  if (!begun) return fresh;
  const { base, commit, conflicts, finished } = begun;
  const work = { ...fresh, saved: { ...unreadSaved(base, commit), conflicts } };
  return finished
    ? { ...work, finished, member: members.length - 1, next: { kind: 'land' } }
    : { ...work, stale: true, next: implement({ kind: 'inherited', findings: said?.findings ?? [] }) };
}

/** The node's commit goes back to its implementer, as after a person's `reject`. */
function toRedo({ members }: OutlineUnit, work: Work, { text: reason, isBegun }: Redo): Work {
  // Only a run that goes on with a redo has `isBegun`, and its handover may have the words already.
  const isTold = isBegun !== undefined && work.account.guidance?.some((one) => 'text' in one && one.text === reason);
  const told = isTold ? work : withGuidance(work, { kind: 'rework', text: reason });
  if (isBegun) return told;
  return startRound({ ...told, finished: true, member: members.length - 1 }, [
    { kind: 'rejected', reason, landed: true },
  ]);
}

function receiptsOf({ inherited }: Outline, now: number): Receipt[] {
  if (!inherited?.request) return [];
  const { action, node, text, by } = inherited.request;
  return [{ id: null, by, at: isoTime(now), action, nodes: [node], text: head(text, RECEIPT_TEXT) }];
}

function startingNodes({ units, inherited }: Outline): NodeState[] {
  const done = new Map(inherited?.done.map(({ id, commit }) => [id, commit]));
  const works = new Map(inherited?.work.map((work) => [work.id, work]));
  const handovers = new Map(inherited?.handovers?.map((handover) => [handover.id, handover]));
  const redo = inherited && redoOf(inherited);
  return units.map((unit) => {
    const [commit, begun, said] = [done.get(unit.id), works.get(unit.id), handovers.get(unit.id)];
    if (commit !== undefined) return { ...newNode(unit), progress: { kind: 'done', commit } };
    const work = (begun ?? said) && inheritedWork(unit, begun, said);
    return { ...newNode(unit), work: work && redo?.node === unit.id ? toRedo(unit, work, redo) : work };
  });
}

export const startingState = (outline: Outline, now: number): RunState => ({
  outline: { ...outline, inherited: undefined },
  stage: 'base',
  tip: outline.base,
  paused: false,
  nodes: startingNodes(outline),
  removed: [],
  gates: [],
  train: [],
  knownFailing: [],
  holds: [],
  budget: outline.budget,
  spend: NO_SPEND,
  gateCount: 0,
  consumed: 0,
  seen: [],
  receipts: receiptsOf(outline, now),
  messages: outline.inherited?.messages?.map(({ node, text }, index) =>
    node === null ? { number: index + 1, text, nodes: [], all: true } : { number: index + 1, text, nodes: [node] },
  ),
  startedAt: now,
  updatedAt: now,
});
