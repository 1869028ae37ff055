// What a followed pull request needs next, how long to wait for news, and what a person's decision does.
import type { Budget } from '../../graph/model';
import { head } from '../../text/excerpt';
import { readSignal } from '../run/signals';
import { isoTime, type Receipt, RECEIPT_TEXT } from '../status';
import { whyItWaits } from './proposals';
import { type Follow, gateIdOf, type Proposal, type PullNext, withProgress } from './pull';

const POLL_MS = { least: 5000, most: 2 * 60_000 };
const MAX_RECEIPTS = 200;

/** The longer nothing has happened, the longer the pause. */
export function pauseOf({ changedAt, problem }: Follow, now: number): number {
  const quiet = now - (problem?.since ?? changedAt);
  const pause = Math.min(POLL_MS.most, Math.max(POLL_MS.least, quiet / 4));
  return Math.ceil(Math.max(pause, (problem?.until ?? 0) - now));
}

const ORDER: Proposal['kind'][] = ['conflict', 'ci', 'review'];

/** For a request that is up to date, with no run open. `landed` are the runs whose work it holds. */
export function nextOf(follow: Follow, landed: ReadonlySet<string>, left: Budget, now: number): PullNext {
  const unanswered = follow.proposals.find(({ progress }) => progress.kind === 'started' && landed.has(progress.run));
  if (unanswered) return { kind: 'reply', proposal: unanswered.number };
  const [due] = follow.proposals
    .filter(
      (one) =>
        one.progress.kind === 'approved' ||
        (one.progress.kind === 'open' && whyItWaits(follow, one, left) === undefined),
    )
    .sort((a, b) => ORDER.indexOf(a.kind) - ORDER.indexOf(b.kind));
  return due ? { kind: 'start', proposal: due.number } : { kind: 'wait', ms: pauseOf(follow, now) };
}

/** Applies a `decide` signal as anyone may have sent it, and leaves a receipt. */
export function afterSignal(follow: Follow, payload: unknown, now: number): Follow {
  const signal = readSignal('decide', payload);
  if (signal.id !== undefined && follow.decisions.some(({ id }) => id === signal.id)) return follow;
  const receipt: Receipt = { id: signal.id ?? null, by: signal.by ?? null, at: isoTime(now), action: 'decide' };
  const noted = (after: Follow, more: Partial<Receipt>): Follow => ({
    ...after,
    changedAt: now,
    decisions: [...after.decisions, { ...receipt, ...more }].slice(-MAX_RECEIPTS),
  });
  if (signal.name !== 'decide') return noted(follow, { ignored: 'It needs a "gate", and an "action".' });
  const { gate, action, text, by = 'a person' } = signal;
  const facts = { action, gate, kind: 'proposal', text: text && head(text, RECEIPT_TEXT) } as const;
  const proposal = follow.proposals.find((one) => one.progress.kind === 'open' && gateIdOf(one) === gate);
  if (!proposal) return noted(follow, { ...facts, ignored: `The gate ${gate} is not open.` });
  if (action !== 'approve' && action !== 'reject')
    return noted(follow, { ...facts, ignored: `A proposal gate takes approve, reject, not ${action}.` });
  const progress = action === 'approve' ? ({ kind: 'approved', by, text } as const) : ({ kind: 'rejected' } as const);
  return noted(withProgress(follow, proposal.number, progress), facts);
}
