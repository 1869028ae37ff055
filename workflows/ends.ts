// The run's own work, before the first node and after the last.
import { isCancellation } from '@temporalio/workflow';
import { spendOf } from '../src/policy/cost';
import { finalReviewers, finalWork, nodesAfterBase } from '../src/policy/run/ends';
import { allowanceOf } from '../src/policy/run/scheduler';
import { withChecks } from '../src/policy/work/verify';
import { causeOf } from './failures';
import type { Holder } from './holder';
import { callsOnOneHost } from './hosts';
import { type Bench, hear } from './reviews';
import { all } from './scopes';

/** Why a step failed. That is for a person to look at, and no reason to end the run. */
export function troubleOf(error: unknown): string {
  if (isCancellation(error)) throw error;
  return causeOf(error);
}

export async function checkBase(holder: Holder): Promise<void> {
  const { outline, tip: commit, gateCount } = holder.state;
  if (outline.guards === null) return holder.apply({ kind: 'base_checked', checks: { failures: [] } });
  const order = { node: null, occasion: `base ${gateCount}`, commit, wholeTree: true, passedBefore: [] };
  const next = nodesAfterBase(holder.state);
  const checking = callsOnOneHost(outline)('runChecks', 'checks on the base', { ...order, excused: 'all', next });
  holder.apply({ kind: 'base_checked', checks: await checking.catch(troubleOf) });
}

/** All whole-tree checks must pass, and one review reads the whole change. */
export async function finish(holder: Holder): Promise<void> {
  const { state } = holder;
  const work = finalWork(state);
  const call = callsOnOneHost(state.outline);
  const allowance = allowanceOf(state, spendOf(work.account.calls));
  const bench: Bench = { node: null, stretch: state.gateCount, work, call, allowance };
  const check = async (): Promise<void> => {
    if (!state.outline.rules.hasWholeTreeChecks) return;
    const order = { node: null, occasion: `end ${state.gateCount}`, commit: state.tip, wholeTree: true };
    const checks = await call('runChecks', 'checks at the end', { ...order, passedBefore: [], excused: state.excused });
    bench.work = withChecks(bench.work, checks);
  };
  const verifying = all([check(), ...finalReviewers(state).map((reviewer) => hear(bench, reviewer))]);
  const trouble = await verifying.then(() => undefined, troubleOf);
  holder.apply({ kind: 'finally_verified', work: bench.work, trouble });
}
