// A node's work in progress: one plain value, passed from one execution of the node's workflow to the next.
import type { Tier } from '../../graph/model';
import { head } from '../../text/excerpt';
import {
  type Account,
  callerOf,
  type CallRecord,
  type EditedCopy,
  type Finding,
  type Guidance,
  type Hazards,
  latestCopies,
  type TestChange,
  type UpheldFinding,
} from '../account';
import type { CallEnding, Conversation } from '../endings';
import type { Lack } from '../lacks';
import { type AgentChain, itemAt, type OutlineUnit, type Rules } from '../outline';
import type { Citation } from '../reports';
import type { ExcusedEdits, GateKind } from '../status';

/** A node as the plan has it. */
export interface Task {
  unit: OutlineUnit;
  rules: Rules;
}

export interface Work {
  next: Step | Outcome;
  /** What was last saved; null before the first call. */
  saved: Saved | null;
  /** Set when `saved` must be read anew, because a person may have edited the workspace or changed the plan. */
  stale: boolean;
  /** Which of the unit's members is being worked on. */
  member: number;
  /** Whether the implementer has reported the whole unit complete. */
  finished: boolean;
  /** The tier after an escalation. */
  raisedTier?: Tier;
  conversation?: Conversation & { agent: string };
  /** Met in this execution by calls that had a fallback. The run takes them over when the execution ends. */
  holds?: Hold[];
  /** The queue of the host that has its workspace, in a run that hosts share. */
  host?: string;
  /** How often it has lost its host. A workspace from an earlier epoch is out of date. */
  hostEpoch: number;
  /** The attempts at the implementer's or the arbiter's current call. */
  attempts: Attempts;
  rounds: number;
  roundChangedFiles: boolean;
  /** It wrote a file that an active node owns. Its stray files then need approval, whatever `scope` says. */
  wroteOthersFiles?: true;
  /** The remedies used so far. Each is tried once before a person is asked, and `reword` twice. */
  tried: ('put_back' | 'keep_edits' | 'assume' | 'reword')[];
  /** The hazards that the implementer has had its round for, and `account.rounds` at that time. */
  warned?: { hazards: Hazards; rounds: number };
  checks?: CheckResult;
  /** The failures that held it back when it was last checked, also for a landing. */
  failing?: CheckFailure[];
  /** The commit whose message passed `commits.check`. */
  messageAccepted?: string;
  reviews: ReviewState[];
  /** Disputed findings that were upheld. */
  upheld: UpheldFinding[];
  /** The commit that a person approved, by kind of gate. */
  approved: { scope?: string; manual?: string };
  /** What has happened so far, in brief, for the prompt of a fresh conversation. */
  history: string[];
  /** The number of the last of people's messages that its implementer has heard. */
  heard?: number;
  account: Account;
}

/** A step that the node's workflow runs. */
export type Step =
  { kind: 'implement'; callReason: CallReason } | { kind: 'verify' } | { kind: 'arbitrate'; disputes: Dispute[] };

/** What ends an execution of the node's workflow. `then` is the step to resume with. */
export type Outcome = { kind: 'land' } | (Halt & { then: Step });

/** Why a node stops before it is ready to land. */
export type Halt =
  /** `midStep`: a step failed part-way, so the node's jobs must be stopped and its workspace saved. */
  | { kind: 'gate'; gate: GateKind; question: string; midStep?: true }
  /** Until one of the agents may be called. `hold` is set if this call, with no fallback, met the limit or outage. */
  | ({ kind: 'wait'; hold?: Hold } & AgentChain);

export interface Hold {
  /** The agent's name in the run; and its kind, where that is another. */
  agent: string;
  use?: string;
  reason: string;
  until: number;
  /** The next agent in the chain of the call that met it. */
  fallback?: string;
  /** A person's `retry` lifts it, since they may have added credit. */
  noCredit?: true;
}

