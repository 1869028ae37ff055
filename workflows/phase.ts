// A phase: it schedules ready nodes, holds their gates and locks, and lands their work.
import { getExternalWorkflowHandle, isCancellation, setHandler } from '@temporalio/workflow';
import { currentPhase, nodesToStart } from '../src/policy/run/scheduler';
import type { NumberedSignal } from '../src/policy/run/signals';
import type { RunState } from '../src/policy/run/state';
import { carry } from './carry';
import { ignore } from './failures';
import { requireParent } from './family';
import { historyIsLong } from './history';
import { Holder } from './holder';
import { deliverSignal, handBackSignal, mirrorSignal, progressSignal } from './messages';
import { all } from './scopes';

export interface PhaseInput {
  phase: number;
  state: RunState;
}

const MIRROR_INTERVAL_MS = 3000;

/** Returns the state when its nodes are finished, or once active work has ended for a replan or a long history. */
export async function phaseWorkflow(input: PhaseInput): Promise<RunState> {
  requireParent();
  const { phase, state } = input;
  const holder: Holder = new Holder(state, () => startable().length > 0);
  const running = new Map<string, Promise<void>>();
  let askedBack = false;
  const windingDown = (): boolean => askedBack || historyIsLong() || holder.state.replan !== undefined;
  const startable = (): string[] =>
    windingDown() ? [] : nodesToStart(holder.state, phase).filter((id) => !running.has(id));
  setHandler(handBackSignal, () => void (askedBack = true));
  setHandler(progressSignal, (progress) => holder.apply({ ...progress, kind: 'progressed' }));
  takeSignals(holder);
  holder.keepSnapshots();
  keepMirror(holder, state);

  const isOver = (): boolean => running.size === 0 && (windingDown() || currentPhase(holder.state) !== phase);
  try {
    while (!isOver()) {
      for (const node of startable()) {
        holder.apply({ kind: 'started', node });
        running.set(
          node,
          carry(holder, node).finally(() => running.delete(node)),
        );
      }
      const [seen, busy] = [holder.state, running.size];
      await holder.until(() => holder.state !== seen || running.size !== busy || isOver());
    }
  } catch (error) {
    if (!isCancellation(error)) throw error;
    await all([...running.values()]);
    holder.apply({ kind: 'ended', stage: 'cancelled', reason: 'It was cancelled.' });
  }
  holder.holding = false;
  return holder.state;
}

/** Signals are applied in the order that the run numbered them. Any that come too late are applied by the run. */
function takeSignals(holder: Holder): void {
  let early: NumberedSignal[] = [];
  setHandler(deliverSignal, (signals) => {
    early = [...early, ...signals].sort((a, b) => a.number - b.number);
    for (const signal of early)
      if (signal.number === holder.state.consumed + 1) holder.apply({ kind: 'signal', ...signal });
    early = early.filter(({ number }) => number > holder.state.consumed);
  });
}

function keepMirror(holder: Holder, given: RunState): void {
  const run = getExternalWorkflowHandle(given.outline.workflowId);
  const tell = ({ outline, ...copy }: RunState): Promise<void> => run.signal(mirrorSignal, copy).catch(ignore);
  holder.keepPosted(MIRROR_INTERVAL_MS + 5 * given.nodes.length, tell, given);
}
