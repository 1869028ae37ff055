import { closest, distance } from 'fastest-levenshtein';
import { head, plural } from '../text/excerpt';

export interface Problem {
  file: string;
  line: number;
  column: number;
  message: string;
}

/** Keys and list positions that lead to a value in a file. */
export type KeyPath = readonly PropertyKey[];

export type Reporter = (path: KeyPath, message: string) => void;

const MAX_SHOWN = 500;

export const describeProblem = ({ file, line, column, message }: Problem): string =>
  `${file}:${line}:${column}: ${message}`;

export function describeProblems(problems: readonly Problem[]): string {
  const lines = problems.slice(0, MAX_SHOWN).map(describeProblem);
  if (problems.length > MAX_SHOWN) lines.push(`… and ${plural(problems.length - MAX_SHOWN, 'more problem')}.`);
  return lines.join('\n');
}

export const quote = (text: string): string => JSON.stringify(head(text, 110));

export const nearest = (word: string, known: readonly string[]): string => closest(head(word, 110), known);

/** Suggests the nearest known word, or lists them all if none is near. */
export function suggest(word: string, known: readonly string[]): string {
  const typed = head(word, 110).toLowerCase();
  const best = known.find((name) => typed.length > 3 && name.startsWith(typed)) ?? nearest(typed, known);
  const near = best.startsWith(typed) || distance(typed, best) <= Math.max(2, best.length / 2);
  return near ? `Did you mean ${quote(best)}?` : `Known here: ${known.join(', ')}.`;
}
