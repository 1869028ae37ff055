// What on a forge calls for work, and when that work may go ahead unasked.
import type { Budget } from '../../graph/model';
import { head, tail } from '../../text/excerpt';
import { isSpent } from '../cost';
import type { CiJob, Comment, LineComment, Review } from './forge-facts';
import { answeredBy } from './marks';
import { type Cause, type Follow, type Proposal, withProgress } from './pull';

export const MAX_ROUNDS = 3;
/** Of people without write access, so that they can't flood the gates. */
export const MAX_OUTSIDE_PROPOSALS = 20;
const MAX_COMMENT = 4000;
const HUNK = { lines: 8, length: 1000 };
const MAX_REVIEW = 40_000;
/** How long a failure waits for the commit's other jobs, so that one follow-up mends them all. */
export const GATHER_MS = 10 * 60_000;

export const jobItem = (commit: string, name: string): string => `job:${commit}:${name}`;
export const conflictItem = (tip: string): string => `conflict:${tip}`;
export const commentItem = ({ id }: Comment): string => `comment:${id}`;
const reviewItem = ({ id }: Review): string => `review:${id}`;

export const proposedItems = ({ proposals }: Follow): string[] =>
  proposals.flatMap(({ items, progress }) => (progress.kind === 'withdrawn' ? [] : items));

export const answeredItems = (comments: Comment[], user: string): string[] =>
  comments.flatMap((comment) => answeredBy(comment, user) ?? []);

/** What a review still asks for. */
export interface Ask {
  author: string;
  approves: boolean;
  body: string;
  comments: LineComment[];
  items: string[];
}

/** Leaves out execgraph's own replies, resolved threads, the `known` items, and reviews whose author has since approved. */
export function asksIn(reviews: Review[], user: string, known: ReadonlySet<string>): Ask[] {
  const approvedAt = new Map(reviews.flatMap((one, at) => (one.verdict === 'approved' ? [[one.author, at]] : [])));
  return reviews.flatMap((review, position) => {
    const { author, verdict } = review;
    if (position < (approvedAt.get(author) ?? 0)) return [];
    const comments = review.comments.filter(
      (one) => !one.resolved && one.body.trim() && !known.has(commentItem(one)) && !answeredBy(one, user),
    );
    const speaks = review.body.trim() !== '' && !known.has(reviewItem(review)) && !answeredBy(review, user);
    // A remark with no line and no verdict, such as "Thanks", asks for nothing.
    const hasBody = speaks && (verdict === 'changes_requested' || comments.length > 0);
    if (!hasBody && comments.length === 0) return [];
    const items = [...(hasBody ? [reviewItem(review)] : []), ...comments.map(commentItem)];
    return { author, approves: verdict === 'approved', body: hasBody ? review.body : '', comments, items };
  });
}

/** It ends at the comment's line, and in a new file it starts at the top. */
const endOf = (hunk: string): string => tail(hunk.trimEnd().split('\n').slice(-HUNK.lines).join('\n'), HUNK.length);

/** Comments that do not fit are left for the next proposal. */
export function reviewProposal(ask: Ask, canWrite: boolean): { cause: Cause; items: string[] } {
  let size = 0;
  const comments = ask.comments
    .map((one) => ({ ...one, body: head(one.body, MAX_COMMENT), hunk: one.hunk && endOf(one.hunk) }))
    .filter(({ body, hunk = '' }) => (size += body.length + hunk.length + 200) <= MAX_REVIEW);
  const leftOver = new Set(ask.comments.slice(comments.length).map(commentItem));
  const standing = !canWrite ? 'outsider' : ask.approves ? 'approving' : 'writer';
  return {
    cause: { kind: 'review', author: ask.author, standing, body: head(ask.body, 2 * MAX_COMMENT), comments },
    items: ask.items.filter((item) => !leftOver.has(item)),
  };
}

export const failedAmong = (jobs: CiJob[]): CiJob[] => jobs.filter(({ state }) => state === 'failed');

export const isGathering = (jobs: CiJob[], since: number, now: number): boolean =>
  jobs.some(({ state }) => state === 'pending') && now - since < GATHER_MS;

export function withProposal(follow: Follow, cause: Cause, items: string[], now: number): Follow {
  const proposal = { ...cause, number: follow.proposals.length + 1, openedAt: now, items };
  return { ...follow, changedAt: now, proposals: [...follow.proposals, { ...proposal, progress: { kind: 'open' } }] };
}

/** `standing` are the items that the forge still shows. What remains of a withdrawn proposal is proposed anew. */
export const withoutStale = (follow: Follow, standing: ReadonlySet<string>): Follow =>
  follow.proposals
    .filter(({ progress, items }) =>
      progress.kind === 'open'
        ? items.some((item) => !standing.has(item))
        : progress.kind === 'approved' && !items.some((item) => standing.has(item)),
    )
    .reduce((left, { number }) => withProgress(left, number, { kind: 'withdrawn' }), follow);

/** Why a person must decide, or nothing if it may go ahead. `left` is what remains of the budget. */
export function whyItWaits({ unattended, rounds }: Follow, proposal: Proposal, left: Budget): string | undefined {
  if (proposal.kind === 'review' && proposal.standing === 'outsider')
    return `${proposal.author} has no write access, so read these words before an agent does.`;
  if (!unattended) return '';
  if (proposal.kind === 'review' && proposal.standing === 'approving') return 'The comments came with an approval.';
  if (rounds >= MAX_ROUNDS) return `${MAX_ROUNDS} rounds have gone ahead unasked already.`;
  return isSpent(left) ? 'The budget is spent. If you approve, this run has the whole cap again.' : undefined;
}
