// The status of a run, as `--json` prints it. Its fields are a public contract. Times are ISO 8601.
import type { Budget, Strategy } from '../graph/model';
import type { ForgeName, PullRequest } from './pull/forge-facts';

export interface Status {
  run: string;
  project: string;
  /** `waiting`: nothing can progress until a person acts. */
  state: 'running' | 'waiting' | 'paused' | 'done' | 'cancelled' | 'failed';
  /** Why it failed, was cancelled, or starts nothing new. */
  reason: string | null;
  /** The run's own work under way, if any: checks on the base, or checks and the review at the end. */
  step: 'base' | 'final' | null;
  strategy: Strategy;
  /** The hash of the stored plan in force. */
  plan: string;
  /** The hash of a new plan that waits for active work to end. */
  next_plan?: string;
  /** Each time that another plan took over, oldest first. */
  plan_changes?: PlanChange[];
  branch: string;
  base: string;
  /** Where the whole change starts, if `base` already holds the work of runs that this one goes on from. */
  origin?: string;
  tip: string;
  workflow_id: string;
  ui: string | null;
  started_at: string;
  updated_at: string;
  ended_at: string | null;
  cost: Cost;
  budget: Budget;
  waits: Wait[];
  /** In the graph's order. */
  nodes: NodeStatus[];
  gates: GateStatus[];
  /** Whole-tree checks that already failed on the base and have not passed since. */
  excused_checks: string[];
  /** Tracked files that a check changes on the base too. That does not fail it. */
  excused_edits?: ExcusedEdits[];
  /** Checks that failed at the end, and that a person let the run finish with. */
  failing_checks?: string[];
  /** What people sent and what came of it, oldest first. Plain activations are kept only while recent. */
  decisions: Receipt[];
  /** From `tell`: the standing notes, and messages to nodes that have not stopped or landed since they heard them. */
  messages?: MessageStatus[];
  /** How many signals have been applied. */
  signals: number;
  /** Once it has ended: folders that were left because they could not be saved as commits, or not be removed. */
  kept_workspaces?: string[];
  /** Once it has ended: the refs of what agents stashed, or committed on a branch that they left. */
  side_work?: string[];
  /** Commits that other people pushed to the pull request's branch, and that this work rests on. */
  adopted?: string[];
  /** Only from the CLI: the pull request of its line of work. Its proposals that wait are among `gates`. */
  pull_request?: PullStatus;
}

export interface PullStatus {
  forge: ForgeName;
  remote: string;
  /** The run that was last pushed, and its tip then. */
  run: string;
  tip: string | null;
  /** Null until it is opened. */
  number: number | null;
  url: string | null;
  state: PullRequest['state'] | null;
  draft: boolean;
  following: boolean;
  /** Its workflow is that of `run --pr`, which ends once the request is open. */
  only_opening: boolean;
  /** How following it ended. */
  ended: { as: 'merged' | 'closed' | 'opened' | 'stopped' | 'failed'; reason: string } | null;
  workflow_id: string | null;
  /** Why it can't be looked at or updated just now. */
  problem: string | null;
  notes: string[];
  proposals: {
    id: string;
    kind: 'ci' | 'review' | 'conflict';
    title: string;
    state: 'open' | 'approved' | 'started' | 'answered' | 'rejected' | 'withdrawn';
    run: string | null;
  }[];
  decisions: Receipt[];
}

/** How much of a person's text a receipt keeps. */
export const RECEIPT_TEXT = 1000;

export interface PlanChange {
  cause: 'replan' | 'added_nodes';
  /** The hashes of the two plans. */
  from: string;
  to: string;
  at: string;
}

export interface MessageStatus {
  /** Null for a standing note. */
  node: string | null;
  text: string;
}

/** An agent that a limit, an outage or a lack of credit holds back. */
export interface Wait {
  /** The kind of agent; and its name in the run, where that is another. */
  agent: string;
  name?: string;
  reason: string;
  until: string;
  /** The agent that it falls back on. */
  fallback?: string;
}

export interface ExcusedEdits {
  /** Its name, or the names of a stage's checks. */
  check: string;
  /** The first of them, and how many there are. */
  files: string[];
  count: number;
}

