// The hidden mark by which execgraph knows its own replies on a forge. It makes each safe to repeat, from any machine.
import type { Comment } from './forge-facts';

const REPLY = /\n<!-- execgraph:answers ([^\n]*) -->\s*$/;

/** `items` are those of a proposal. */
export const withReplyMark = (text: string, items: string[]): string =>
  `${text}\n\n<!-- execgraph:answers ${items.map(encodeURIComponent).join(' ').replaceAll('--', '-%2D')} -->`;

/** The items that a comment answers, if execgraph made it. Anyone can copy a mark, so its author must be `user`. */
export function answeredBy({ author, body }: Comment, user: string): string[] | undefined {
  const items = author === user ? REPLY.exec(body)?.[1] : undefined;
  try {
    return items?.split(' ').map(decodeURIComponent);
  } catch {
    // It was edited by hand, and is still ours.
    return [];
  }
}
