// Running one review, for a node or at the end of the run.
import { type Allowance, waitBeforeCall } from '../src/policy/work/attempts';
import { reviewInput } from '../src/policy/work/inputs';
import { afterReviewing, haltReview, type Reviewer, reviewIsDue } from '../src/policy/work/reviews';
import type { Work } from '../src/policy/work/work';
import type { CallActivity } from './activity-calls';

/** Reviews and checks run side by side, and each updates `work` here when it ends. */
export interface ReviewContext {
  node: string | null;
  execution: number;
  work: Work;
  allowance: Allowance;
  call: CallActivity;
}

/** One reviewer, retried alone until it has a verdict, or must stop for a gate or a wait. */
export async function runReview(context: ReviewContext, reviewer: Reviewer): Promise<void> {
  const { node, execution } = context;
  while (reviewIsDue(context.work, reviewer)) {
    const halt = waitBeforeCall(context.allowance, context.work, reviewer.agent);
    if (halt) return void (context.work = haltReview(context.work, reviewer, halt));
    const input = reviewInput(context.work, reviewer, context.allowance);
    const summary = `${reviewer.name} review${input.since ? ' of the fix' : ''}${input.attempts.cause ? ', again' : ''}`;
    const reviewed = await context.call('review', summary, { node, execution, ...input });
    context.work = afterReviewing(context.work, reviewer, reviewed);
  }
}
