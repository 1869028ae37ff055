// The lines of a plan that a drafted node cites.
import { oneLine, head } from '../../text/excerpt';

/** Line numbers start at 1, and both ends count. */
export interface LineRange {
  from: number;
  to: number;
}

export interface Uncovered extends LineRange {
  /** The start of the first line. */
  text: string;
  /** The start of each line that is not blank. */
  lines: { line: number; text: string }[];
}

const MAX_LINE = 200;

export const excerptOf = (line: string): string => head(oneLine(line), MAX_LINE);

const RANGE = String.raw`L?(\d+)(?:\s*(?:[-–—]|\.\.)\s*L?(\d+))?`;
const RANGES = new RegExp(String.raw`(?:^|[:#]|lines?)\s*(${RANGE}(?:\s*,\s*${RANGE})*)$`, 'i');

/** Reads `12-20, 31`, with or without a path before it. Undefined unless it names lines of the plan that have text. */
export function citedRanges(source: string, lines: readonly string[]): LineRange[] | undefined {
  const cited = RANGES.exec(source.trim().slice(-500))?.[1] ?? '';
  const ranges = [...cited.matchAll(new RegExp(RANGE, 'gi'))]
    .map(([, from, to = from]) => ({ from: Number(from), to: Number(to) }))
    .sort((a, b) => a.from - b.from);
  const isInPlan = ({ from, to }: LineRange): boolean => from >= 1 && from <= to && to <= lines.length;
  return ranges.every(isInPlan) && citedText(ranges, lines).trim() ? ranges : undefined;
}

export const citedText = (ranges: readonly LineRange[], lines: readonly string[]): string =>
  ranges.map(({ from, to }) => lines.slice(from - 1, to).join('\n')).join('\n\n');

export const rangeText = ({ from, to }: LineRange): string => (from === to ? String(from) : `${from}-${to}`);

/** The runs of lines that no range covers. Blank lines neither start nor end one. */
export function uncoveredLines(ranges: readonly LineRange[], lines: readonly string[]): Uncovered[] {
  const isCovered = new Uint8Array(lines.length);
  for (const { from, to } of ranges) isCovered.fill(1, from - 1, to);
  const runs: Uncovered[] = [];
  let open: Uncovered | undefined;
  for (const [index, line] of lines.entries()) {
    if (isCovered[index]) open = undefined;
    if (isCovered[index] || !line.trim()) continue;
    const text = excerptOf(line);
    if (!open) runs.push((open = { from: index + 1, to: index + 1, text, lines: [] }));
    open.to = index + 1;
    open.lines.push({ line: index + 1, text });
  }
  return runs;
}
