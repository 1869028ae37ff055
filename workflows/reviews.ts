// Running the reviews of one commit, for a node or at the end of the run.
import { type Allowance, asAssigned, assign, type OtherCalls } from '../src/policy/work/assignment';
import { reviewInput } from '../src/policy/work/inputs';
import { notesIn, type Told } from '../src/policy/work/messages';
import { afterReviewing, haltReview, type Reviewer, reviewIsDue } from '../src/policy/work/reviews';
import type { Work } from '../src/policy/work/work';
import type { CallActivity } from './activity-calls';

/** Reviews and checks run side by side, and each updates `work` here when it ends. */
export interface ReviewContext {
  node: string | null;
  execution: number;
  work: Work;
  allowance: Allowance;
  told: Told;
  call: CallActivity;
}

/** Starts the reviews side by side. Each is retried alone until it has a verdict, or must stop for a gate or a wait. */
export function runReviews(context: ReviewContext, reviewers: Reviewer[]): Promise<void>[] {
  const { node, execution } = context;
  const running = new Map<Reviewer, number>();
  const besides = (reviewer: Reviewer): OtherCalls => ({
    promised: [...running.values()].reduce((sum, usd) => sum + usd, 0),
    starting: reviewers.filter((one) => one !== reviewer && !running.has(one) && reviewIsDue(context.work, one)).length,
  });
  return reviewers.map(async (reviewer) => {
    while (reviewIsDue(context.work, reviewer)) {
      const assignment = assign(reviewer, context.allowance, context.work, Date.now(), besides(reviewer));
      if (assignment.kind !== 'call') return void (context.work = haltReview(context.work, reviewer, assignment));
      const input = reviewInput(context.work, reviewer, assignment);
      const summary = `${reviewer.name} review${input.since ? ' of the fix' : ''}${input.attempts.cause ? ', again' : ''}`;
      running.set(reviewer, assignment.budgetUsd ?? 0);
      const notes = notesIn(context.told.messages);
      const reviewed = await context.call('review', summary, { node, execution, notes, ...input });
      running.delete(reviewer);
      context.work = afterReviewing(context.work, reviewer, asAssigned(reviewed, assignment));
    }
  });
}