export interface NodeStatus {
  id: string;
  state: 'planned' | 'ready' | 'active' | 'blocked' | 'done' | 'cut';
  outcome: 'done' | 'human_gate' | 'retry_or_block' | 'return_to_planning' | null;
  /** The commit that landed. */
  commit: string | null;
  /** Counted from 1; null for a node that was done or cut in the graph. */
  phase: number | null;
  step: NodeStep | null;
  /** The last saved commit of work that has not landed. */
  work: string | null;
  /** The node that this one is worked and landed with, under whose id gates and the account are kept. */
  lands_with?: string;
  delegation_failed?: true;
  /** While a person has its workspace: who, and the implementer's name in the run and the id of its conversation. */
  attached?: { by: string | null; agent?: string; conversation?: string };
  cost: Cost;
  /** When it was active: from, to (null while it is). */
  spans: [string, string | null][];
}

export type NodeStep = 'implement' | 'fix' | 'verify' | 'arbitrate' | 'land';

export type GateKind =
  | 'activation'
  | 'question'
  | 'scope'
  | 'dispute'
  | 'manual'
  | 'dependency'
  | 'blocked'
  | 'planning'
  | 'base'
  | 'budget'
  | 'final'
  | 'proposal';

export type Action = 'activate' | 'answer' | 'approve' | 'reject' | 'retry' | 'cut';

export interface GateStatus {
  /** `<node>/<n>`, `run/<n>` or `proposal/<n>`. */
  id: string;
  node: string | null;
  kind: GateKind;
  /** What is asked, with its evidence. It may have several lines. */
  question: string;
  /** The commit that the gate is about. An approval applies to no other. */
  commit: string | null;
  /** The values of `action` that a `decide` signal may carry. */
  actions: Action[];
  commands: string[];
  opened_at: string;
}

/** Null is unknown. With `partial`, some calls reported no figure, so the total is a lower bound. */
export interface Cost {
  usd: number | null;
  tokens: number | null;
  calls: number;
  partial: boolean;
}

export interface Receipt {
  /** The signal's own id. */
  id: string | null;
  by: string | null;
  at: string;
  /** The action of a decision, or else the name of the signal. */
  action: string;
  gate?: string;
  kind?: GateKind;
  nodes?: string[];
  commit?: string;
  /** The start of what a `question` or `manual` gate asked. */
  question?: string;
  text?: string;
  /** For `tell`: it is a standing note, and `nodes` are those whose agents were stopped for it. */
  all?: true;
  /** Why the signal had no effect. */
  ignored?: string;
}

export const isoTime = (time: number): string => new Date(time).toISOString();

export const hasEnded = ({ state }: Pick<Status, 'state'>): boolean =>
  state === 'done' || state === 'cancelled' || state === 'failed';

/** A run's end is final. By the clock alone, a phase that a reset brings back at that moment could undo it. */
export const supersedes = (one: Status, other: Status): boolean =>
  hasEnded(one) === hasEnded(other) ? one.updated_at > other.updated_at : hasEnded(one);

export interface NodeCounts {
  done: number;
  /** Cut nodes are not counted. */
  total: number;
}

export const progressOf = (nodes: Pick<NodeStatus, 'state'>[]): NodeCounts => ({
  done: nodes.filter(({ state }) => state === 'done').length,
  total: nodes.filter(({ state }) => state !== 'cut').length,
});

/** Whether a change of status is one that a person may act on at once. */
export const isMilestone = (old: Status | undefined, status: Status): boolean =>
  hasEnded(status) ||
  old?.state !== status.state ||
  old.plan !== status.plan ||
  old.gates.at(-1)?.opened_at !== status.gates.at(-1)?.opened_at ||
  old.gates.length !== status.gates.length;

/** Why an open run stands still, other than at a gate. */
export interface Stall {
  kind:
    | 'workflow'
    | 'retry'
    | 'environment'
    | 'service'
    | 'connection'
    | 'status'
    | 'elsewhere'
    | 'lock'
    | 'disk'
    | 'sandbox';
  /** The cause, and the way out. */
  reason: string;
}
