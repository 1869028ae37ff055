// The analysis that `plan` prints and `run` stores before any work starts. Its keys are public JSON.
import { shortList } from '../text/excerpt';
import { authorityOf } from './authority';
import { type Conflict, type ConflictGroup, conflictSets, conflictsOf, groupsOf } from './conflicts';
import { criticalPathOf, speedupOf } from './forecast';
import type { Authority, Graph, GraphNode, OverlapFlags, Strategy, Unit } from './model';
import { phasesOf } from './phases';
import { indexesIn, nodesIn, type Relations, relationsOf, setOf, type UnitSet } from './relations';
import { memberIds, unitsOf } from './units';

export interface Analysis {
  strategy: Strategy;
  /** Why this strategy and, if nodes could overlap, what permits or forbids that. */
  justification: string;
  authority: Authority;
  /** Every node left to do. */
  phases: { nodes: string[]; strategy: Strategy }[];
  conflicts: ConflictGroup[];
  nodes: { id: string; title?: string; state: GraphNode['state']; depends_on: string[]; files: string[] }[];
  /** Groups of nodes that `lands_with` joins. */
  tied: string[][];
  critical_path: string[];
  /** Against one node at a time, with the authorised overlap. */
  expected_speedup: number;
  /** The same with `--parallel`, where the policy permits it. */
  possible_speedup: number;
  /** If nothing needs a retry or a fix. */
  agent_calls: number;
  /** If every writing node takes all its fix rounds, each reviewed again. Absent from the plans of older releases. */
  agent_calls_with_fixes?: number;
  suggestions: string[];
  /** Writing nodes that would land with no check. */
  unchecked: string[];
}

function strategyOf(relations: Relations, independent: UnitSet[], set: UnitSet): Strategy {
  const indexes = indexesIn(set);
  const count = nodesIn(relations, set).length;
  if (indexes.every((index) => (independent[index]! & set) === 0n)) return 'SEQUENTIAL';
  const allIndependent =
    count === indexes.length && indexes.every((index) => (independent[index]! & set) === (set ^ setOf(index)));
  return allIndependent ? 'PARALLEL' : 'HYBRID';
}

function reasonFor(strategy: Strategy, count: number, canOverlap: boolean): string {
  if (count === 0) return 'Nothing is left to do.';
  if (count === 1) return 'Only one node is left to do.';
  if (count === 2)
    return `Only two nodes are left to do${canOverlap ? '; they are independent, so they may still overlap' : ''}.`;
  const nodes = `the ${count} nodes left to do`;
  if (strategy === 'PARALLEL') return `All of ${nodes} are independent.`;
  if (strategy === 'HYBRID') return `Some of ${nodes} are independent; others depend on or conflict with each other.`;
  return `No two of ${nodes} are independent: each pair has a dependency or a conflict.`;
}

/** Points out each file that is the only conflict between some nodes. */
function suggestionsFor(relations: Relations, conflicts: Conflict[], twice: UnitSet[]): string[] {
  return conflicts.flatMap(({ sharedFile, these }) => {
    if (sharedFile === undefined) return [];
    const freed = indexesIn(these).reduce(
      (set, index) => set | (these & relations.unordered[index]! & ~twice[index]!),
      0n,
    );
    if (freed === 0n) return [];
    return `Only ${sharedFile} keeps ${shortList(nodesIn(relations, freed), 5)} from overlapping. Change it first in a node of its own, and let them depend on that.`;
  });
}

const writes = ({ footprint }: Unit): boolean => footprint.writes !== 'nothing';

/** The calls that one unit needs with no fix round, and those that all its fix rounds would add. */
export function callsFor({ policy }: Graph, unit: Unit): { implement: number; review: number; fix: number } {
  const review = writes(unit) ? policy.reviews.length : 0;
  return { implement: unit.members.length, review, fix: writes(unit) ? policy.maxFixRounds * (1 + review) : 0 };
}

function agentCallsOf(graph: Graph, left: Unit[]): number {
  const calls = left.map((unit) => callsFor(graph, unit));
  const finalReview = calls.some(({ review }) => review > 0) ? 1 : 0;
  return calls.reduce((sum, { implement, review }) => sum + implement + review, finalReview);
}

function fixCallsOf(graph: Graph, left: Unit[]): number {
  const { reviews, maxFixRounds, finalFixRounds = 0 } = graph.policy;
  const [round, writers] = [1 + reviews.length, left.filter(writes).length];
  // A final fix is a node with rounds of its own, after which the whole change is reviewed again.
  const finalFix = round * (1 + maxFixRounds) + Math.min(reviews.length, 1);
  return left.reduce((sum, unit) => sum + callsFor(graph, unit).fix, writers > 0 ? finalFixRounds * finalFix : 0);
}

function uncheckedOf(graph: Graph, left: Unit[]): string[] {
  if (graph.checks.length > 0) return [];
  const isChecked = ({ checks, manualChecks }: Graph | GraphNode): boolean =>
    checks.length > 0 || manualChecks.some(({ when }) => when === 'landing');
  return left.filter((unit) => writes(unit) && ![graph, ...unit.members].some(isChecked)).flatMap(memberIds);
}

export function analyse(graph: Graph, flags: OverlapFlags = {}): Analysis {
  const authority = authorityOf(graph.policy, flags);
  const units = unitsOf(graph);
  const relations = relationsOf(units);
  const { left, all, unordered } = relations;
  const conflicts = conflictsOf(relations, authority.optimistic);
  const { conflicting, twice } = conflictSets(relations, conflicts);
  const independent = unordered.map((set, index) => set & ~conflicting[index]!);

  const count = nodesIn(relations, all).length;
  const canOverlap = independent.some((set) => set !== 0n);
  const strategy = count <= 2 ? 'SEQUENTIAL' : strategyOf(relations, independent, all);
  const reason = reasonFor(strategy, count, canOverlap);
  const flagWouldHelp = authority.overlap !== 'all' && graph.policy.parallelExecution !== 'never';
  const { cap } = flagWouldHelp ? authorityOf(graph.policy, { parallel: true }) : authority;
  const speedup = canOverlap ? speedupOf(units, relations, conflicting, cap) : 1;

  return {
    strategy,
    justification: canOverlap ? `${reason} ${authority.justification}` : reason,
    authority,
    phases: phasesOf(relations).map((set) => ({
      nodes: nodesIn(relations, set),
      strategy: strategyOf(relations, independent, set),
    })),
    conflicts: groupsOf(relations, conflicts),
    nodes: graph.nodes.map(({ id, title, state, dependsOn, files }) => ({
      id,
      ...(title && { title }),
      state,
      depends_on: dependsOn,
      files,
    })),
    tied: left.filter(({ members }) => members.length > 1).map(memberIds),
    critical_path: criticalPathOf(units),
    expected_speedup: authority.overlap === 'all' ? speedup : 1,
    possible_speedup: speedup,
    agent_calls: agentCallsOf(graph, left),
    agent_calls_with_fixes: agentCallsOf(graph, left) + fixCallsOf(graph, left),
    suggestions: suggestionsFor(relations, conflicts, twice),
    unchecked: uncheckedOf(graph, left),
  };
}
