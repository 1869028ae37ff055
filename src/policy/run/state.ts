// The run's state: one plain value, changed by one pure reducer, and held by one workflow at a time.
import type { Budget } from '../../graph/model';
import type { Addition } from '../added-nodes';
import { addSpend, NO_SPEND, type Spend } from '../cost';
import { itemAt, type Outline, type OutlineUnit } from '../outline';
import type { ExcusedEdits, GateKind, NodeStep, PlanChange, Receipt } from '../status';
import type { Message } from '../work/messages';
import type { Hold, Task, Work } from '../work/work';

export interface RunState {
  outline: Outline;
  stage: 'base' | 'nodes' | 'final' | 'done' | 'cancelled' | 'failed';
  /** Why it failed or was cancelled. */
  reason?: string;
  tip: string;
  paused: boolean;
  /** One for each of the outline's units, in the same order. */
  nodes: NodeState[];
  /** Nodes that a replan removed. If one is added back, its gates and jobs must not reuse old numbers. */
  removed: NodeState[];
  gates: Gate[];
  /** The nodes that are landing, in order. */
  train: TrainEntry[];
  /** Whole-tree checks that failed on the base, and can't block a landing until they have passed once. */
  knownFailing: string[];
  excusedEdits?: ExcusedEdits[];
  holds: Hold[];
  budget: Budget;
  spend: Spend;
  /** The checks and the review at the end. */
  final?: Work;
  /** How many `run/<n>` gates have been opened. */
  gateCount: number;
  /** A new plan that waits for active work to end. */
  replan?: { plan: string; changes: string[]; receipt: Receipt };
  /** Nodes that wait in the same way to join the plan. */
  additions?: Addition[];
  planChanges?: PlanChange[];
  /** How many final fixes were made unasked. */
  finalFixes?: number;
  /** The number of the last signal applied, and the ids of recent ones. */
  consumed: number;
  seen: string[];
  receipts: Receipt[];
  /** All that people have said with `tell`. */
  messages?: Message[];
  /** Where `execgraph serve` listened when the status was last saved with a gate open. */
  servedPort?: number;
  startedAt: number;
  /** Rises with every change, so it orders snapshots. */
  updatedAt: number;
}

export interface NodeState {
  id: string;
  progress: NodeProgress;
  activated: boolean;
  /** The numbers of the `activate` signals that named it with other nodes. Nodes that share a number may overlap. */
  groups: number[];
  /** Cut dependencies that a person let it go on without. */
  goesOnWithout: string[];
  gateCount: number;
  executions: number;
  /** Absent before its first execution, and once it is done: its account is then on disk. */
  work?: Work;
  spend: Spend;
  /** The part of `spend` that its account lacks, because an execution was terminated before it could return it. */
  lostSpend?: Spend;
  /** While it may call agents: what it may have spent in all, in dollars. See `newShare`. */
  share?: number;
  spans: [from: number, to: number | null][];
  delegationFailed?: true;
  /** Kept here, since a done node has no `work` and a phase's copy has no accounts. */
  fixRounds?: number;
  /** Set while a person has its workspace. */
  attached?: { by: string | null };
}

type NodeProgress =
  { kind: 'open' } | { kind: 'active'; step: NodeStep; cutting?: Cut } | { kind: 'done'; commit: string | null } | Cut;

export interface Cut {
  kind: 'cut';
  keepDependents: boolean;
}

export interface Gate {
  id: string;
  node: string | null;
  kind: GateKind;
  question: string;
  commit: string | null;
  openedAt: number;
  /** A person has been in the workspace, so `retry` answers it too. */
  takesRetry?: true;
}

/** A node's place in the train. Once built, `candidate` is its commit on top of `parent`. */
interface TrainEntry {
  node: string;
  built?: { parent: string; candidate: string };
}

const INITIAL_PROGRESS: Record<OutlineUnit['state'], NodeProgress> = {
  planned: { kind: 'open' },
  done: { kind: 'done', commit: null },
  cut: { kind: 'cut', keepDependents: false },
};

export const newNode = ({ id, state }: OutlineUnit): NodeState => ({
  id,
  progress: { ...INITIAL_PROGRESS[state] },
  activated: false,
  groups: [],
  goesOnWithout: [],
  gateCount: 0,
  executions: 0,
  spend: NO_SPEND,
  spans: [],
});

/** What the node's executions count for themselves, from its account. */
export const accountedSpend = ({ spend, lostSpend = NO_SPEND }: NodeState): Spend => addSpend(spend, lostSpend, -1);

export const hasLostCalls = ({ spend, work }: NodeState): boolean => spend.calls > (work?.account.calls.length ?? 0);

export const awaitsPlan = ({ replan, additions }: RunState): boolean => Boolean(replan ?? additions?.length);

export const isActive = ({ progress }: NodeState): boolean => progress.kind === 'active';
export const isFinished = ({ progress }: NodeState): boolean => progress.kind === 'done' || progress.kind === 'cut';
export const isOver = ({ stage }: RunState): boolean => stage === 'done' || stage === 'cancelled' || stage === 'failed';

const positions = new WeakMap<Outline, Map<string, number>>();

/** The position of the unit that has this node as a member, or -1. */
export function positionOf({ outline }: RunState, id: string): number {
  let known = positions.get(outline);
  if (!known) {
    known = new Map(outline.units.flatMap(({ members }, position) => members.map((member) => [member.id, position])));
    positions.set(outline, known);
  }
  return known.get(id) ?? -1;
}

export const nodeOf = (state: RunState, id: string): NodeState => itemAt(state.nodes, positionOf(state, id));

export const taskOf = (state: RunState, id: string): Task => ({
  unit: itemAt(state.outline.units, positionOf(state, id)),
  rules: state.outline.rules,
});

export const withNode = (state: RunState, id: string, change: Partial<NodeState>): RunState => ({
  ...state,
  nodes: state.nodes.with(positionOf(state, id), { ...nodeOf(state, id), ...change }),
});

/** What a signal does: the new state with more fields for the receipt, or why it is ignored. */
export type Effect = { state: RunState; noted?: Partial<Receipt> } | { ignored: string };
