// The checks on the base, before the first node, and the checks and the review after the last.
import { spendOf } from '../src/policy/cost';
import { finalReviewers, finalWork, nodesAfterBase } from '../src/policy/run/base-and-final';
import { allowanceOf } from '../src/policy/run/budget';
import type { Event } from '../src/policy/run/reducer';
import { withChecks } from '../src/policy/work/verify';
import { activitiesOnOneHost } from './activity-calls';
import { causeUnlessCancelled } from './failures';
import { type ReviewContext, runReviews } from './reviews';
import { settleAll } from './scopes';
import type { StateOwner } from './state-owner';

export async function checkBase(owner: StateOwner): Promise<void> {
  const { outline, tip: commit, gateCount } = owner.state;
  if (outline.checksHash === null) return owner.apply({ kind: 'base_checked', checks: { failures: [] } });
  const input = { node: null, occasion: `base ${gateCount}`, commit, wholeTree: true, passedBefore: [] };
  const next = nodesAfterBase(owner.state);
  const call = activitiesOnOneHost(outline);
  const checking = call('runChecks', 'checks on the base', { ...input, knownFailing: 'all', next });
  owner.apply(
    await checking.then(
      (checks): Event => ({ kind: 'base_checked', checks }),
      (error: unknown): Event => ({ kind: 'base_unchecked', cause: causeUnlessCancelled(error) }),
    ),
  );
}

/** Runs the whole-tree checks on the tip in a new workspace, beside one review of the run's whole change. */
export async function verifyFinal(owner: StateOwner): Promise<void> {
  const { state } = owner;
  const work = finalWork(state);
  const call = activitiesOnOneHost(state.outline);
  const allowance = allowanceOf(state, spendOf(work.account.calls));
  const told = { messages: state.messages ?? [] };
  const context: ReviewContext = { node: null, execution: state.gateCount, work, call, allowance, told };
  const check = async (): Promise<void> => {
    if (!state.outline.rules.hasWholeTreeChecks) return;
    const { tip: commit, gateCount, knownFailing } = state;
    const input = { node: null, occasion: `end ${gateCount}`, commit, wholeTree: true, passedBefore: [], knownFailing };
    const checks = await call('runChecks', 'checks at the end', { ...input, fresh: true });
    context.work = withChecks(context.work, checks);
  };
  const verifying = settleAll([check(), ...runReviews(context, finalReviewers(state))]);
  const infraError = await verifying.then(() => undefined, causeUnlessCancelled);
  owner.apply({ kind: 'finally_verified', work: context.work, infraError });
}
