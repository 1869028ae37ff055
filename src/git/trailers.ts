// The trailer that ties a commit to its nodes.
import { printable } from '../text/escape';
import { addTrailers } from '../text/trailers';
import { gitIn, records, type RunRefs } from './git';

const TRAILER = 'Execgraph-Node: ';

/** An id that would not survive as a trailer's value is written as a JSON string. */
const encode = (id: string): string => (/^$|^["\s]|\s$|[\p{Cc}\p{Cs}]/u.test(id) ? JSON.stringify(id) : id);
const decode = (value: string): string => (value.startsWith('"') ? (JSON.parse(value) as string) : value);

export function withTrailers(message: string, nodes: string[]): string {
  // Quote lines that would pass for our trailer, and those after which git looks for no trailers.
  const body = printable(message)
    .trim()
    .replace(/^(?=execgraph-node\s*:|---(\s|$)|. -+ >8 -+$)/gim, '> ');
  const trailers = nodes.map((id) => TRAILER + encode(id));
  return `${addTrailers(body || 'No description', trailers)}\n`;
}

export const withoutNodeTrailers = (message: string): string =>
  message
    .split('\n')
    .filter((line) => !line.startsWith(TRAILER))
    .join('\n');

/** The commits after `from` up to `to`, oldest first, with the nodes that each landed. */
export async function landedBetween(
  refs: RunRefs,
  from: string,
  to: string,
): Promise<{ commit: string; nodes: string[] }[]> {
  const format = ['--no-commit-header', '--format=%x00%H%n%B'];
  const output = await gitIn(refs, ['rev-list', '--reverse', '--first-parent', ...format, `${from}..${to}`, '--']);
  return records(output).map((entry) => {
    const [commit = '', ...lines] = entry.split('\n');
    const trailers = lines.filter((line) => line.startsWith(TRAILER));
    return { commit, nodes: trailers.map((line) => decode(line.slice(TRAILER.length))) };
  });
}
