import type { Budget } from '../graph/model';
import type { Usage } from './endings';
import type { Cost } from './status';

/** Sums over calls, with how many of them gave each figure, so that unknown never reads as zero. */
export interface Spend {
  calls: number;
  usd: number;
  usdCalls: number;
  tokens: number;
  tokenCalls: number;
}

export const NO_SPEND: Spend = { calls: 0, usd: 0, usdCalls: 0, tokens: 0, tokenCalls: 0 };

export const addSpend = (a: Spend, b: Spend, sign: 1 | -1 = 1): Spend => ({
  calls: a.calls + sign * b.calls,
  usd: a.usd + sign * b.usd,
  usdCalls: a.usdCalls + sign * b.usdCalls,
  tokens: a.tokens + sign * b.tokens,
  tokenCalls: a.tokenCalls + sign * b.tokenCalls,
});

const spendOfCall = ({ usd, tokens }: Usage): Spend => ({
  calls: 1,
  usd: usd ?? 0,
  usdCalls: usd === null ? 0 : 1,
  tokens: tokens ?? 0,
  tokenCalls: tokens === null ? 0 : 1,
});

export const spendOf = (calls: readonly Usage[]): Spend =>
  calls.reduce<Spend>((sum, call) => addSpend(sum, spendOfCall(call)), NO_SPEND);

// Sums of cents drift in floating point, and a cap must be met exactly.
export const dollars = (usd: number): number => Math.round(usd * 1e6) / 1e6;

export const costOf = ({ calls, usd, usdCalls, tokens, tokenCalls }: Spend): Cost => ({
  usd: usdCalls > 0 ? dollars(usd) : null,
  tokens: tokenCalls > 0 ? tokens : null,
  calls,
  partial: [usdCalls, tokenCalls].some((known) => known > 0 && known < calls),
});

export const remainder = ({ usd, tokens }: Budget, spend: Spend): Budget => ({
  ...(usd !== undefined && { usd: dollars(usd - spend.usd) }),
  ...(tokens !== undefined && { tokens: tokens - spend.tokens }),
});

/** What is spent, in the units that the budget has. */
export const spentIn = ({ usd, tokens }: Budget, spend: Spend): Budget => ({
  ...(usd !== undefined && { usd: spend.usd }),
  ...(tokens !== undefined && { tokens: spend.tokens }),
});

export const isSpent = ({ usd = Infinity, tokens = Infinity }: Budget): boolean => usd <= 0 || tokens <= 0;

export const budgetText = ({ usd, tokens }: Budget): string =>
  [usd !== undefined && `$${usd.toFixed(2)}`, tokens !== undefined && `${tokens} tokens`].filter(Boolean).join(' or ');
