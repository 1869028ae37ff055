// Each review keeps its own state, so that it is retried alone and nothing that passed runs again.
import type { Finding } from '../account';
import type { CallEnding } from '../endings';
import { type AgentChain, isReadOnly, reviewerChain, type Rules } from '../outline';
import type { ReviewReport } from '../reports';
import { recover, type RetryCause, withUnfinished } from './attempts';
import { hasEvidence, isBlocking } from './findings';
import {
  type Called,
  FIRST_ATTEMPT,
  type Halt,
  implementerOf,
  type ReviewState,
  savedOf,
  type Task,
  withCall,
  withConversation,
  withHoldMet,
  withNote,
  type Work,
} from './work';

export type Reviewer = Rules['reviews'][number] & AgentChain;

export interface Reviewed extends Called {
  ending: CallEnding<{ verdict: ReviewReport['verdict']; findings: Finding[] }>;
  /** The reviewer changed files. Its edits were thrown away. */
  wrote: boolean;
}

export const reviewersOf = (task: Task, work: Work): Reviewer[] =>
  (isReadOnly(task.unit) ? [] : task.rules.reviews).map((review) => ({
    ...review,
    ...(review.kind === 'self' ? implementerOf(task, work) : reviewerChain(task.rules)),
  }));

export const reviewState = (work: Work, name: string): ReviewState =>
  work.reviews.find((review) => review.name === name) ?? { name, attempts: FIRST_ATTEMPT, unevidenced: [] };

function withReview(work: Work, state: ReviewState): Work {
  const others = work.reviews.filter(({ name }) => name !== state.name);
  return { ...work, reviews: [...others, state].sort((a, b) => (a.name < b.name ? -1 : 1)) };
}

export const resetReviewAttempts = (work: Work): Work => ({
  ...work,
  reviews: work.reviews.map((review) => ({ ...review, attempts: FIRST_ATTEMPT })),
});

/** A verdict stands only for the tree that it was given on. */
export function reviewIsDue(work: Work, { name }: Reviewer): boolean {
  const { verdict, halt } = reviewState(work, name);
  return !halt && verdict?.tree !== savedOf(work).tree;
}

/** The commit that this reviewer approved, if the base is unchanged. It then reviews only what came after. */
export function approvedCommit({ verdict }: ReviewState, base: string): string | undefined {
  return verdict?.base === base && !verdict.findings.some(isBlocking) ? verdict.commit : undefined;
}

export const haltReview = (work: Work, { name }: Reviewer, halt: Halt): Work =>
  withReview(work, { ...reviewState(work, name), halt });

/** Clears the reviews' halts, and returns the one to act on: a gate first, then a wait with a hold, then any. */
export function takeHalt(work: Work): { work: Work; halt?: Halt } {
  const halts = work.reviews.flatMap(({ halt }) => halt ?? []);
  const halt = halts.find((one) => one.kind === 'gate') ?? halts.find((one) => 'hold' in one) ?? halts[0];
  return { work: { ...work, reviews: work.reviews.map(({ halt, ...review }) => review) }, halt };
}

function retryCauseOf({ ending, wrote }: Reviewed): RetryCause | undefined {
  if (ending.kind !== 'finished') return ending;
  if (wrote) return { kind: 'incomplete', detail: 'it changed files, so its verdict was thrown away' };
  const { verdict, findings } = ending.report;
  if (findings.some(isBlocking)) return undefined;
  const claimsBlocking = findings.some(({ severity }) => severity === 'blocking');
  if (claimsBlocking || (verdict === 'NEEDS_CHANGES' && !findings.some(hasEvidence))) {
    return { kind: 'incomplete', detail: 'it objected, but cited no place that exists and no command with its output' };
  }
  return undefined;
}

export function afterReviewing(before: Work, { name, kind }: Reviewer, result: Reviewed): Work {
  const state = reviewState(before, name);
  let work = withCall(kind === 'self' ? withConversation(before, result) : before, result.call);
  if (result.wrote) work = withNote(work, `The ${name} reviewer changed files. Its edits were thrown away.`);
  const findings = result.ending.kind === 'finished' ? result.ending.report.findings : [];
  const retryCause = retryCauseOf(result);
  if (retryCause) {
    const { hold, ...recovery } = recover(state.attempts, retryCause, `The ${name} reviewer`, result);
    const unevidenced = findings.length > 0 ? findings.filter((one) => !hasEvidence(one)) : state.unevidenced;
    // What it has read is no guide to the commit if it changed files.
    const kept = result.wrote ? { call: result.call } : result;
    const attempts = withUnfinished(recovery.attempts, kept, savedOf(work).commit);
    return withReview(withHoldMet(work, hold), {
      ...state,
      ...recovery,
      attempts,
      unevidenced: result.wrote ? [] : unevidenced,
    });
  }
  const { base, commit, tree } = savedOf(work);
  const verdict = { base, commit, tree, findings };
  return withReview(work, { name, attempts: FIRST_ATTEMPT, unevidenced: [], verdict });
}
