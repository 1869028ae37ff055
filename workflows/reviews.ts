// Reviews, as the node workflow and the end of the run both hold them.
import { type Allowance, heldBack } from '../src/policy/work/attempts';
import { reviewOrder } from '../src/policy/work/orders';
import { afterReviewing, haltReview, type Reviewer, reviewIsDue } from '../src/policy/work/reviews';
import type { Work } from '../src/policy/work/work';
import type { Call } from './hosts';

/** Work that several steps add to, side by side. */
export interface Bench {
  node: string | null;
  stretch: number;
  work: Work;
  allowance: Allowance;
  call: Call;
}

/** One reviewer, retried alone until it has answered or something holds it up. */
export async function hear(bench: Bench, reviewer: Reviewer): Promise<void> {
  const { node, stretch } = bench;
  while (reviewIsDue(bench.work, reviewer)) {
    const halt = heldBack(bench.allowance, bench.work, reviewer.agent);
    if (halt) return void (bench.work = haltReview(bench.work, reviewer, halt));
    const order = reviewOrder(bench.work, reviewer, bench.allowance);
    const summary = `${reviewer.name} review${order.since ? ' of the fix' : ''}${order.attempts.cause ? ', again' : ''}`;
    const reviewed = await bench.call('review', summary, { node, stretch, ...order });
    bench.work = afterReviewing(bench.work, reviewer, reviewed);
  }
}
