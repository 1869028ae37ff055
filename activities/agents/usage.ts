import type { Conversation, Usage } from '../../src/policy/endings';
import type { Reading } from './adapter';

const UNKNOWN: Usage = { usd: null, tokens: null };

/** What this call alone used, and the totals to subtract at the next. */
export function accountFor(
  { conversationId, usage: reported }: Reading,
  resumed?: Conversation,
): { usage: Usage; conversation?: Conversation } {
  const before = resumed?.total ?? UNKNOWN;
  const { usd, tokens } = reported ?? UNKNOWN;
  const usage =
    reported?.covers === 'conversation'
      ? { usd: since(before.usd, usd), tokens: since(before.tokens, tokens) }
      : { usd, tokens };
  const id = conversationId ?? resumed?.id;
  if (id === undefined) return { usage };
  return { usage, conversation: { id, total: { usd: usd ?? before.usd, tokens: tokens ?? before.tokens } } };
}

/** A total that fell was counted again from zero. */
const since = (before: number | null, now: number | null): number | null =>
  now === null || before === null || now < before ? now : now - before;
