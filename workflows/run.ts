// A run: it checks the base, hands the state to one phase at a time, and checks and reviews the whole at the end.
import {
  ApplicationFailure,
  CancellationScope,
  CancelledFailure,
  condition,
  isCancellation,
  continueAsNew,
} from '@temporalio/workflow';
import type { OnPlan } from '../activities';
import { isHeld } from '../src/policy/run/scheduler';
import { startingState } from '../src/policy/run/start';
import { isOver, type RunState } from '../src/policy/run/state';
import { atRunGate } from '../src/policy/run/status-of';
import { Display } from './display';
import { checkBase, finish, troubleOf } from './ends';
import { causeOf, ignore } from './failures';
import { requireOwnInput } from './family';
import { runPhase } from './hand-over';
import { historyIsLong } from './history';
import { Holder } from './holder';
import { type Call, callsOn } from './hosts';
import { Inbox, type InboxContents } from './inbox';

export interface RunInput extends OnPlan {
  startedAt: number;
  /** Whether the server has our search attributes. */
  searchable: boolean;
  /** From the execution before this one. */
  carried?: { state: RunState; inbox: InboxContents };
}

export interface RunResult {
  branch: string;
  tip: string;
}

export async function runWorkflow(input: RunInput): Promise<RunResult> {
  requireOwnInput(input);
  const inbox = new Inbox(input.carried?.inbox);
  let holder: Holder | undefined = undefined;
  inbox.open((copy) => {
    if (holder?.holding === false) holder.state = { ...copy, outline: holder.state.outline };
  });
  holder = input.carried ? new Holder(input.carried.state) : await CancellationScope.nonCancellable(() => begin(input));
  const display = new Display(holder, inbox, input.searchable);
  display.keepUp();
  holder.keepSnapshots();
  applySignals(holder, inbox);

  try {
    // A phase may add a whole history's worth of its own, so the run starts afresh well before its limit.
    while (!isOver(holder.state) && !historyIsLong(1 / 3)) await advance(holder, inbox);
    // The next execution would not hear of a cancel that came after the last wait.
    if (CancellationScope.current().consideredCancelled) throw new CancelledFailure('Cancelled');
  } catch (error) {
    holder.apply(
      isCancellation(error)
        ? { kind: 'ended', stage: 'cancelled', reason: 'It was cancelled.' }
        : { kind: 'ended', stage: 'failed', reason: causeOf(error) },
    );
  }
  holder.holding = false;
  if (!isOver(holder.state))
    return continueAsNew<typeof runWorkflow>({ ...input, carried: { state: holder.state, inbox: inbox.contents } });
  display.refresh();
  return close(holder);
}

const callsOf = ({ state }: Holder): Call => callsOn(state.outline);

async function begin({ run, plan, startedAt }: RunInput): Promise<Holder> {
  const call = callsOn({ run, plan, hostTimeout: null });
  const [outline, found] = await Promise.all([
    call('readOutline', 'read the stored plan', {}),
    call('findTip', 'find the tip', {}),
  ]);
  const holder = new Holder(startingState(outline, startedAt));
  // After a reset in Temporal, what has landed stays landed.
  holder.apply({ kind: 'tip_found', ...found });
  return holder;
}

/** While the run holds the state, it applies signals itself, those that a phase left unconsumed first. */
function applySignals(holder: Holder, inbox: Inbox): void {
  const loop = async (): Promise<void> => {
    for (;;) {
      await condition(() => holder.holding && inbox.hasAfter(holder.state.consumed));
      catchUp(holder, inbox);
    }
  };
  loop().catch(ignore);
}

function catchUp(holder: Holder, inbox: Inbox): void {
  if (!holder.holding) return;
  for (const signal of inbox.after(holder.state.consumed)) holder.apply({ kind: 'signal', ...signal });
  inbox.forgetUpTo(holder.state.consumed);
}

async function advance(holder: Holder, inbox: Inbox): Promise<void> {
  catchUp(holder, inbox);
  const { state } = holder;
  const waitsForAgent = state.final?.next.kind === 'wait' && isHeld(state, state.final.next.agent);
  if (isOver(state)) return;
  if (state.replan) return replan(holder, state.replan.plan);
  if (state.stage === 'nodes') return runPhase(holder, inbox);
  if (atRunGate(state) || state.paused || waitsForAgent) return holder.until(() => holder.state !== state);
  return state.stage === 'base' ? checkBase(holder) : finish(holder);
}

async function replan(holder: Holder, plan: string): Promise<void> {
  const reading = callsOn({ ...holder.state.outline, plan })('readOutline', 'read the new plan', {});
  holder.apply({ kind: 'replanned', outline: await reading.catch(troubleOf) });
}

async function close(holder: Holder): Promise<RunResult> {
  const { run, plan, ...snapshot } = holder.snapshot();
  await CancellationScope.nonCancellable(() =>
    callsOf(holder)('closeRun', 'save unlanded work and clean up', snapshot),
  );
  const { stage, reason } = holder.state;
  if (stage === 'done') return { branch: snapshot.status.branch, tip: snapshot.status.tip };
  throw stage === 'cancelled' ? new CancelledFailure(reason) : ApplicationFailure.nonRetryable(reason, 'RunFailed');
}
