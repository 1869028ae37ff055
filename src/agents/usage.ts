import type { Conversation, Usage } from '../policy/endings';
import type { Reading } from './adapter';

/** What this call alone used, and the totals to subtract at the next. */
export function usageOfCall(
  { conversationId, spent, total }: Reading,
  resumed?: Conversation,
): { usage: Usage; conversation?: Conversation } {
  const usage = eachUnit((unit) => spent?.[unit] ?? since(resumed?.total[unit] ?? 0, total?.[unit] ?? null));
  const id = conversationId ?? resumed?.id;
  if (id === undefined) return { usage };
  return { usage, conversation: { id, total: eachUnit((unit) => total?.[unit] ?? resumed?.total[unit] ?? null) } };
}

const eachUnit = (of: (unit: keyof Usage) => number | null): Usage => ({ usd: of('usd'), tokens: of('tokens') });

/** If the total fell, the agent restarted its count from zero. */
const since = (before: number, now: number | null): number | null =>
  now === null || now < before ? now : now - before;
