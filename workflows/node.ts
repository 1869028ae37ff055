// One execution of a node's workflow: implement, then checks beside reviews, then fix, and so on.
// It never waits for a person. It returns the work, whose `next` is the outcome.
import { condition, getExternalWorkflowHandle, workflowInfo } from '@temporalio/workflow';
import { spendOf } from '../src/policy/cost';
import { reviewerChain } from '../src/policy/outline';
import { isAllowance, isTold } from '../src/policy/run/internal-signals';
import { nodeStepOf } from '../src/policy/run/reducer';
import { type Allowance, asAssigned, assign } from '../src/policy/work/assignment';
import { afterArbitrating } from '../src/policy/work/disputes';
import { afterImplementing, afterReloading } from '../src/policy/work/implement';
import { arbitrationInput, implementInput, workLocationOf } from '../src/policy/work/inputs';
import { afterMessageCheck, messageCheckIsDue } from '../src/policy/work/message';
import {
  afterHearing,
  afterInterruption,
  mustInterrupt,
  notesIn,
  sendBackIfTold,
  stopForPerson,
  type Told,
  toldInput,
} from '../src/policy/work/messages';
import { reviewersOf } from '../src/policy/work/reviews';
import { afterVerifying, beforeVerifying, checksDue, withChecks } from '../src/policy/work/verify';
import { reasonFor } from '../src/policy/work/wording';
import {
  type CallReason,
  type Dispute,
  halted,
  implementerOf,
  isOutcome,
  savedOf,
  type Step,
  type Task,
  type Work,
} from '../src/policy/work/work';
import { activitiesOn, hostFor, type Routing } from './activity-calls';
import { requireParent } from './children';
import { afterError, ignoreActivityFailure, ignoreUndelivered } from './failures';
import { allowSignal, holdSignal, onInternalSignals, progressSignal, toldSignal } from './messages';
import { type ReviewContext, runReviews } from './reviews';
import { runWhile, settleAll } from './scopes';

export interface NodeInput extends Routing, Task {
  /** Which execution of this node's workflow this is, from 1. */
  execution: number;
  tip: string;
  work: Work;
  allowance: Allowance;
  /** Absent from the executions that older releases started. */
  told?: Told;
  knownFailing: string[];
  /** Its dependencies that were cut. */
  cut: string[];
}

/** A step shorter than this is not signalled to the phase, unless there is a budget. Signals are costly. */
const SHORT_STEP_MS = 500;

type NodeContext = NodeInput & ReviewContext & { node: string };

export async function nodeWorkflow(input: NodeInput): Promise<Work> {
  requireParent();
  const context: NodeContext = { told: { messages: [] }, ...input, node: input.unit.id, call: activitiesOn(input) };
  onInternalSignals({
    [allowSignal.name]: (allowance) => void (isAllowance(allowance) && (context.allowance = allowance)),
    [toldSignal.name]: (told) => void (isTold(told) && (context.told = told)),
  });
  reportHolds(context).catch(ignoreUndelivered);
  try {
    const host = await hostFor(input, context.node, input.work);
    context.call = activitiesOn(input, host);
    context.work = { ...context.work, host };
    if (context.work.stale) await reloadWork(context);
    context.work = sendBackIfTold(context.node, context.work, context.told.messages);
    for (let next = context.work.next; !isOutcome(next); next = context.work.next) {
      if (context.told.attached) return stopForPerson(context.work);
      if (next !== input.work.next) reportProgress(context, next).catch(ignoreUndelivered);
      const work = await runStep(context, next);
      context.work = sendBackIfTold(context.node, work, context.told.messages, next);
    }
    return context.work;
  } catch (error) {
    return afterError(input, context.work, error);
  }
}

function runStep(context: NodeContext, step: Step): Promise<Work> {
  switch (step.kind) {
    case 'implement':
      return implement(context, step.callReason);
    case 'verify':
      return unlessAttached(context, () => verify(context));
    case 'arbitrate':
      return unlessAttached(context, () => arbitrate(context, step.disputes));
  }
}

/** Checks and reviews are cancelled for a person who attaches. Those that had ended keep their results. */
async function unlessAttached(context: NodeContext, step: () => Promise<Work>): Promise<Work> {
  return (await runWhile(() => !context.told.attached, step)) ?? stopForPerson(context.work);
}

