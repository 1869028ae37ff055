// Reviews and comments on Gitea. It has no threads as such: the comments on one line of one file are shown together.
import { escape, unescape } from 'node:querystring';
import { z } from 'zod';
import type { Comment, LineComment, Review } from '../policy/pull/forge-facts';
import { markdownText } from '../text/escape';
import { oldestFirst } from './choose';
import type { Forge } from './forge';
import type { Rest } from './rest';

const User = z.object({ login: z.string() });
const Said = z.object({ id: z.number(), user: User.nullish(), body: z.string() });
const Submitted = Said.extend({ state: z.string(), dismissed: z.boolean(), comments_count: z.number() });
/** One position is the line in the new file, or else the other is the line in the old one. */
const OnLine = Said.extend({
  path: z.string(),
  position: z.number(),
  original_position: z.number(),
  diff_hunk: z.string().nullish(),
  resolver: User.nullish(),
});

const VERDICTS: Record<string, Review['verdict']> = {
  REQUEST_CHANGES: 'changes_requested',
  COMMENT: 'commented',
  APPROVED: 'approved',
};
/** How a reply starts that stands on the request as a whole, since it could not be put on its line. */
const APART = /^<!-- execgraph reply to ((?:new|old):\d+:\S+) -->\r?\n.*\r?\n\r?\n/;

const commentOf = ({ id, user, body }: z.infer<typeof Said>): Comment => ({
  id: String(id),
  author: user?.login ?? 'Ghost',
  body,
});

/** A thread is named by its place: the side of the diff, the line, and the path as in a query. */
function placeOf(thread: string): Pick<LineComment, 'thread' | 'path' | 'line' | 'isRemoved'> {
  const [side, line, path = ''] = thread.split(':');
  return {
    thread,
    path: unescape(path),
    ...(Number(line) && { line: Number(line), ...(side === 'old' && { isRemoved: true }) }),
  };
}

function lineCommentOf(comment: z.infer<typeof OnLine>): LineComment {
  const { path, position, original_position, diff_hunk: hunk, resolver } = comment;
  const thread = `${position ? 'new' : 'old'}:${position || original_position}:${escape(path)}`;
  return { ...commentOf(comment), ...placeOf(thread), ...(hunk && { hunk }), resolved: Boolean(resolver) };
}

/** Gitea also dismisses a review when its author asks for changes again, though its comments still stand. */
function isWithdrawn({ id, user, dismissed }: z.infer<typeof Submitted>, all: z.infer<typeof Submitted>[]): boolean {
  const later = all.filter((one) => one.id > id && one.user?.login === user?.login);
  return dismissed && !later.some((one) => one.state === 'REQUEST_CHANGES' && !one.dismissed);
}

export function giteaReviews(
  rest: Rest,
  repo: string,
  takesJson: () => Promise<boolean>,
): Pick<Forge, 'reviews' | 'reply' | 'comments' | 'comment'> {
  const listReviews = (number: number): Promise<z.infer<typeof Submitted>[]> =>
    rest.list(`${repo}/pulls/${number}/reviews`, Submitted);
  // This list and the comments of a review come whole.
  const allComments = async (number: number): Promise<Comment[]> =>
    (await rest.get(`${repo}/issues/${number}/comments`, Said.array())).map(commentOf);
  const comment = async (number: number, body: string): Promise<void> =>
    void (await rest.write('POST', `${repo}/issues/${number}/comments`, { body }, Said));

  async function repliesApart(number: number): Promise<Review[]> {
    return (await allComments(number)).flatMap(({ id, author, body }) => {
      const [start, thread] = APART.exec(body) ?? [];
      if (!start || !thread) return [];
      const comments = [{ id, author, body: body.slice(start.length), ...placeOf(thread), resolved: false }];
      return [{ id: `comment-${id}`, author, body: '', verdict: 'commented', comments }];
    });
  }

  return {
    async reviews(number) {
      const reviews: Review[] = [];
      const listed = await listReviews(number);
      for (const review of listed) {
        const verdict = VERDICTS[review.state];
        if (!verdict || isWithdrawn(review, listed)) continue;
        const path = `${repo}/pulls/${number}/reviews/${review.id}/comments`;
        const comments =
          review.comments_count > 0 ? oldestFirst(await rest.get(path, OnLine.array())).map(lineCommentOf) : [];
        // Only the first comment of a conversation is marked as resolved.
        const isResolved = ({ thread }: LineComment): boolean =>
          comments.find((one) => one.thread === thread)!.resolved;
        reviews.push({
          ...commentOf(review),
          verdict,
          comments: comments.map((one) => ({ ...one, resolved: isResolved(one) })),
        });
      }
      const hasThreads = listed.some((review) => review.comments_count > 0);
      for (const reply of hasThreads ? await repliesApart(number) : []) {
        // All comments are numbered in one series, so a reply goes before the first review with later ones.
        const isLater = ({ comments: [first] }: Review): boolean => Number(first?.id) > Number(reply.comments[0]?.id);
        const at = reviews.findIndex(isLater);
        reviews.splice(at < 0 ? reviews.length : at, 0, reply);
      }
      return reviews;
    },

    async reply(number, { thread, path = '', line }, body) {
      // A new review would publish one that the user has begun and not yet submitted.
      if ((await takesJson()) && !(await listReviews(number)).some(({ state }) => state === 'PENDING')) {
        const comments = [{ path, body, [thread.startsWith('new') ? 'new_position' : 'old_position']: line }];
        await rest.write('POST', `${repo}/pulls/${number}/reviews`, { event: 'COMMENT', comments }, Said);
      } else {
        const place = `On ${markdownText(path)}${line ? `, line ${line}` : ''}:`;
        await comment(number, `<!-- execgraph reply to ${thread} -->\n${place}\n\n${body}`);
      }
    },
    comments: async (number) => (await allComments(number)).filter(({ body }) => !APART.test(body)),
    comment,
  };
}
