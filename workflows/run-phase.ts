// The run hands the state to a phase, forwards signals to it, and takes the state back.
import { condition, type ExternalWorkflowHandle, startChild } from '@temporalio/workflow';
import { phaseWorkflowId } from '../src/policy/outline';
import { currentPhase } from '../src/policy/run/scheduler';
import { shortList } from '../src/text/excerpt';
import { byId, childOptions, resultOf } from './children';
import { ignoreUndelivered } from './failures';
import { historyIsLong } from './history';
import type { Inbox } from './inbox';
import { deliverSignal, handBackSignal } from './messages';
import type { phaseWorkflow } from './phase';
import type { StateOwner } from './state-owner';

type Phase = ExternalWorkflowHandle;

/** Few enough for one payload, even if each carries the longest text allowed. */
const SIGNALS_PER_BATCH = 5;

export async function runPhase(owner: StateOwner, inbox: Inbox): Promise<void> {
  const { state } = owner;
  const phase = currentPhase(state) ?? 1;
  const nodes = state.outline.units.filter((unit) => unit.phase === phase).map(({ id }) => id);
  let returned = false;
  owner.ownsState = false;
  try {
    const summary = `Phase ${phase} of ${state.outline.phases}: ${shortList(nodes, 5)}`;
    const options = childOptions(phaseWorkflowId(state.outline.workflowId, phase), summary);
    const child = await startChild<typeof phaseWorkflow>('phase', { ...options, args: [{ phase, state }] });
    forwardSignals(byId(child), inbox, state.consumed, () => returned).catch(ignoreUndelivered);
    requestStateWhenHistoryIsLong(byId(child), () => returned).catch(ignoreUndelivered);
    owner.state = await resultOf(child);
  } finally {
    returned = owner.ownsState = true;
  }
}

async function forwardSignals(child: Phase, inbox: Inbox, consumed: number, returned: () => boolean): Promise<void> {
  for (let sent = consumed; ;) {
    await condition(() => returned() || inbox.hasAfter(sent));
    if (returned()) return;
    const signals = inbox.after(sent).slice(0, SIGNALS_PER_BATCH);
    sent += signals.length;
    await child.signal(deliverSignal, signals);
  }
}

async function requestStateWhenHistoryIsLong(child: Phase, returned: () => boolean): Promise<void> {
  await condition(() => returned() || historyIsLong());
  if (!returned()) await child.signal(handBackSignal);
}
