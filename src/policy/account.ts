import type { Tier } from '../graph/model';
import type { CallEnding, Usage } from './endings';
import type { Citation, Role } from './reports';

/** The record of a node's work, from which the report is made. Long texts are truncated. */
export interface Account {
  /** What the implementer last said of the work as a whole. */
  summary: string;
  concerns: string[];
  assumptions: string[];
  /** In an unattended run: those that a later report no longer listed. Nobody was there to see them made. */
  pastAssumptions?: string[];
  /** The message that it last proposed for the commit. */
  proposedMessage?: string;
  /** What people have said about it, at gates or with `tell`, oldest first. */
  guidance?: Guidance[];
  /** Once it has landed: its commit, if it changed anything, and the first of its files. */
  commit?: string;
  files?: string[];
  /** For a read node: every question, answered or not. */
  answers: Answer[];
  calls: CallRecord[];
  /** Fix rounds in all, those before a person's `retry` included. */
  rounds: number;
  /** What the latest of them were for. */
  fixes?: string[];
  /** Files that a person changed in its workspace. */
  handEdits?: string[];
  /** Agents' files that were changed in its workspace, and that never land since git does not track them. */
  editedCopies?: EditedCopy[];
  /** Set once the last attempt was needed: see `isLastAttempt`. */
  delegationFailed: boolean;
  /** The checks that passed on the landed tree. A done writing node with none is reported as unchecked. */
  checks: string[];
  /** Checks that failed and then passed on the same tree. */
  flakes: string[];
  /** The names of the reviews that approved. */
  reviews: string[];
  findings: SettledFinding[];
  /** Files written outside the node's `files`. */
  extraFiles: string[];
  testChanges: TestChange[];
  /** The `autofix` commands that failed the last time that they ran, each with the end of its output. */
  autofixFailures?: string[];
  /** Those that a person approved. */
  hazards?: Hazards;
  /** Anything else worth knowing, such as a reviewer whose edits were thrown away. */
  notes: string[];
}

/** `unanswered`: in an unattended run, a question that was left to the agent. */
export type Guidance =
  | { kind: 'answer'; question: string; text: string }
  | { kind: 'rejection' | 'rework' | 'note' | 'message'; text: string }
  | { kind: 'unanswered'; question: string };

/** The part of an account that whoever takes up or judges the work must know. */
export type Handover = Pick<Account, 'summary' | 'concerns' | 'assumptions' | 'guidance' | 'proposedMessage'>;

export const handoverOf = ({ summary, concerns, assumptions, guidance, proposedMessage }: Handover): Handover => ({
  summary,
  concerns,
  assumptions,
  guidance,
  proposedMessage,
});

export interface EditedCopy {
  file: string;
  /** The side work that has its text. None if it was deleted, or is a link or too large. */
  commit?: string;
}

/** The latest of each file. Undefined if there are none. */
export function latestCopies(...lists: (EditedCopy[] | undefined)[]): EditedCopy[] | undefined {
  const byFile = new Map(lists.flatMap((list) => list ?? []).map((one) => [one.file, one]));
  return byFile.size > 0 ? [...byFile.values()] : undefined;
}

export interface Answer {
  question: string;
  /** Null: unanswered. */
  answer: string | null;
  evidence?: Citation;
}

export interface CallRecord extends Usage {
  role: Role;
  /** For a review, its name. */
  review?: string;
  /** The kind of agent; and its name in the run, where that is another. */
  agent: string;
  name?: string;
  /** The agent that was held back, if this one was called in its place. */
  fallbackFor?: string;
  tier: Tier;
  /** `interrupted`: a person stopped it, with `tell` or `attach`. */
  ending: CallEnding<unknown>['kind'] | 'interrupted';
  startedAt: number;
  endedAt: number;
}

export const callerOf = ({ agent, name }: Pick<CallRecord, 'agent' | 'name'>): string => name ?? agent;

export interface Finding extends Citation {
  /** See `withId`. */
  id?: string;
  severity: 'blocking' | 'minor';
  claim: string;
  /** `verified` and `inferred` have evidence: a place that exists, or a command and its output. */
  basis: 'verified' | 'inferred' | 'assumed';
  field?: string;
  /** The reviews that reported it. */
  by: string[];
}

export interface UpheldFinding extends Finding {
  /** Who upheld it against the implementer, and why. */
  ruling?: string;
}

export interface SettledFinding extends Finding {
  /** `open`: still blocking. `noted`: minor or without evidence, so not acted on. */
  fate: 'open' | 'fixed' | 'noted' | 'overruled_by_arbiter' | 'overruled_by_person';
}

export interface TestChange {
  kind: 'test_removed' | 'test_skipped' | 'check_config_changed';
  file: string;
}

/** Something that a change adds, and that should never land unseen. A folder's `file` ends in `/`. */
export type Hazard = { file: string } & (
  | { kind: 'conflict_markers'; line: number }
  /** `what` is its kind, such as "GitHub Token". */
  | { kind: 'credential'; line: number; what: string }
  | { kind: 'large_file'; bytes: number }
  | { kind: 'dependencies'; files: number }
  /** Files past the limits of the search, of which `file` is one. */
  | { kind: 'unsearched'; files: number }
);

/** Some of them, and how many there are in all. */
export interface Hazards {
  listed: Hazard[];
  count: number;
}

export const joined = <T>(...lists: T[][]): T[] => [
  ...new Map(lists.flat().map((item) => [JSON.stringify(item), item])).values(),
];

/** Undefined if there are none. */
export function pastAssumptionsOf(earlier: (string[] | undefined)[], present: string[]): string[] | undefined {
  const past = joined(...earlier.map((list) => list ?? [])).filter((one) => !present.includes(one));
  return past.length > 0 ? past : undefined;
}

/** The account of work that has landed again on another base. Its checks, calls and rounds are the new run's alone. */
export const carriedOver = (before: Account, now: Account): Account => ({
  ...now,
  ...(!now.summary && handoverOf(before)),
  pastAssumptions: pastAssumptionsOf([before.pastAssumptions, now.pastAssumptions], now.assumptions),
  guidance: now.guidance ?? before.guidance,
  proposedMessage: now.proposedMessage ?? before.proposedMessage,
  answers: now.answers.length > 0 ? now.answers : before.answers,
  delegationFailed: before.delegationFailed || now.delegationFailed,
  // The earlier approvals do not cover what a fix round has changed since.
  reviews: now.rounds > 0 ? now.reviews : before.reviews,
  findings: joined(before.findings, now.findings),
  files: now.files?.length ? now.files : before.files,
  editedCopies: latestCopies(before.editedCopies, now.editedCopies),
  extraFiles: joined(before.extraFiles, now.extraFiles),
  testChanges: joined(before.testChanges, now.testChanges),
  // Work that a fix round has changed was searched, and approved, again.
  hazards: now.rounds > 0 ? now.hazards : before.hazards,
  notes: joined(before.notes, now.notes),
});
