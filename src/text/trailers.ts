// The trailers at the end of a commit message, such as `Signed-off-by: …`. Git reads them from the last paragraph only.
import { paragraphs } from './excerpt';

export interface SplitMessage {
  text: string;
  trailers: string[];
}

const isTrailer = (entry: string): boolean => /^[a-z\d][a-z\d-]*:[ \t]+\S/i.test(entry);
const namesPerson = (entry: string): boolean => /^[a-z-]+-by:/i.test(entry);

/** The subject is never a trailer, although `fix: a typo` has the form of one. */
export function splitTrailers(message: string): SplitMessage {
  const parts = message.trim().split(/\n(?:[ \t]*\n)+/);
  const found: string[][] = [];
  while (parts.length > 1) {
    // An indented line continues the one before it.
    const entries = parts.at(-1)!.split(/\n(?![ \t])/);
    const others = entries.filter((entry) => !isTrailer(entry));
    // Among prose, `Note: …` is more prose. Beside a sign-off, git takes it for a trailer.
    if (others.length > 0 && !entries.some(namesPerson)) break;
    found.push(entries.filter(isTrailer));
    parts.pop();
    if (others.length === 0) continue;
    parts.push(others.join('\n'));
    break;
  }
  return { text: parts.join('\n\n'), trailers: found.reverse().flat() };
}

/** All trailers form one block, in which each stands once. */
export const joinTrailers = ({ text, trailers }: SplitMessage): string =>
  paragraphs(text, [...new Set(trailers.map((trailer) => trailer.trimEnd()))].join('\n'));

export function addTrailers(message: string, added: readonly string[]): string {
  const { text, trailers } = splitTrailers(message);
  return joinTrailers({ text, trailers: [...trailers, ...added] });
}
