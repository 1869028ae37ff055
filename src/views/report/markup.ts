// The report's Markdown helpers. Quoted text never starts a line, where it could be read as a heading or a list.
import type { Citation } from '../../policy/reports';
import { backticksAround, markdownText, printable } from '../../text/escape';
import { head } from '../../text/excerpt';
import { inline } from '../screen';

export interface Section {
  title: string;
  /** A section whose blocks are all empty is left out. */
  blocks: SectionBlock[];
}

/** A paragraph, list or table. `lines` may be cut short if the report is too long; `heading` is kept. */
interface SectionBlock {
  heading?: string[];
  lines: string[];
  /** A table's cells, for the page, which draws tables itself. */
  cells?: { headings: string[]; rows: string[][] };
}

const OUTPUT_LIMIT = 200;

/** Not for a table's cell, where `|` would end it. */
export function code(text: string): string {
  const fence = backticksAround(text, 1);
  const padding = fence.length > 1 || inline(text) === '' ? ' ' : '';
  return fence + padding + inline(text) + padding + fence;
}

/** A block of code inside a list's item. */
export function nestedCode(text: string): string {
  const fence = backticksAround(text, 3);
  return [fence, ...printable(text).trimEnd().split('\n'), fence].map((line) => `  ${line}`).join('\n');
}

export const paragraph = (text: string): SectionBlock => ({ lines: text ? [text] : [] });

export const listBlock = (items: string[]): SectionBlock => ({ lines: items.map((item) => `- ${item}`) });

export function table(headings: string[], rows: string[][]): SectionBlock {
  const line = (cells: string[]): string => `| ${cells.join(' | ')} |`;
  return {
    heading: [line(headings), line(headings.map(() => '---'))],
    lines: rows.map(line),
    cells: { headings, rows },
  };
}

export const subject = (node: string | null): string => `**${node === null ? 'The run' : markdownText(node)}**`;

export function citationMarkdown({ file, line, command, output }: Citation = {}): string {
  const parts = [
    file && code(line === undefined ? file : `${file}:${line}`),
    command && code(command) + (output ? ` printed ${code(head(output, OUTPUT_LIMIT))}` : ''),
  ].filter(Boolean);
  return parts.length > 0 ? ` (${parts.join('; ')})` : '';
}

/** The report is read in other time zones than it was written in. */
export const utcText = (time: string): string => `${time.slice(0, 10)} ${time.slice(11, 16)} UTC`;

export const signature = ({ by, at }: { by: string | null; at: string | null }): string =>
  at === null ? '' : ` (${by === null ? '' : `${markdownText(by)}, `}${utcText(at)})`;

export function sectionsText(sections: Section[], maxLines = Infinity): string {
  const blockText = ({ heading = [], lines }: SectionBlock): string =>
    [
      ...heading,
      ...lines.slice(0, maxLines),
      ...(lines.length > maxLines ? ['', `… and ${lines.length - maxLines} more.`] : []),
    ].join('\n');
  return sections
    .flatMap(({ title, blocks }) => {
      const filled = blocks.filter(({ lines }) => lines.length > 0);
      return filled.length > 0 ? [title, ...filled.map(blockText)] : [];
    })
    .join('\n\n');
}
