// The hidden marks by which execgraph knows its own words on a forge. They make each post safe to repeat, from any machine.
import type { Comment } from './forge-facts';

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
const HASH_LENGTH = 4;

const linesOf = (text: string): string[] => text.replaceAll('\r\n', '\n').split('\n');
const unticked = (line: string): string => line.replace(TICKED, '$1[ ]').trim();

export function markIn(body: string): SectionMark | undefined {
  const [, identity, tip, state] = BEGIN.exec(linesOf(body).join('\n')) ?? [];
  return identity && tip ? { identity, tip, finished: state === 'finished' } : undefined;
}

/**
 * The description with a new section in place of the old one. The end mark lists a hash of each line that execgraph
 * wrote, so any other line in the section is a person's. Those are moved below it, and ticked boxes stay ticked.
 */
export function withSection(body: string, section: string, mark: SectionMark, hash: Hash): string {
  const hashOf = (line: string): string => hash(unticked(line)).slice(0, HASH_LENGTH);
  const old = linesOf(body).join('\n');
  const begin = BEGIN.exec(old);
  const rest = begin ? old.slice(begin.index + begin[0].length) : '';
  const end = END.exec(rest);
  const written = new Set(end?.[1]?.split(' '));
  // Without an end mark, nothing tells a person's lines from ours, so they all stay.
  const inside = linesOf(end ? rest.slice(0, end.index) : '');
  const added = inside
    .map((line) => (line.trim() && written.has(hashOf(line)) ? '' : line))
    .join('\n')
    .replace(/\n{3,}/g, '\n\n');
  const ticked = new Set(inside.filter((line) => TICKED.test(line)).map(unticked));
  const lines = linesOf(section);
  const hashes = new Set(lines.filter((line) => line.trim()).map(hashOf));
  return [
    begin ? old.slice(0, begin.index) : old,
    `<!-- execgraph:begin ${mark.identity} ${mark.tip} ${mark.finished ? 'finished' : 'unfinished'} -->`,
    lines.map((line) => (ticked.has(line.trim()) ? line.replace('[ ]', '[x]') : line)).join('\n'),
    `<!-- execgraph:end ${[...hashes].join(' ')} -->`,
    added,
    end ? rest.slice(end.index + end[0].length) : rest,
  ]
    .map((part) => part.replace(/^\s*\n/, '').trimEnd())
    .filter(Boolean)
    .join('\n\n');
}

const REPLY = /\n<!-- execgraph:answers ([^\n]*) -->\s*$/;

/** `items` are those of a proposal. */
export const withReplyMark = (text: string, items: string[]): string =>
  `${text}\n\n<!-- execgraph:answers ${items.map(encodeURIComponent).join(' ').replaceAll('--', '-%2D')} -->`;

/** The items that a comment answers, if execgraph made it. Anyone can copy a mark, so its author must be `user`. */
export function answeredBy({ author, body }: Comment, user: string): string[] | undefined {
  const items = author === user ? REPLY.exec(body)?.[1] : undefined;
  try {
    return items?.split(' ').map(decodeURIComponent);
  } catch {
    // It was edited by hand, and is still ours.
    return [];
  }
}
