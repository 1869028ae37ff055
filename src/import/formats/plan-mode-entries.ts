// The numbered headings and items of a free plan, and the words that tell which of them are steps.
import type { Heading, Item, Markdown } from '../markdown';
import { textAfter } from '../prose';

export const ID = String.raw`\d{1,3}(?:\.\d+)*[a-z]?\b`;
/** A heading's word, if it has one, and its number. Only a word makes "A" a number. */
export const NUMBERED = new RegExp(
  String.raw`^[^\p{L}\p{N}]{0,6}(?:(\p{L}{2,12}) ?(${ID}|(?<= )[A-Z]\b)|(${ID})(?=[.):：、]|(?<=\.\d+) ))(?:\*\*)?\s*(?:--|[:.：)、–—-])?\s*`,
  'u',
);
export const STEP_WORD = /^(?:step|change|fix|commit|pr|story|slice)$/;
export const PHASE_WORD = /^(?:phase|stage|part|milestone|session|chunk)$/;
export const STEPS_HEADING =
  /^(?:(?:proposed|detailed|required|code|key|planned|recommended|step-by-step) )?(?:(?:implementation|execution|migration|work)(?: (?:steps|plan|order|details|tasks))?|steps|changes|plan|approach)(?: \(.*\)| needed| required)?$/i;
/** Numbered steps under these are for a reader to follow, or to choose from. */
export const NOT_THE_WORK =
  /\b(?:install\w*|usage|getting started|quick ?start|how to|tutorial|guide|contributing|reproduce|verif\w+|testing|rollback|options?|alternatives?|examples?)\b/i;

export interface Entry {
  block: Heading | Item;
  id: string;
  /** The word before its number, in lower case. */
  word: string;
  goal: string;
}

export const numberedHeadings = ({ headings }: Markdown): Entry[] =>
  headings.flatMap((block): Entry[] => {
    const [, word = '', worded, bare] = NUMBERED.exec(block.text) ?? [];
    const id = worded ?? bare;
    return id ? [{ block, id, word: word.toLowerCase(), goal: textAfter(NUMBERED, block.text) }] : [];
  });

export function outermost(entries: Entry[]): Entry[] {
  const blocks = new Set(entries.map(({ block }) => block));
  return entries.filter(({ block }) => !block.under.some((heading) => blocks.has(heading)));
}
