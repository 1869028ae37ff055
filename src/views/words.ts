// How figures are put into words, the same in every view.
import type { Cost, Status } from '../policy/status';

export const shortCommit = (commit: string): string => commit.slice(0, 7);

const twoDigits = (count: number): string => String(count).padStart(2, '0');

export function elapsedText(ms: number): string {
  const seconds = Math.max(Math.round(ms / 1000), 0);
  const minutes = Math.floor(seconds / 60);
  if (minutes === 0) return `${seconds}s`;
  if (minutes < 60) return `${minutes}m${twoDigits(seconds % 60)}s`;
  return `${Math.floor(minutes / 60)}h${twoDigits(minutes % 60)}m`;
}

/** In local time. */
export function clockText(time: number): string {
  const date = new Date(time);
  return [date.getHours(), date.getMinutes(), date.getSeconds()].map(twoDigits).join(':');
}

/** In local time, to the minute. */
export function dateText(time: number): string {
  const date = new Date(time);
  const day = [date.getFullYear(), date.getMonth() + 1, date.getDate()].map(twoDigits).join('-');
  return `${day} ${clockText(time).slice(0, 5)}`;
}

/** When the run ended, or now. A span that was never closed is taken to end then. */
export const endOf = ({ ended_at }: Pick<Status, 'ended_at'>, now: number): number =>
  ended_at ? Date.parse(ended_at) : now;

export const runTime = (status: Pick<Status, 'started_at' | 'ended_at'>, now: number): number =>
  endOf(status, now) - Date.parse(status.started_at);

export { activeTime } from '../policy/forecast';

export const dollarsText = (usd: number): string =>
  usd > 0 && usd < 0.01 ? `$${usd.toFixed(4)}` : `$${usd.toFixed(2)}`;

export function tokensText(tokens: number): string {
  if (tokens < 1000) return `${tokens} tokens`;
  return tokens < 999_500 ? `${Math.round(tokens / 1000)}k tokens` : `${(tokens / 1e6).toFixed(1)}M tokens`;
}

/** For a table's cell: the best figure that is known. Empty before the first call. */
export function costCell({ usd, tokens, calls, partial }: Cost): string {
  if (calls === 0) return '';
  const figure = usd !== null ? dollarsText(usd) : tokens !== null ? tokensText(tokens) : undefined;
  return figure === undefined ? 'unknown' : `${partial ? '≥' : ''}${figure}`;
}

/** For a sentence: both figures. Empty before the first call. */
export function costText({ usd, tokens, calls, partial }: Cost): string {
  if (calls === 0) return '';
  const bound = partial ? 'at least ' : '';
  const dollars = usd === null ? 'cost unknown' : bound + dollarsText(usd);
  return tokens === null ? dollars : `${dollars}, ${usd === null ? bound : ''}${tokensText(tokens)}`;
}

export { type NodeCounts, progressOf } from '../policy/status';
