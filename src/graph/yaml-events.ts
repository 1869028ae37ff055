// Parses YAML into events and explains syntax errors. Uses js-yaml: the `yaml` package parses several times slower.
import { type Event, parseEvents, YAMLException } from 'js-yaml';

export const MAX_BYTES = 10 * 1024 * 1024;
const MAX_DEPTH = 50;
const MAX_EVENTS = 2_000_000;

export const QUOTE_IT = 'If it is meant as text, put it in quotes.';

interface Fault {
  offset: number;
  message: string;
}

/** Common mistakes that the parser reports on a later line, or obscurely. */
const MISTAKES: [RegExp, string][] = [
  [/^```/m, 'This is a Markdown code fence. Remove it, and its partner.'],
  [/^ *\t+[^\s#]/m, 'A tab indents this line. YAML needs spaces.'],
  [/^ *\u00a0|^ *[\w-]+:\u00a0/m, 'This line has a non-breaking space. YAML needs plain ones.'],
  [/^ *\/\//m, 'A comment starts with #, not //.'],
];

/** Hints, by what the failing line looks like. */
const FIXES: [RegExp, string][] = [
  [/^ *[\w-]+:\S/, 'A space must follow the colon.'],
  [/: \[[^"']*[\w/.][[{]/, 'In a list in brackets, an item that holds brackets or braces needs quotes.'],
  [/: .*: |[:-] [@`%*&]|[:-] \[[^\]]*\] +[^\s#]/, 'Text that holds ": ", or starts with a symbol, needs quotes.'],
];

function explain(reason: string, line: string): string {
  if (reason.includes('maxDepth')) return `This nests deeper than ${MAX_DEPTH} levels.`;
  if (reason.includes('deficient'))
    return 'Indent this line further, or close the quote or bracket that is open above it.';
  if (reason.includes('escape')) return `This is not valid YAML: ${reason}. Backslashes need single quotes.`;
  const fix =
    FIXES.find(([pattern]) => pattern.test(line))?.[1] ??
    'Check the indentation, quotes and brackets here and above. A title or a note needs a # before it.';
  return `This is not valid YAML: ${reason}. ${fix}`;
}

function faultsOf({ reason, mark }: YAMLException, text: string): Fault[] {
  const offset = mark?.position ?? 0;
  const lineStart = text.slice(0, offset).lastIndexOf('\n') + 1;
  const line = text.slice(lineStart).split('\n', 1)[0]!;
  const mistakes = MISTAKES.flatMap(([pattern, message]) => {
    const found = text.slice(0, lineStart + line.length).search(pattern);
    return found < 0 ? [] : [{ offset: found, message }];
  });
  if (mistakes.some((mistake) => mistake.offset === lineStart)) return mistakes;
  return [...mistakes, { offset, message: explain(reason, line.slice(0, 1000)) }];
}

/**
 * Strict YAML forbids a closing bracket right under its key, which people and formatters write. Joining it to the line
 * above keeps every offset, so values are still read from the text as it is.
 */
function parse(text: string): Event[] {
  try {
    return parseEvents(text, { maxDepth: MAX_DEPTH });
  } catch (error) {
    if (!(error instanceof YAMLException) || !error.reason.includes('deficient indentation')) throw error;
    return parseEvents(text.replace(/\n(?= *[\]}])(?<! #[^\n]*\n)/g, ' '), { maxDepth: MAX_DEPTH });
  }
}

export function eventsOf(text: string): { events: Event[]; faults: Fault[] } {
  const refuse = (message: string): ReturnType<typeof eventsOf> => ({ events: [], faults: [{ offset: 0, message }] });
  if (text.length > MAX_BYTES) return refuse('The file is larger than the limit of 10 MB.');
  try {
    const events = parse(text);
    if (events.length > MAX_EVENTS) return refuse('The file has more than 2 million keys and values.');
    return { events, faults: [] };
  } catch (error) {
    if (error instanceof YAMLException) return { events: [], faults: faultsOf(error, text) };
    throw error;
  }
}
