// A run: it checks the base, hands the state to one phase at a time, and checks and reviews the whole at the end.
import {
  ApplicationFailure,
  CancellationScope,
  CancelledFailure,
  condition,
  continueAsNew,
  isCancellation,
} from '@temporalio/workflow';
import type { PlanRef } from '../activities';
import type { Addition } from '../src/policy/added-nodes';
import { finishedNodes } from '../src/policy/run/additions';
import type { Event } from '../src/policy/run/reducer';
import { isHeld } from '../src/policy/run/scheduler';
import { startingState } from '../src/policy/run/start';
import { isOver, type RunState } from '../src/policy/run/state';
import { atRunGate } from '../src/policy/run/status-of';
import { shortList } from '../src/text/excerpt';
import { activitiesOn } from './activity-calls';
import { checkBase, verifyFinal } from './base-and-final';
import { requireOwnInput } from './children';
import { causeOf, causeUnlessCancelled, ignoreCancellation } from './failures';
import { historyIsLong } from './history';
import { Inbox, type InboxContents } from './inbox';
import { runPhase } from './run-phase';
import { StateOwner } from './state-owner';
import { canBeShown, RunVisibility } from './visibility';

export interface RunInput extends PlanRef {
  startedAt: number;
  /** Whether the server has our search attributes. */
  searchable: boolean;
  /** Passed on by continue-as-new. */
  carried?: { state: RunState; inbox: InboxContents };
}

export interface RunResult {
  branch: string;
  tip: string;
}

export async function runWorkflow(input: RunInput): Promise<RunResult> {
  requireOwnInput(input);
  const inbox = new Inbox(input.carried?.inbox);
  let owner: StateOwner | undefined = undefined;
  inbox.open((copy) => {
    if (owner?.ownsState !== false) return;
    const mirrored = { ...copy, outline: owner.state.outline };
    if (canBeShown(mirrored)) owner.show(mirrored);
  });
  owner = input.carried
    ? new StateOwner(input.carried.state)
    : await CancellationScope.nonCancellable(() => begin(input));
  const visibility = new RunVisibility(owner, inbox, input.searchable);
  visibility.start();
  owner.saveSnapshots();
  applySignalsAsTheyArrive(owner, inbox);

  try {
    // The run can't continue as new during a phase, whose signals add many events, so it does so well before the limit.
    while (!isOver(owner.state) && !historyIsLong(1 / 3)) await advance(owner, inbox);
    // After continue-as-new, the run would not see a cancel that came after the last wait.
    if (CancellationScope.current().consideredCancelled) throw new CancelledFailure('Cancelled');
  } catch (error) {
    owner.apply(
      isCancellation(error)
        ? { kind: 'ended', stage: 'cancelled', reason: 'It was cancelled.' }
        : { kind: 'ended', stage: 'failed', reason: causeOf(error) },
    );
  }
  owner.ownsState = false;
  inbox.forgetUpTo(owner.state.consumed);
  if (!isOver(owner.state)) {
    visibility.showContinued();
    return continueAsNew<typeof runWorkflow>({ ...input, carried: { state: owner.state, inbox: inbox.contents } });
  }
  visibility.refresh();
  return close(owner);
}

async function begin({ run, plan, startedAt }: RunInput): Promise<StateOwner> {
  const call = activitiesOn({ run, plan, hostTimeout: null });
  const [outline, found] = await Promise.all([
    call('readOutline', 'read the stored plan', {}),
    call('findTip', 'find the tip', {}),
  ]);
  const owner = new StateOwner(startingState(outline, startedAt));
  // After a reset in Temporal, what has landed stays landed.
  owner.apply({ kind: 'tip_found', ...found });
  return owner;
}

/** While the run owns the state, it applies signals itself, those that a phase left unconsumed first. */
function applySignalsAsTheyArrive(owner: StateOwner, inbox: Inbox): void {
  const loop = async (): Promise<void> => {
    for (;;) {
      await condition(() => owner.ownsState && inbox.hasAfter(owner.state.consumed));
      applyPendingSignals(owner, inbox);
    }
  };
  loop().catch(ignoreCancellation);
}

function applyPendingSignals(owner: StateOwner, inbox: Inbox): void {
  if (!owner.ownsState) return;
  for (const signal of inbox.after(owner.state.consumed)) owner.apply({ kind: 'signal', ...signal });
  inbox.forgetUpTo(owner.state.consumed);
}

async function advance(owner: StateOwner, inbox: Inbox): Promise<void> {
  applyPendingSignals(owner, inbox);
  const { state } = owner;
  const waitsForAgent = state.final?.next.kind === 'wait' && isHeld(state, state.final.next);
  if (isOver(state)) return;
  if (state.replan) return replan(owner, state.replan.plan);
  if (state.additions?.length) return addNodes(owner, state.additions);
  if (state.stage === 'nodes') return runPhase(owner, inbox);
  if (atRunGate(state) || state.paused || waitsForAgent) return owner.waitUntil(() => owner.state !== state);
  return state.stage === 'base' ? checkBase(owner) : verifyFinal(owner);
}

async function replan(owner: StateOwner, plan: string): Promise<void> {
  const reading = activitiesOn({ ...owner.state.outline, plan })('readOutline', 'read the new plan', {});
  owner.apply(
    await reading.then(
      (outline): Event => ({ kind: 'replanned', outline }),
      (error: unknown): Event => ({ kind: 'replan_failed', cause: causeUnlessCancelled(error) }),
    ),
  );
}

async function addNodes(owner: StateOwner, additions: Addition[]): Promise<void> {
  const [{ state }, count] = [owner, additions.length];
  const summary = `add ${shortList(additions.map(({ id }) => id))} to the plan`;
  const call = activitiesOn(state.outline);
  const adding = Promise.all([
    call('addNodes', summary, { additions, done: finishedNodes(state) }),
    call('findTip', 'find the tip', {}),
  ]);
  const events = await adding.then(
    ([outline, { tip, landed }]): Event[] => [
      { kind: 'nodes_added', count, outline },
      // After a reset in Temporal, a node is added again that has landed already.
      { kind: 'tip_found', tip, landed: landed.filter(({ nodes }) => additions.some(({ id }) => nodes.includes(id))) },
    ],
    (error: unknown): Event[] => [{ kind: 'nodes_not_added', count, cause: causeUnlessCancelled(error) }],
  );
  for (const event of events) owner.apply(event);
}

async function close(owner: StateOwner): Promise<RunResult> {
  const { run, plan, ...snapshot } = owner.snapshot();
  await CancellationScope.nonCancellable(() =>
    activitiesOn(owner.state.outline)('closeRun', 'save unlanded work and clean up', snapshot),
  );
  const { stage, reason } = owner.state;
  if (stage === 'done') return { branch: snapshot.status.branch, tip: snapshot.status.tip };
  throw stage === 'cancelled' ? new CancelledFailure(reason) : ApplicationFailure.nonRetryable(reason, 'RunFailed');
}
