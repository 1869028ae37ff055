import { NO_SPEND } from '../cost';
import type { Outline, OutlineUnit } from '../outline';
import type { Inheritance } from '../plan';
import { newWork, unreadSaved, type Work } from '../work/work';
import { newNode, type NodeState, type RunState } from './state';

function inheritedWork({ members }: OutlineUnit, inherited: Inheritance['work'][number]): Work {
  const { base, commit, conflicts, finished } = inherited;
  const work = { ...newWork(), saved: { ...unreadSaved(base, commit), conflicts } };
  return finished
    ? { ...work, finished, member: members.length - 1, next: { kind: 'land' } }
    : { ...work, stale: true };
}

function startingNodes({ units, inherited }: Outline): NodeState[] {
  const done = new Map(inherited?.done.map(({ id, commit }) => [id, commit]));
  const begun = new Map(inherited?.work.map((work) => [work.id, work]));
  return units.map((unit) => {
    const [commit, work] = [done.get(unit.id), begun.get(unit.id)];
    if (commit !== undefined) return { ...newNode(unit), progress: { kind: 'done', commit } };
    return { ...newNode(unit), work: work && inheritedWork(unit, work) };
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
  receipts: [],
  startedAt: now,
  updatedAt: now,
});