export type CallReason =
  | { kind: 'start' }
  | { kind: 'answer'; question: string; answer: string }
  | { kind: 'assume'; question: string }
  | { kind: 'escalate'; advice: string }
  | { kind: 'fix'; problems: Problem[] }
  | { kind: 'put_back'; stray: string[]; forbidden: string[]; hazards?: Hazards }
  /** `commits.check` refused the message. `then` is what follows if the call changes no file. */
  | { kind: 'reword'; refusal: string; then: 'verify' | 'land' }
  | { kind: 'retried'; stoppedBy: string; note?: string }
  | { kind: 'replanned' }
  /** A person's message came after the implementer had finished. */
  | { kind: 'told' }
  /** An earlier run left the work unfinished, with these findings open. */
  | { kind: 'inherited'; findings: Finding[] };

export type Problem =
  | { kind: 'check'; failure: CheckFailure }
  | { kind: 'finding'; finding: Finding; disputable: boolean; ruling?: string }
  | { kind: 'conflict'; files: string[] }
  | { kind: 'empty_diff' }
  /** `landed`: the work is that of a commit that a person wants done again. */
  | { kind: 'rejected'; reason: string; landed?: true };

export interface Attempts {
  retries: number;
  /** Jobs that vanished or stopped at the budget. They use no retry, but have a limit of their own. */
  losses: number;
  /** What cut the last attempt short. */
  cause?: string;
  /** Absent from the attempts of older releases. */
  causeKind?: CallEnding<unknown>['kind'] | 'incomplete';
  /** A person did, so its conversation is worth going on with. */
  interrupted?: true;
  /** The reviewer's or the arbiter's conversation that stopped at the budget, and the commit that it was reading. */
  unfinished?: Conversation & { agent: string; commit: string };
  waiting?: { since: number; times: number };
  /** The agents that answered this call with a lack of credit. */
  withoutCredit?: string[];
}

/** The work as one commit, with what its diff shows. Long lists are truncated. */
export interface Saved {
  /** The commit's parent: the tip that the work was last put on. */
  base: string;
  /** Equal to `base` when nothing has changed. */
  commit: string;
  tree: string;
  files: string[];
  /** Outside the node's `files`, and how many there are in all. */
  stray: string[];
  strayCount: number;
  /** Outside the boundary, or protected. */
  forbidden: string[];
  hazards?: Hazards;
  /** Files that still hold the markers of a conflict with the tip. */
  conflicts: string[];
  dirtySubmodules: string[];
  editedCopies?: EditedCopy[];
  testChanges: TestChange[];
  /** The manual checks that a person must confirm before it lands. */
  manual: string[];
  workspace: string | null;
  /** When it has just been read anew: the files that a person had changed. */
  edited?: string[];
}

export interface CheckResult {
  tree: string;
  wholeTree: boolean;
  passed: string[];
  failures: CheckFailure[];
  flakes: string[];
  excusedEdits?: ExcusedEdits[];
  /** On the base: what the failures may be due to. */
  lacks?: Lack[];
  /** At the end of the run: where the failures began. */
  firstFailure?: FirstFailure;
}

/** `suspects` are the setup steps that may have been out of date when the commit was checked. */
export type FirstFailure = { kind: 'base' } | { kind: 'commit'; commit: string; nodes: string[]; suspects: string[] };

export interface CheckFailure {
  name: string;
  /** `own` checks always block; a whole-tree one does unless it is known-failing. */
  of: 'own' | 'whole_tree' | 'setup';
  /** Such as "exited with 1". */
  how: string;
  output: string;
  /** A check that changed tracked files, whose output is the diff; or a setup step that passes without the commit. */
  cause?: 'edits' | 'commit';
  /** Its sandbox refused it something, which `output` names. */
  wasRefused?: true;
}

export interface ReviewState {
  name: string;
  attempts: Attempts;
  verdict?: Pick<Saved, 'base' | 'commit' | 'tree'> & { findings: Finding[] };
  /** Blocking findings from the last attempt that had no evidence. */
  unevidenced: Finding[];
  halt?: Halt;
}

export interface Dispute {
  finding: Finding;
  reason: string;
  evidence: Citation;
}

/** Who takes a call, and what it may spend. */
export interface Assignment {
  kind: 'call';
  agent: string;
  /** The chain that it was chosen from. */
  agents: string[];
  budgetUsd?: number;
  /** Whether `budgetUsd` is less than all that the run has left, because other calls need some too. */
  isShare: boolean;
}

/** What every call to an agent reports, whatever its role. The workflow adds `assignment`. */
export interface Called {
  call: CallRecord;
  conversation?: Conversation;
  assignment?: Assignment;
  /** Its sandbox refused it something. */
  wasRefused?: true;
}

