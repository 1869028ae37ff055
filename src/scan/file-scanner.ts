// Searches one file for conflict markers and credentials, a window at a time, so that its size does not matter.
import { credentialsIn, LONGEST_CREDENTIAL } from './credentials';

/** `values` tell one find from another. Those of a credential must never be shown or stored. */
export type Find = { line: number; values: string[] } & (
  { kind: 'conflict_markers' } | { kind: 'credential'; what: string }
);

/** `=======` is left out, since it also underlines a heading. A line that ends in `|` is a row of a table. */
const MARKER = /(?<=^|\n)(?:<{7,} |>{7,} |\|{7,} (?!.{0,500}\|\r?(?:\n|$)))[^\r\n]{0,200}/g;
const WINDOW = 256 * 1024;
/** Kept from the last window, for the rules that look at what comes before a match. */
const BEHIND = 16;

export const hasMarkers = (text: string): boolean => text.search(MARKER) >= 0;

export class FileScanner {
  private text = '';
  /** Where the part of `text` starts that is still to be searched, and on which line. */
  private from = 0;
  private line = 1;
  private isBinary = false;

  constructor(
    private readonly path: string,
    private readonly found: (find: Find) => void,
  ) {}

  write(text: string): void {
    this.text += text;
    if (this.text.length >= WINDOW) this.search(this.text.length - LONGEST_CREDENTIAL);
  }

  end(): void {
    this.search(this.text.length);
  }

  /** Reports what starts before `to`. What starts later may be cut short, and is left for the next window. */
  private search(to: number): void {
    const { text, from } = this;
    this.isBinary ||= text.includes('\0');
    const markers = [...(this.isBinary ? [] : text.matchAll(MARKER))].map(
      ({ 0: marker, index: start }) => ({ kind: 'conflict_markers', start, values: [marker] as string[] }) as const,
    );
    const credentials = credentialsIn(text, this.path).map(
      ({ what, start, parts }) =>
        ({ kind: 'credential', what, start, values: parts.map(({ value }) => value) }) as const,
    );
    let newline = text.indexOf('\n', from);
    const lineAt = (position: number): number => {
      for (; newline >= 0 && newline < position; newline = text.indexOf('\n', newline + 1)) this.line++;
      return this.line;
    };
    for (const { start, values, ...find } of [...markers, ...credentials].sort((a, b) => a.start - b.start)) {
      // A slice would keep the whole window in memory.
      if (start >= from && start < to) this.found({ ...find, values: structuredClone(values), line: lineAt(start) });
    }
    lineAt(to);
    this.from = Math.min(to, BEHIND);
    this.text = text.slice(to - this.from);
  }
}
