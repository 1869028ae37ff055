// execgraph's section of a pull request's description, between two hidden marks, and what people write around and in it.
import { diffArrays } from 'diff';

export interface SectionMark {
  /** Tells this line of work from another whose first run has the same id. */
  identity: string;
  tip: string;
  finished: boolean;
}

export type Hash = (text: string) => string;

const BEGIN = /^<!-- execgraph:begin (\w+) (\w+) (finished|unfinished) -->[ \t]*$/m;
const END = /^<!-- execgraph:end ?([\w ]*)-->[ \t]*$/m;
const TICKED = /^(\s*- )\[x\]/i;
const HASH_LENGTH = 6;

const linesOf = (text: string): string[] => text.replaceAll('\r\n', '\n').split('\n');
const unticked = (line: string): string => line.replace(TICKED, '$1[ ]').trim();

export function markIn(body: string): SectionMark | undefined {
  const [, identity, tip, state] = BEGIN.exec(linesOf(body).join('\n')) ?? [];
  return identity && tip ? { identity, tip, finished: state === 'finished' } : undefined;
}

/** The lines that are left once the `written` ones are matched in their order. */
function linesAdded(lines: string[], written: string[], hashOf: Hash): string {
  const filled = lines.flatMap((line, position) => (line.trim() ? position : []));
  const hashes = filled.map((position) => hashOf(lines[position]!));
  const isAdded = diffArrays(written, hashes).flatMap(({ removed, added, value }) =>
    removed ? [] : value.map(() => added),
  );
  const ours = new Set(filled.filter((_, index) => !isAdded[index]));
  return lines
    .map((line, position) => (ours.has(position) ? '' : line))
    .join('\n')
    .replace(/\n{3,}/g, '\n\n');
}

/**
 * The description with a new section in place of the old one. The end mark lists a hash of each line that execgraph
 * wrote, so any other line in the section is a person's. Those are moved below it, and ticked boxes stay ticked.
 */
export function withSection(body: string, section: string, mark: SectionMark, hash: Hash): string {
  const hashOf: Hash = (line) => hash(unticked(line)).slice(0, HASH_LENGTH);
  const old = linesOf(body).join('\n');
  const begin = BEGIN.exec(old);
  const rest = begin ? old.slice(begin.index + begin[0].length) : '';
  const end = END.exec(rest);
  // Without an end mark, nothing tells a person's lines from ours, so they all stay.
  const inside = linesOf(end ? rest.slice(0, end.index) : '');
  const ticked = new Set(inside.filter((line) => TICKED.test(line)).map(unticked));
  const lines = linesOf(section);
  const hashes = lines.filter((line) => line.trim()).map(hashOf);
  return [
    begin ? old.slice(0, begin.index) : old,
    `<!-- execgraph:begin ${mark.identity} ${mark.tip} ${mark.finished ? 'finished' : 'unfinished'} -->`,
    lines.map((line) => (ticked.has(line.trim()) ? line.replace('[ ]', '[x]') : line)).join('\n'),
    `<!-- execgraph:end ${hashes.join(' ')} -->`,
    linesAdded(inside, end?.[1]?.match(/\w+/g) ?? [], hashOf),
    end ? rest.slice(end.index + end[0].length) : rest,
  ]
    .map((part) => part.replace(/^\s*\n/, '').trimEnd())
    .filter(Boolean)
    .join('\n\n');
}