export const FIRST_ATTEMPT: Attempts = { retries: 0, losses: 0 };

export const newWork = (): Work => ({
  next: implement({ kind: 'start' }),
  saved: null,
  stale: false,
  member: 0,
  hostEpoch: 0,
  finished: false,
  attempts: FIRST_ATTEMPT,
  rounds: 0,
  roundChangedFiles: false,
  tried: [],
  reviews: [],
  upheld: [],
  approved: {},
  history: [],
  account: {
    summary: '',
    concerns: [],
    assumptions: [],
    answers: [],
    calls: [],
    rounds: 0,
    delegationFailed: false,
    checks: [],
    flakes: [],
    reviews: [],
    findings: [],
    extraFiles: [],
    testChanges: [],
    notes: [],
  },
});

/** A `Saved` for an existing commit whose diff has not been read yet. */
export const unreadSaved = (base: string, commit: string): Saved => ({
  base,
  commit,
  tree: '',
  files: [],
  stray: [],
  strayCount: 0,
  forbidden: [],
  conflicts: [],
  dirtySubmodules: [],
  testChanges: [],
  manual: [],
  workspace: null,
});

export const isOutcome = (next: Step | Outcome): next is Outcome =>
  next.kind === 'land' || next.kind === 'gate' || next.kind === 'wait';

/** The step that the work goes on with, whatever holds it up now. */
export const pendingStep = ({ next }: Work): Step =>
  next.kind === 'land' ? { kind: 'verify' } : isOutcome(next) ? next.then : next;

export function savedOf(work: Work): Saved {
  if (!work.saved) throw new RangeError('No work has been saved yet');
  return work.saved;
}

export const isEmpty = ({ base, commit }: Saved): boolean => commit === base;

export function implementerOf({ unit }: Task, work: Work): AgentChain {
  const { agent, fallbacks } = itemAt(unit.members, work.member);
  return { agent, fallbacks };
}

export const goTo = (work: Work, next: Step | Outcome): Work => ({ ...work, next });

export const halted = (work: Work, halt: Halt, then: Step = pendingStep(work)): Work => goTo(work, { ...halt, then });

export const implement = (callReason: CallReason): Step => ({ kind: 'implement', callReason });

export const gate = (kind: GateKind, question: string): Halt => ({ kind: 'gate', gate: kind, question });

const MAX_HISTORY = 30;

export const historyEntry = (event: string): string => head(event, 1500);

export const remember = (work: Work, event: string): Work => ({
  ...work,
  history: [...work.history, historyEntry(event)].slice(-MAX_HISTORY),
});

export const withAccount = (work: Work, change: Partial<Account>): Work => ({
  ...work,
  account: { ...work.account, ...change },
});

/** The account keeps the edited copies, since a workspace that is prepared anew no longer shows them. */
export const withSaved = (work: Work, { editedCopies, ...saved }: Saved): Work => ({
  ...(editedCopies ? withAccount(work, { editedCopies: latestCopies(work.account.editedCopies, editedCopies) }) : work),
  saved,
});

export const union = (old: readonly string[], added: readonly string[]): string[] => [...new Set([...old, ...added])];

export const withNote = (work: Work, note: string): Work =>
  withAccount(work, { notes: union(work.account.notes, [note]) });

const MAX_GUIDANCE = 20;

export const withGuidance = (work: Work, given: Guidance): Work =>
  withAccount(work, { guidance: [...(work.account.guidance ?? []), given].slice(-MAX_GUIDANCE) });

export const withCall = (work: Work, call: CallRecord): Work =>
  withAccount(work, { calls: [...work.account.calls, call] });

/** Once another agent has worked, the conversation from before no longer knows the state of the work. */
export function withConversation(work: Work, { call, conversation }: Called): Work {
  const agent = callerOf(call);
  if (conversation) return { ...work, conversation: { ...conversation, agent } };
  return work.conversation && work.conversation.agent !== agent ? { ...work, conversation: undefined } : work;
}

export const withHoldMet = (work: Work, hold: Hold | undefined): Work =>
  hold ? { ...work, holds: [...(work.holds ?? []).filter(({ agent }) => agent !== hold.agent), hold] } : work;
