// How stopped work resumes after a person's decision or a new plan.
import type { Action } from '../status';
import { settleDispute } from './disputes';
import { resetReviewAttempts } from './reviews';
import { startRound } from './rounds';
import {
  type Attempts,
  FIRST_ATTEMPT,
  goTo,
  implement,
  newWork,
  pendingStep,
  savedOf,
  type Step,
  withGuidance,
  type Work,
} from './work';

export function afterDecision(work: Work, action: Action, text: string | undefined): Work {
  if (work.next.kind !== 'gate') return work;
  const { gate, question, then } = work.next;
  if (action === 'retry') return retried(work, then, question, text);
  if (action === 'answer') {
    const answer = text ?? '';
    return goTo(
      withGuidance(work, { kind: 'answer', question, text: answer }),
      implement({ kind: 'answer', question, answer }),
    );
  }
  const disputes = then.kind === 'arbitrate' ? then.disputes : undefined;
  if (action === 'reject') {
    const judged = disputes ? settleDispute(work, disputes, 'upheld', 'person') : work;
    const upheld = (disputes ?? [])
      .slice(0, 1)
      .map(({ finding }) => ({ kind: 'finding', finding, disputable: false }) as const);
    const reason = text ?? '';
    return startRound(withGuidance(judged, { kind: 'rejection', text: reason }), [
      ...upheld,
      { kind: 'rejected', reason },
    ]);
  }
  if (disputes) return settleDispute(work, disputes, 'overruled', 'person');
  return goTo({ ...work, approved: { ...work.approved, [gate]: savedOf(work).commit } }, then);
}

/** The call that `attach` stopped goes on where it was. Without a cause, it would be given its task as a new one. */
const AFTER_ATTACH: Attempts = {
  ...FIRST_ATTEMPT,
  cause: 'A person stopped the call, and may have changed files since. Keep their changes.',
  interrupted: true,
};

/** A `retry` resets the counts, drops failed checks' results, and has the workspace reloaded for a person's edits. */
function retried(before: Work, then: Step, stoppedBy: string, note: string | undefined): Work {
  const work = resetReviewAttempts(note === undefined ? before : withGuidance(before, { kind: 'note', text: note }));
  const wasStoppedInCall = before.attempts.interrupted && before.next.kind === 'gate' && before.next.midStep;
  return {
    ...work,
    next: note === undefined ? then : implement({ kind: 'retried', stoppedBy, note }),
    stale: true,
    attempts: wasStoppedInCall ? AFTER_ATTACH : FIRST_ATTEMPT,
    rounds: 0,
    tried: [],
    raisedTier: undefined,
    checks: work.checks?.failures.length === 0 ? work.checks : undefined,
  };
}

/** A changed node loses its counts and verdicts, but not its work. */
export const afterChange = ({ saved, host, hostEpoch, history, heard, account }: Work): Work => ({
  ...newWork(),
  next: implement({ kind: 'replanned' }),
  saved,
  host,
  hostEpoch,
  history,
  heard,
  account: { ...account, answers: [] },
});

/** An unchanged node keeps its step, but is checked again: the new plan may have other checks or another scope. */
export function underNewPlan(before: Work): Work {
  const work = { ...before, checks: undefined, messageAccepted: undefined, stale: true } as const;
  const keepsGate = work.next.kind === 'gate' && work.next.gate !== 'planning';
  return keepsGate ? work : goTo(work, pendingStep(work));
}
