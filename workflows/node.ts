// One stretch of a node's work: implement, then checks beside reviews, then fix, and so on.
// It never waits for a person. It returns the work, whose `next` is the outcome.
import { condition, getExternalWorkflowHandle, setHandler, workflowInfo } from '@temporalio/workflow';
import { spendOf } from '../src/policy/cost';
import { activityOf } from '../src/policy/run/reducer';
import { type Allowance, heldBack } from '../src/policy/work/attempts';
import { afterArbitrating } from '../src/policy/work/disputes';
import { afterImplementing, afterTakingUp } from '../src/policy/work/implement';
import { arbitrationOrder, implementOrder, whereabouts } from '../src/policy/work/orders';
import { reviewersOf } from '../src/policy/work/reviews';
import { afterVerifying, beforeVerifying, checksDue, withChecks } from '../src/policy/work/verify';
import { reasonFor } from '../src/policy/work/wording';
import {
  type Brief,
  type Dispute,
  halted,
  implementerOf,
  isStop,
  savedOf,
  type Step,
  type Task,
  type Work,
} from '../src/policy/work/work';
import { afterError, ignore } from './failures';
import { requireParent } from './family';
import { callsOn, hostFor, type Site } from './hosts';
import { allowSignal, progressSignal } from './messages';
import { type Bench, hear } from './reviews';
import { all } from './scopes';

export interface NodeInput extends Site, Task {
  stretch: number;
  tip: string;
  work: Work;
  allowance: Allowance;
  excused: string[];
  /** Its dependencies that were cut. */
  cut: string[];
}

/** With no budget to keep, a step is announced only if it lasts this long: a signal takes two workflow tasks. */
const BRIEF_STEP_MS = 500;

type Stretch = NodeInput & Bench & { node: string };

export async function nodeWorkflow(input: NodeInput): Promise<Work> {
  requireParent();
  const stretch: Stretch = { ...input, node: input.unit.id, call: callsOn(input) };
  setHandler(allowSignal, (allowance) => void (stretch.allowance = allowance));
  try {
    const host = await hostFor(input, stretch.node, input.work);
    stretch.call = callsOn(input, host);
    stretch.work = { ...stretch.work, host };
    if (stretch.work.stale) await takeUp(stretch);
    for (let next = stretch.work.next; !isStop(next); next = stretch.work.next) {
      if (next !== input.work.next) announce(stretch, next).catch(ignore);
      stretch.work = await take(stretch, next);
    }
    return stretch.work;
  } catch (error) {
    return afterError(input, stretch.work, error);
  }
}

function take(stretch: Stretch, step: Step): Promise<Work> {
  switch (step.kind) {
    case 'implement':
      return implement(stretch, step.brief);
    case 'verify':
      return verify(stretch);
    case 'arbitrate':
      return arbitrate(stretch, step.disputes);
  }
}

async function takeUp(stretch: Stretch): Promise<void> {
  const { node, work, call } = stretch;
  const saved = work.saved && (await call('takeUp', 'take up edits made by hand', { node, ...whereabouts(work) }));
  stretch.work = saved ? afterTakingUp(work, saved) : { ...work, stale: false };
}

async function implement(stretch: Stretch, brief: Brief): Promise<Work> {
  const { node, work, allowance, tip, cut, call } = stretch;
  const halt = heldBack(allowance, work, implementerOf(stretch, work));
  if (halt) return halted(work, halt);
  const order = implementOrder(stretch, work, brief, allowance);
  const result = await call('implement', reasonFor(order), { node, stretch: stretch.stretch, tip, cut, ...order });
  return afterImplementing(stretch, work, brief, result);
}

async function verify(stretch: Stretch): Promise<Work> {
  const mending = beforeVerifying(stretch, stretch.work);
  if (mending) return mending;
  await all([check(stretch), ...reviewersOf(stretch, stretch.work).map((reviewer) => hear(stretch, reviewer))]);
  return afterVerifying(stretch, stretch.work, stretch.excused);
}

async function check(stretch: Stretch): Promise<void> {
  const { node, work, excused, call } = stretch;
  const due = checksDue(stretch, work);
  if (!due) return;
  const { commit, tree } = savedOf(work);
  const occasion = `stretch ${stretch.stretch}`;
  const result = await call('runChecks', `checks on ${commit.slice(0, 8)}`, {
    node,
    occasion,
    commit,
    tree,
    excused,
    passedBefore: [],
    ...due,
  });
  stretch.work = withChecks(stretch.work, result);
}

async function arbitrate(stretch: Stretch, disputes: Dispute[]): Promise<Work> {
  const { node, work, allowance, rules, call } = stretch;
  const halt = heldBack(allowance, work, rules.reviewer);
  if (halt) return halted(work, halt);
  const order = arbitrationOrder(work, disputes, allowance);
  return afterArbitrating(
    work,
    disputes,
    await call('arbitrate', 'settle a dispute', { node, stretch: stretch.stretch, ...order }),
  );
}

/** Tells the phase, which shows the step and counts the spend against the budget. */
async function announce(stretch: Stretch, step: Step): Promise<void> {
  const { usd, tokens } = stretch.allowance.budget;
  const isOver = (): boolean => stretch.work.next !== step;
  if ((usd ?? tokens) === undefined && (await condition(isOver, BRIEF_STEP_MS, { summary: 'before showing the step' })))
    return;
  const { parent } = workflowInfo();
  const progress = {
    kind: 'progressed',
    node: stretch.node,
    stretch: stretch.stretch,
    step: activityOf(step),
    spend: spendOf(stretch.work.account.calls),
  } as const;
  if (parent) await getExternalWorkflowHandle(parent.workflowId).signal(progressSignal, progress);
}
