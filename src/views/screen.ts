// Laying text out for a terminal. Views make quoted text printable before they colour it.
import truncate from 'cli-truncate';
import picocolors from 'picocolors';
import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';
import { printable } from '../text/escape';
import { oneLine } from '../text/excerpt';

export interface Screen {
  width: number;
  height: number;
  colors: ReturnType<typeof picocolors.createColors>;
}

/** A pipe or a file: no colour, and nothing cut or wrapped. */
export const PLAIN: Screen = { width: Infinity, height: Infinity, colors: picocolors.createColors(false) };

/** Untrusted text, made safe to print within one line. */
export const inline = (text: string): string => oneLine(printable(text));

/** Untrusted text as printable lines, with tabs expanded so that their width is known. */
export const linesOf = (text: string): string[] => printable(text).replaceAll('\t', '    ').trimEnd().split('\n');

export const fit = (line: string, width: number): string => (line.length <= width / 2 ? line : truncate(line, width));

export function wrap(line: string, width: number, indent = '', { hard = true } = {}): string[] {
  const room = Math.max(width - indent.length, 1);
  if (width === Infinity || stringWidth(line) <= room) return [(indent + line).trimEnd()];
  return wrapAnsi(line, room, { hard })
    .split('\n')
    .map((part) => indent + part);
}

/** Rows as aligned lines. A column that is empty below its heading is left out. */
export function columns(headings: string[], rows: string[][], { colors }: Screen): string[] {
  // Measuring is the slow part of a long table, and most cells repeat.
  const measured = new Map<string, number>();
  const widthOf = (cell = ''): number => measured.get(cell) ?? measured.set(cell, stringWidth(cell)).get(cell)!;
  const used = headings
    .map((heading, index) => ({
      heading,
      index,
      width: rows.reduce((most, row) => Math.max(most, widthOf(row[index])), 0),
    }))
    .filter(({ width }) => width > 0)
    .map((column) => ({ ...column, width: Math.max(column.width, column.heading.length) }));
  const line = (row: string[]): string =>
    used
      .map(({ index, width }) => (row[index] ?? '') + ' '.repeat(width - widthOf(row[index])))
      .join('  ')
      .trimEnd();
  return [colors.dim(line(headings)), ...rows.map(line)];
}

/** Puts a blank line between the groups that are not empty. */
export const spaced = (...groups: string[][]): string[] =>
  groups.filter((group) => group.length > 0).flatMap((group, index) => (index === 0 ? group : ['', ...group]));
