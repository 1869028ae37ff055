// Landing: the node's commit is put on the tip, that very tree is checked, and only then does the tip move.
import { CancellationScope, condition } from '@temporalio/workflow';
import { isReadOnly } from '../src/policy/outline';
import { awaitsNewPlan } from '../src/policy/run/replan';
import { isActive, nodeOf, taskOf } from '../src/policy/run/state';
import {
  afterLandingChecks,
  afterUnfitCandidate,
  type Candidate,
  isFirst,
  parentOf,
  readyCandidate,
  standingChecks,
} from '../src/policy/run/train';
import { type CheckResult, savedOf, type Work } from '../src/policy/work/work';
import type { Holder } from './holder';
import { type Call, callsOn, hostFor, isHostLost } from './hosts';
import { asLongAs } from './scopes';

interface Landing {
  holder: Holder;
  node: string;
  work: Work;
  call: Call;
}

type Trial = { candidate: Exclude<Candidate, { kind: 'built' }> } | { commit: string; checks: CheckResult };

/** Returns once the node has left the train: landed, or sent back. */
export async function land(holder: Holder, node: string, waiting: Work): Promise<void> {
  const host = await hostFor(holder.state.outline, node, waiting);
  const landing = { holder, node, work: { ...waiting, host }, call: callsOn(holder.state.outline, host) };
  const parentNow = (): string | undefined => parentOf(holder.state, node);
  const inTrain = (): boolean =>
    isActive(nodeOf(holder.state, node)) && holder.state.train.some((car) => car.node === node);
  for (;;) {
    await condition(() => parentNow() !== undefined || !inTrain());
    const parent = parentNow();
    if (parent === undefined) return;
    // When a commit ahead fails, this one is rebuilt on what is left.
    const trial = await asLongAs(
      () => parentNow() === parent,
      () => tryOn(landing, parent),
    );
    if (trial && parentNow() === parent) await conclude(landing, parent, trial);
    if (!inTrain()) return;
  }
}

/** Checks the candidate while those ahead are checked. The result counts only once they have all landed. */
async function tryOn({ holder, node, work, call }: Landing, parent: string): Promise<Trial> {
  const { base, commit } = savedOf(work);
  const candidate =
    readyCandidate(work, parent) ??
    (await call('buildCandidate', `put ${node} on ${parent.slice(0, 8)}`, { node, base, commit, parent }));
  holder.apply({ kind: 'built', node, parent, candidate: candidate.kind === 'built' ? candidate.commit : parent });
  const trial =
    candidate.kind === 'built' ? { commit: candidate.commit, checks: await check(candidate) } : { candidate };
  await condition(() => isFirst(holder.state, node));
  return trial;

  async function check({ commit, tree }: Extract<Candidate, { kind: 'built' }>): Promise<CheckResult> {
    const task = taskOf(holder.state, node);
    return (
      standingChecks(task, work, tree) ??
      call('runChecks', `check ${node} for landing`, {
        ...{ node, commit, tree, excused: holder.state.excused, passedBefore: work.checks?.passed ?? [] },
        occasion: `landing ${nodeOf(holder.state, node).stretches}`,
        wholeTree: !isReadOnly(task.unit),
      })
    );
  }
}

async function conclude({ holder, node, work: tried, call }: Landing, parent: string, trial: Trial): Promise<void> {
  const task = taskOf(holder.state, node);
  if ('candidate' in trial)
    return holder.apply({ kind: 'returned', node, work: afterUnfitCandidate(task, tried, trial.candidate) });
  const work = afterLandingChecks(task, tried, trial.checks, holder.state.excused);
  // A plan that changes the node may have come while it was being checked.
  if (work.next.kind !== 'land' || awaitsNewPlan(holder.state, node))
    return holder.apply({ kind: 'returned', node, work });
  const { outline, updatedAt: at } = holder.state;
  const shown = (work.approved.scope ?? work.approved.manual) && savedOf(work).tree;
  const order = { node, from: parent, to: trial.commit, moves: work.moves, account: work.account, shown, at };
  // Once the tip may have moved, the state must hear of it.
  const elsewhere = await CancellationScope.nonCancellable(() =>
    call('land', `${node} as ${trial.commit.slice(0, 8)}`, order).catch((error: unknown) => {
      if (!isHostLost(error)) throw error;
      // The lost host may yet make this move. Any other makes the same one, which leaves it nothing to do.
      return callsOn(outline)('land', `${node} for a lost host`, order);
    }),
  );
  holder.apply(elsewhere ? { kind: 'tip_found', ...elsewhere } : { kind: 'landed', node, work, tip: trial.commit });
}