async function reloadWork(context: NodeContext): Promise<void> {
  const { node, work, call } = context;
  const saved = work.saved && (await call('reloadWork', 'read edits made by hand', { node, ...workLocationOf(work) }));
  context.work = saved ? afterReloading(work, saved) : { ...work, stale: false };
}

async function implement(context: NodeContext, callReason: CallReason): Promise<Work> {
  const { node, execution, work, allowance, tip, cut, call } = context;
  const assignment = assign(implementerOf(context, work), allowance, work, Date.now());
  if (assignment.kind !== 'call') return halted(work, assignment);
  const told = toldInput(context.told, work);
  const input = { node, execution, tip, cut, ...implementInput(context, work, callReason, assignment), ...told };
  let [ended, interrupted] = [false, false];
  // Only the agent is stopped. The activity goes on to save its work, and to return its conversation and its cost.
  const interrupt = async (): Promise<void> => {
    await condition(() => ended || mustInterrupt(context, work, context.told, told));
    interrupted = !ended;
    if (interrupted) await call('interrupt', 'stop the agent for a person', input);
  };
  interrupt().catch(ignoreActivityFailure);
  const result = asAssigned(await call('implement', reasonFor(input), input).finally(() => (ended = true)), assignment);
  if (interrupted && result.ending.kind === 'lost') return afterInterruption(work, result);
  return afterHearing(afterImplementing(context, work, callReason, result), result, told);
}

async function verify(context: NodeContext): Promise<Work> {
  const scopeFix = beforeVerifying(context, context.work);
  if (scopeFix) return scopeFix;
  // The message comes first: mending it makes a new commit, and the agent might change files too.
  if (messageCheckIsDue(context, context.work)) await checkMessage(context);
  if (context.work.next.kind !== 'verify') return context.work;
  await settleAll([check(context), ...runReviews(context, reviewersOf(context, context.work))]);
  return afterVerifying(context, context.work, context.knownFailing);
}

async function checkMessage(context: NodeContext): Promise<void> {
  const { node, execution, work, call } = context;
  const { commit } = savedOf(work);
  const verdict = await call('checkMessage', `the message of ${commit.slice(0, 8)}`, { node, execution, commit });
  context.work = afterMessageCheck(context, work, verdict);
}

async function check(context: NodeContext): Promise<void> {
  const { node, work, knownFailing, call } = context;
  const due = checksDue(context, work);
  if (!due) return;
  const { commit, tree } = savedOf(work);
  // `stretch` is the stored name of an execution. It is part of the key of running jobs, so it must not change.
  const occasion = `stretch ${context.execution}`;
  const input = { node, occasion, commit, tree, knownFailing, passedBefore: [], ...due };
  const result = await call('runChecks', `checks on ${commit.slice(0, 8)}`, input);
  context.work = withChecks(context.work, result);
}

async function arbitrate(context: NodeContext, disputes: Dispute[]): Promise<Work> {
  const { node, execution, work, allowance, rules, call } = context;
  const assignment = assign(reviewerChain(rules), allowance, work, Date.now());
  if (assignment.kind !== 'call') return halted(work, assignment);
  const input = arbitrationInput(work, disputes, assignment);
  const result = await call('arbitrate', 'settle a dispute', {
    node,
    execution,
    notes: notesIn(context.told.messages),
    ...input,
  });
  return afterArbitrating(work, disputes, asAssigned(result, assignment));
}

async function reportHolds(context: NodeContext): Promise<void> {
  const { parent } = workflowInfo();
  for (let sent = context.work.holds; parent;) {
    await condition(() => context.work.holds !== sent);
    sent = context.work.holds;
    await getExternalWorkflowHandle(parent.workflowId).signal(holdSignal, sent ?? []);
  }
}

/** Tells the phase, which shows the step and counts the spend against the budget. */
async function reportProgress(context: NodeContext, step: Step): Promise<void> {
  const { usd, tokens } = context.allowance.budget;
  const isOver = (): boolean => context.work.next !== step;
  if ((usd ?? tokens) === undefined && (await condition(isOver, SHORT_STEP_MS, { summary: 'before showing the step' })))
    return;
  const { parent } = workflowInfo();
  const progress = {
    kind: 'progressed',
    node: context.node,
    execution: context.execution,
    step: nodeStepOf(step),
    spend: spendOf(context.work.account.calls),
    fixRounds: context.work.account.rounds,
  } as const;
  if (parent) await getExternalWorkflowHandle(parent.workflowId).signal(progressSignal, progress);
}
