// Nodes that work at once share the dollars that are left: each is promised a part, and no dollar is promised twice.
import { addSpend, dollars, remainder, type Spend } from '../cost';
import type { Allowance } from '../work/assignment';
import { accountedSpend, type NodeState, type RunState } from './state';

/** Smaller shares would only stop calls before they have done anything. */
const SMALLEST_SHARE_USD = 0.01;

const promisedTo = (node: NodeState): number => Math.max(0, (node.share ?? 0) - accountedSpend(node).usd);

/** Undefined if the run has no cap in dollars to share. */
export function unpromisedUsd({ outline, budget, spend, nodes }: RunState): number | undefined {
  if (!outline.sharesBudget || budget.usd === undefined) return undefined;
  return Math.max(0, dollars(nodes.reduce((left, node) => left - promisedTo(node), budget.usd - spend.usd)));
}

/** The `share` for a node that has none and has spent `own`. It leaves equal parts for the `others` that may start. */
export function newShare(state: RunState, own: Spend, others: () => number): number | undefined {
  const free = unpromisedUsd(state);
  return free === undefined ? undefined : own.usd + Math.min(free, Math.max(SMALLEST_SHARE_USD, free / (1 + others())));
}

/** Its budget is what is left before the node's `own` spend, which `assign` deducts. */
export const allowanceOf = (state: RunState, own: Spend, share?: number): Allowance => ({
  budget: remainder(state.budget, addSpend(state.spend, own, -1)),
  share,
  heldAgents: state.holds.map(({ agent }) => agent),
});
