// The inputs of the activities that call agents. Temporal's history keeps them, so they hold only what a call needs.
import type { Tier } from '../../graph/model';
import { type Finding, type Handover, handoverOf } from '../account';
import type { Conversation } from '../endings';
import { itemAt } from '../outline';
import type { Role } from '../reports';
import { isLastAttempt } from './attempts';
import { isBlocking, overruledFindings, wasOverruled } from './findings';
import { implementerTier } from './implement';
import type { ToldInput } from './messages';
import { approvedCommit, type Reviewer, reviewState } from './reviews';
import {
  type Assignment,
  type Attempts,
  type CallReason,
  type Dispute,
  type Saved,
  savedOf,
  type Task,
  type Work,
} from './work';

interface CallInput {
  /** Which of the node's calls of this kind it is, from 1. */
  number: number;
  tier: Tier;
  attempts: Attempts;
  budgetUsd?: number;
  /** Which of the agent's fallbacks takes it, from 1. */
  fallback?: number;
  /** People's standing notes. */
  notes?: string[];
}

/** Where a node's work is: enough to find it on this host, or to rebuild it on another. */
export interface WorkLocation {
  saved: Pick<Saved, 'base' | 'commit' | 'conflicts'> | null;
  hostEpoch: number;
  /** For the commit that is made of it. */
  proposedMessage?: string;
}

export interface ImplementInput extends CallInput, WorkLocation, ToldInput {
  member: number;
  callReason: CallReason;
  history: string[];
  /** Absent from the calls that older releases scheduled, as is `finished`. */
  handover?: Handover;
  /** Whether the whole unit has been reported complete before. */
  finished?: boolean;
  /** What earlier calls wrote. */
  written: string[];
  /** The positions of a read node's questions that are answered already. */
  answered: number[];
  conversation?: Conversation;
}

export interface ReviewInput
  extends CallInput, WorkLocation, Partial<Handover>, Pick<Saved, 'base' | 'commit' | 'stray' | 'testChanges'> {
  reviewer: Reviewer;
  /** The commit that this reviewer approved: it reads only what came after. */
  since?: string;
  /** This reviewer's blocking findings from its last verdict, and those of its last attempt that had no evidence. */
  earlier: Finding[];
  unevidenced: Finding[];
  overruled: Finding[];
  /** The files of `Account.editedCopies`. */
  unlanded?: string[];
  /** For a `self` review: the one in which the change was written. */
  conversation?: Conversation;
  /** The conversation of this very review, if it stopped at the budget. */
  goOnWith?: Conversation;
}

export interface ArbitrationInput extends CallInput, Pick<Handover, 'guidance'>, Pick<Saved, 'base' | 'commit'> {
  dispute: Dispute;
  goOnWith?: Conversation;
}

const callsMade = ({ account }: Work, role: Role, review?: string): number =>
  account.calls.filter((call) => call.role === role && call.review === review).length;

const conversationWith = ({ conversation }: Work, agent: string): Conversation | undefined =>
  conversation?.agent === agent ? { id: conversation.id, total: conversation.total } : undefined;

const unfinishedOn = ({ unfinished }: Attempts, commit: string, { agent }: Assignment): Conversation | undefined =>
  unfinished?.agent === agent && unfinished.commit === commit
    ? { id: unfinished.id, total: unfinished.total }
    : undefined;

/** The last attempt starts afresh once, and not again each time that a person or the budget stops it. */
const startsAfresh = (attempts: Attempts): boolean =>
  isLastAttempt(attempts) && !attempts.interrupted && attempts.causeKind !== 'over_budget';

const termsOf = ({ agent, agents, budgetUsd }: Assignment): Pick<CallInput, 'budgetUsd' | 'fallback'> => ({
  budgetUsd,
  fallback: agents.indexOf(agent) || undefined,
});

export const workLocationOf = ({ saved, hostEpoch, account }: Work): WorkLocation => ({
  saved: saved && { base: saved.base, commit: saved.commit, conflicts: saved.conflicts },
  hostEpoch,
  proposedMessage: account.proposedMessage,
});

export const implementInput = (
  task: Task,
  work: Work,
  callReason: CallReason,
  assignment: Assignment,
): ImplementInput => ({
  ...workLocationOf(work),
  number: callsMade(work, 'implement') + 1,
  tier: implementerTier(task, work),
  attempts: work.attempts,
  ...termsOf(assignment),
  member: work.member,
  callReason,
  history: work.history,
  handover: handoverOf(work.account),
  finished: work.finished,
  written: work.saved?.files ?? [],
  answered: work.account.answers.flatMap(({ answer }, position) => (answer === null ? [] : [position])),
  conversation: startsAfresh(work.attempts) ? undefined : conversationWith(work, assignment.agent),
});

export function reviewInput(work: Work, reviewer: Reviewer, assignment: Assignment): ReviewInput {
  const { base, commit, stray, testChanges } = savedOf(work);
  const state = reviewState(work, reviewer.name);
  const ownConversation = reviewer.kind === 'self' && !isLastAttempt(state.attempts);
  return {
    ...workLocationOf(work),
    ...{ base, commit, stray, testChanges },
    number: callsMade(work, 'review', reviewer.name) + 1,
    tier: 'capable',
    attempts: state.attempts,
    ...termsOf(assignment),
    reviewer,
    since: approvedCommit(state, base),
    ...handoverOf(work.account),
    earlier: state.verdict?.findings.filter((finding) => isBlocking(finding) && !wasOverruled(work, finding)) ?? [],
    unevidenced: state.unevidenced,
    overruled: overruledFindings(work),
    unlanded: work.account.editedCopies?.map(({ file }) => file),
    conversation: ownConversation ? conversationWith(work, assignment.agent) : undefined,
    goOnWith: unfinishedOn(state.attempts, commit, assignment),
  };
}

export const arbitrationInput = (work: Work, disputes: Dispute[], assignment: Assignment): ArbitrationInput => ({
  base: savedOf(work).base,
  commit: savedOf(work).commit,
  number: callsMade(work, 'arbitrate') + 1,
  tier: 'capable',
  attempts: work.attempts,
  ...termsOf(assignment),
  guidance: work.account.guidance,
  dispute: itemAt(disputes, 0),
  goOnWith: unfinishedOn(work.attempts, savedOf(work).commit, assignment),
});
