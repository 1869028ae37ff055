// Landing: the node's commit is put on the tip, that exact tree is checked, and only then does the tip move.
import { CancellationScope, condition } from '@temporalio/workflow';
import { isReadOnly } from '../src/policy/outline';
import { awaitsNewPlan } from '../src/policy/run/replan';
import { isActive, nodeOf, taskOf } from '../src/policy/run/state';
import {
  afterLandingChecks,
  afterRejectedCandidate,
  type Candidate,
  isFirst,
  knownChecks,
  parentOf,
  readyCandidate,
} from '../src/policy/run/train';
import { afterLandingMessage, messageCheckIsDue, type MessageVerdict } from '../src/policy/work/message';
import { type CheckResult, savedOf, type Work } from '../src/policy/work/work';
import { activitiesOn, type CallActivity, hostFor, isHostLost } from './activity-calls';
import { runWhile } from './scopes';
import type { StateOwner } from './state-owner';

interface Landing {
  owner: StateOwner;
  node: string;
  work: Work;
  call: CallActivity;
}

type CandidateResult =
  | Exclude<Candidate, { kind: 'built' }>
  | { kind: 'checked'; commit: string; checks: CheckResult; message?: MessageVerdict };

/** Returns once the node has left the train: landed, or sent back. */
export async function land(owner: StateOwner, node: string, waiting: Work): Promise<void> {
  const host = await hostFor(owner.state.outline, node, waiting);
  const landing = { owner, node, work: { ...waiting, host }, call: activitiesOn(owner.state.outline, host) };
  const parentNow = (): string | undefined => parentOf(owner.state, node);
  const inTrain = (): boolean =>
    isActive(nodeOf(owner.state, node)) && owner.state.train.some((entry) => entry.node === node);
  for (;;) {
    await condition(() => parentNow() !== undefined || !inTrain());
    const parent = parentNow();
    if (parent === undefined) return;
    // When a commit ahead fails, this one is rebuilt on what is left.
    const result = await runWhile(
      () => parentNow() === parent,
      () => buildAndCheck(landing, parent),
    );
    if (result && parentNow() === parent) await landOrSendBack(landing, parent, result);
    if (!inTrain()) return;
  }
}

/** Checks the candidate while those ahead are checked. The result counts only once they have all landed. */
async function buildAndCheck({ owner, node, work, call }: Landing, parent: string): Promise<CandidateResult> {
  const { base, commit } = savedOf(work);
  const candidate =
    readyCandidate(work, parent) ??
    (await call('buildCandidate', `put ${node} on ${parent.slice(0, 8)}`, { node, base, commit, parent }));
  owner.apply({ kind: 'built', node, parent, candidate: candidate.kind === 'built' ? candidate.commit : parent });
  const result: CandidateResult =
    candidate.kind === 'built'
      ? { kind: 'checked', commit: candidate.commit, checks: await check(candidate) }
      : candidate;
  if (
    result.kind === 'checked' &&
    result.commit !== parent &&
    messageCheckIsDue(taskOf(owner.state, node), work, result.commit)
  ) {
    const input = { node, commit: result.commit, execution: nodeOf(owner.state, node).executions };
    result.message = await call('checkMessage', `the message of ${node} for landing`, input);
  }
  await condition(() => isFirst(owner.state, node));
  return result;

  async function check({ commit, tree }: Extract<Candidate, { kind: 'built' }>): Promise<CheckResult> {
    const task = taskOf(owner.state, node);
    return (
      knownChecks(task, work, tree) ??
      call('runChecks', `check ${node} for landing`, {
        ...{ node, commit, tree, knownFailing: owner.state.knownFailing, passedBefore: work.checks?.passed ?? [] },
        occasion: `landing ${nodeOf(owner.state, node).executions}`,
        wholeTree: !isReadOnly(task.unit),
      })
    );
  }
}

async function landOrSendBack(
  { owner, node, work: checked, call }: Landing,
  parent: string,
  result: CandidateResult,
): Promise<void> {
  const task = taskOf(owner.state, node);
  if (result.kind !== 'checked')
    return owner.apply({ kind: 'returned', node, work: afterRejectedCandidate(task, checked, result) });
  const passed = afterLandingChecks(task, checked, result.checks, owner.state.knownFailing);
  const work =
    result.message && passed.next.kind === 'land' ? afterLandingMessage(task, passed, result.message) : passed;
  // A plan that changes the node may have come while it was being checked.
  if (work.next.kind !== 'land' || awaitsNewPlan(owner.state, node))
    return owner.apply({ kind: 'returned', node, work });
  const { outline, updatedAt: at } = owner.state;
  const approvedTree = Object.values(work.approved).some(Boolean) ? savedOf(work).tree : undefined;
  const { hostEpoch, account } = work;
  const input = { node, from: parent, to: result.commit, hostEpoch, account, shown: approvedTree, at };
  // Not cancellable: if the tip moves, the state must record it.
  const unexpectedTip = await CancellationScope.nonCancellable(() =>
    call('land', `${node} as ${result.commit.slice(0, 8)}`, input).catch((error: unknown) => {
      if (!isHostLost(error)) throw error;
      // The lost host may still make this move later. That is harmless, because another host makes the same one.
      return activitiesOn(outline)('land', `${node} for a lost host`, input);
    }),
  );
  owner.apply(
    unexpectedTip ? { kind: 'tip_found', ...unexpectedTip } : { kind: 'landed', node, work, tip: result.commit },
  );
}
