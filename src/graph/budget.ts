import { badInput } from '../errors';
import type { Budget } from './model';

const CAP = /^\$?(\d+(?:\.\d+)?|\.\d+)([km])?[ -]?(usd|tokens?)?$/;
/** `1,500-tokens` would be one dollar and 500 tokens. */
const THOUSANDS = /\d,\d{3}[ -]?tok/i;
const SCALE: Record<string, number> = { k: 1e3, m: 1e6 };

/** Dollars, tokens or both: `40`, `$40`, `20M-tokens`, `40,20M-tokens`, `usd=40,tokens=20M`. */
export function parseBudget(text: string): Budget {
  const budget: Budget = {};
  for (const part of text.toLowerCase().split(',')) {
    const [, amount, scale = '', unit] = CAP.exec(part.trim().replace(/^(usd|tokens?)[=:] ?(.*)/, '$2$1')) ?? [];
    const key = unit?.startsWith('token') ? 'tokens' : 'usd';
    const cap = Number(amount) * (SCALE[scale] ?? 1);
    // `20M` alone is far more likely to mean tokens than dollars, and too costly to guess at.
    if (!(cap > 0) || key in budget || (scale && !unit) || THOUSANDS.test(text)) {
      throw badInput(`"${text}" is not a budget. Give dollars (40), tokens (20M-tokens), or both (40,20M-tokens).`);
    }
    budget[key] = cap;
  }
  return budget;
}
