// The pieces of Markdown that the report is made of. Quoted text always follows words of ours, never starts a line.
import type { Citation } from '../../policy/reports';
import { backticksAround, markdownText, printable } from '../../text/escape';
import { head } from '../../text/excerpt';
import { inline } from '../screen';

export interface Section {
  title: string;
  /** Paragraphs, lists and tables. A section with none is left out. */
  blocks: Block[];
}

/** `lines` may be cut short where the whole is too long; `heading` stays with whatever is left. */
interface Block {
  heading?: string[];
  lines: string[];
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

export const paragraph = (text: string): Block => ({ lines: text ? [text] : [] });

export const list = (items: string[]): Block => ({ lines: items.map((item) => `- ${item}`) });

export function table(headings: string[], rows: string[][]): Block {
  const line = (cells: string[]): string => `| ${cells.join(' | ')} |`;
  return { heading: [line(headings), line(headings.map(() => '---'))], lines: rows.map(line) };
}

export const subject = (node: string | null): string => `**${node === null ? 'The run' : markdownText(node)}**`;

export function citationText({ file, line, command, output }: Citation = {}): string {
  const parts = [
    file && code(line === undefined ? file : `${file}:${line}`),
    command && code(command) + (output ? ` printed ${code(head(output, OUTPUT_LIMIT))}` : ''),
  ].filter(Boolean);
  return parts.length > 0 ? ` (${parts.join('; ')})` : '';
}

/** The report is read in other time zones than it was written in. */
const utcText = (time: string): string => `${time.slice(0, 10)} ${time.slice(11, 16)} UTC`;

export const signature = ({ by, at }: { by: string | null; at: string | null }): string =>
  at === null ? '' : ` (${by === null ? '' : `${markdownText(by)}, `}${utcText(at)})`;

/** `most` limits each block's lines. */
export function sectionsText(sections: Section[], most = Infinity): string {
  const blockText = ({ heading = [], lines }: Block): string =>
    [
      ...heading,
      ...lines.slice(0, most),
      ...(lines.length > most ? ['', `… and ${lines.length - most} more.`] : []),
    ].join('\n');
  return sections
    .flatMap(({ title, blocks }) => {
      const filled = blocks.filter(({ lines }) => lines.length > 0);
      return filled.length > 0 ? [title, ...filled.map(blockText)] : [];
    })
    .join('\n\n');
}
