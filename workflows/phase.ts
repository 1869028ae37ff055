// A phase: it schedules ready nodes, holds their gates and locks, and lands their work.
import { getExternalWorkflowHandle, isCancellation, patched } from '@temporalio/workflow';
import { deliveredIn, holdsIn, isProgress, mirrorOf } from '../src/policy/run/internal-signals';
import { currentPhase, nodesToStart } from '../src/policy/run/scheduler';
import type { NumberedSignal } from '../src/policy/run/signals';
import { awaitsPlan, hasLostCalls, nodeOf, type RunState } from '../src/policy/run/state';
import { requireParent } from './children';
import { driveNode } from './drive-node';
import { ignoreUndelivered } from './failures';
import { historyIsLong } from './history';
import { deliverSignal, handBackSignal, holdSignal, mirrorSignal, onInternalSignals, progressSignal } from './messages';
import { settleAll } from './scopes';
import { StateOwner } from './state-owner';

export interface PhaseInput {
  phase: number;
  state: RunState;
}

const MIRROR_INTERVAL_MS = 3000;

/** Returns the state when its nodes are finished, or once active work has ended for a replan or a long history. */
export async function phaseWorkflow(input: PhaseInput): Promise<RunState> {
  requireParent();
  const { phase, state } = input;
  const owner: StateOwner = new StateOwner(state, () => startable().length > 0);
  const running = new Map<string, Promise<void>>();
  let stateRequested = false;
  const windingDown = (): boolean => stateRequested || historyIsLong() || awaitsPlan(owner.state);
  const startable = (): string[] =>
    windingDown() ? [] : nodesToStart(owner.state, phase).filter((id) => !running.has(id));
  const deliver = inOrder(owner);
  onInternalSignals({
    [handBackSignal.name]: () => void (stateRequested = true),
    [progressSignal.name]: (progress) =>
      void (isProgress(progress) && owner.apply({ ...progress, kind: 'progressed' })),
    [holdSignal.name]: (holds) => owner.apply({ kind: 'held', holds: holdsIn(holds, Date.now()) }),
    [deliverSignal.name]: (signals) => deliver(deliveredIn(signals)),
  });
  owner.saveSnapshots();
  mirrorStateToRun(owner, state);

  const isOver = (): boolean => running.size === 0 && (windingDown() || currentPhase(owner.state) !== phase);
  try {
    while (!isOver()) {
      for (const node of startable()) {
        const countsLostCalls = hasLostCalls(nodeOf(owner.state, node)) && patched('count-lost-calls');
        owner.apply({ kind: 'started', node, countsLostCalls });
        running.set(
          node,
          driveNode(owner, node).finally(() => running.delete(node)),
        );
      }
      const [seen, busy] = [owner.state, running.size];
      await owner.waitUntil(() => owner.state !== seen || running.size !== busy || isOver());
    }
  } catch (error) {
    if (!isCancellation(error)) throw error;
    await settleAll([...running.values()]);
    owner.apply({ kind: 'ended', stage: 'cancelled', reason: 'It was cancelled.' });
  }
  owner.ownsState = false;
  return owner.state;
}

/** Signals are applied in the order that the run numbered them. Any that come too late are applied by the run. */
function inOrder(owner: StateOwner): (signals: NumberedSignal[]) => void {
  let outOfOrder: NumberedSignal[] = [];
  return (signals) => {
    outOfOrder = [...outOfOrder, ...signals].sort((a, b) => a.number - b.number);
    for (const signal of outOfOrder)
      if (signal.number === owner.state.consumed + 1) owner.apply({ kind: 'signal', ...signal });
    outOfOrder = outOfOrder.filter(({ number }) => number > owner.state.consumed);
  };
}

function mirrorStateToRun(owner: StateOwner, given: RunState): void {
  const run = getExternalWorkflowHandle(given.outline.workflowId);
  const send = (state: RunState): Promise<void> => run.signal(mirrorSignal, mirrorOf(state)).catch(ignoreUndelivered);
  owner.publishChanges(MIRROR_INTERVAL_MS + 5 * given.nodes.length, send, given);
}
