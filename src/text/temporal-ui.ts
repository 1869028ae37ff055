// Text for Temporal's UI. It shows a timeline's labels as they are, and a workflow's summary and details as Markdown.
// That Markdown also rewrites dashes, quotes, fractions and dollars, whatever is escaped. Only code is left alone.
import { backticksAround, printable } from './escape';
import { head, oneLine, tail } from './excerpt';

/** The columns of code that fit in a pane, which does not wrap it. */
export const PANE_WIDTH = 58;

/** Even at three bytes each, these fit in the 400 bytes that the server allows a summary. */
const LABEL_LENGTH = 120;
const PLAIN_WORDS = /^\p{L}(?:[\p{L}\p{N}]|(?:[_'.-]|[,.:;]? )(?=[\p{L}\p{N}]))*\.?$/u;

/** The summary of an activity or a timer. */
export const uiLabel = (text: string): string => head(printable(oneLine(text)), LABEL_LENGTH);

/** A label that renders literally in Markdown: as code, unless it is plain words, which then suit a timeline too. */
export function uiMarkdown(text: string): string {
  const label = uiLabel(text);
  if (PLAIN_WORDS.test(label)) return label;
  const ticks = backticksAround(label, 1);
  return ticks.length > 1 ? `${ticks} ${label} ${ticks}` : ticks + label + ticks;
}

/** Breaks long lines to fit a pane, at a space where there is one. */
export const wrapToPane = (text: string): string =>
  printable(text)
    .split('\n')
    .flatMap((line) => line.match(new RegExp(`.{1,${PANE_WIDTH}}(?: |$)|.{1,${PANE_WIDTH}}`, 'gsu')) ?? [''])
    .join('\n');

const FAILURE = /\b(?:fail|error|not ok|panic|assert)|Error\b|[✕✗✖]/i;
const FAILURE_LENGTH = 200;
const GAP = '[…]';

/** At least the bytes that a text takes in a payload. Workflows have no `Buffer`. */
const storedSize = (text: string): number => JSON.stringify(text).replace(/[^ -~]/g, '...').length;

/** A question tends to come last, and a failing line may be anywhere. */
function abridged(text: string, length: number): string {
  const [start, end] = [head(text, Math.ceil(length / 4)), tail(text, Math.ceil(length / 2))];
  const between = text.slice(text.lastIndexOf('\n', start.length - 1) + 1, 1 - end.length).split('\n');
  const failures = between.filter((line) => FAILURE.test(line)).map((line) => head(line, FAILURE_LENGTH));
  const middle = failures.length > 0 ? [head(failures.join('\n'), Math.ceil(length / 4)), GAP] : [];
  return [start, GAP, ...middle, end].join('\n');
}

/** Wraps a text, and abridges it if it would take more than `bytes`, which must be some hundreds at least. */
export function fitToPane(text: string, bytes: number): { text: string; isWhole: boolean } {
  let [shown, isWhole] = [wrapToPane(text), true];
  for (let length = Math.min(bytes, text.length); storedSize(shown) > bytes; isWhole = false)
    shown = wrapToPane(abridged(text, (length *= 0.9)));
  return { text: shown, isWhole };
}
