// A Markdown file as a flat list of blocks that know their lines.
import MarkdownIt, { type Token } from 'markdown-it';
import { firstIndex } from '../graph/collections';
import type { AddNote } from './notes';
import { plainText } from './prose';

/** The lines from `line` to `end`, both included, counted from 1. */
export interface LineRange {
  line: number;
  end: number;
}

interface BlockBase extends LineRange {
  /** The first paragraph of an item without its checkbox, or the content of any other block. */
  text: string;
  /** The headings above it, outermost first. */
  under: Heading[];
  /** The list item that holds it. */
  parent?: Item;
}

/** A heading spans its whole section. */
export interface Heading extends BlockBase {
  kind: 'heading';
  level: number;
}

export interface Item extends BlockBase {
  kind: 'item';
  /** The content of its checkbox, in lower case. */
  box?: string;
  /** Its number, in a numbered list. */
  number?: string;
  /** The last line of its first paragraph. */
  textEnd: number;
}

export interface Row {
  line: number;
  cells: string[];
}

export interface Table extends BlockBase {
  kind: 'table';
  /** The first is the header. */
  rows: Row[];
}

export interface Fence extends BlockBase {
  kind: 'fence';
  /** In lower case, and `text` if it names none. */
  language: string;
}

export type MdBlock = Heading | Item | Table | Fence | (BlockBase & { kind: 'paragraph' | 'html' });

export interface Markdown {
  /** As written, but without checkboxes and front matter. */
  lines: string[];
  blocks: MdBlock[];
  headings: Heading[];
  items: Item[];
  title?: Heading;
}

// In a plan, deep indentation is a sloppy list far more often than it is code.
const parser = new MarkdownIt({ html: true }).disable(['code', 'reference', 'inline']);

export const FRONT_MATTER = /^\s*--- *\n(?=\n*[\w-]+:)[^]*?\n--- *(?=\n|$)/;
const BOX = /^\[ ?([^\]\w]?|x|✔️) ?\](?!\()\s*/iu;

export function parseMarkdown(file: string): Markdown {
  const text = file.replace(FRONT_MATTER, (matter) => matter.replace(/.+/g, ''));
  const lines = text.split('\n');
  const blocks: MdBlock[] = [];
  const open: Item[] = [];
  let under: Heading[] = [];
  const tokens = parser.parse(withNestedFences(withListsAtMargin(lines)).join('\n'), {});
  for (const [index, token] of tokens.entries()) {
    if (token.type === 'list_item_close') open.pop();
    const last = blocks.at(-1);
    const content = tokens[index + 1]?.type === 'inline' ? tokens[index + 1]!.content : token.content;
    if (last?.kind === 'table' && /^t[hd]_open$/.test(token.type)) last.rows.at(-1)?.cells.push(content);
    if (!token.map) continue;
    const common = { line: token.map[0] + 1, end: token.map[1], text: content, under, parent: open.at(-1) };
    switch (isRuledParagraph(token, content) ? 'paragraph_open' : token.type) {
      case 'heading_open': {
        const level = Number(token.tag.slice(1));
        for (const heading of under) if (heading.level >= level) heading.end = common.line - 1;
        const above = under.filter((heading) => heading.level < level);
        const heading: Heading = { ...common, kind: 'heading', level, under: above, end: lines.length };
        under = [...above, heading];
        blocks.push(heading);
        break;
      }
      case 'list_item_open':
        open.push({ ...common, kind: 'item', textEnd: common.line, number: token.info || undefined });
        blocks.push(open.at(-1)!);
        break;
      case 'paragraph_open': {
        const opensItem = last?.kind === 'item' && tokens[index - 1]?.type === 'list_item_open';
        const rest = opensItem ? fillItem(last, common, lines) : common;
        if (rest.text) blocks.push({ ...rest, kind: 'paragraph' });
        break;
      }
      case 'table_open':
        blocks.push({ ...common, kind: 'table', rows: [] });
        break;
      case 'tr_open':
        if (last?.kind === 'table') last.rows.push({ line: common.line, cells: [] });
        break;
      case 'fence':
        blocks.push({ ...common, kind: 'fence', language: /\w+/.exec(token.info)?.[0].toLowerCase() ?? 'text' });
        break;
      case 'html_block':
        blocks.push({ ...common, kind: 'html' });
    }
  }
  const headings = blocks.filter((block) => block.kind === 'heading');
  const items = blocks.filter((block) => block.kind === 'item');
  const title = headings.find((heading) => heading.level === 1 && !/^\W*(phase|task) \d/i.test(heading.text));
  return { lines, blocks, headings, items, title };
}

/** Unindents a list that directly follows a heading: indented four spaces, it would not parse as a list. */
function withListsAtMargin(lines: string[]): string[] {
  let indent: string | undefined;
  return lines.map((line) => {
    if (!line.trim()) return line;
    indent ??= /^[ \t]*(?=[-*+] )/.exec(line)?.[0] ?? '';
    if (indent && line.startsWith(indent)) return line.slice(indent.length);
    indent = line.startsWith('#') ? undefined : '';
    return line;
  });
}

/**
 * Lengthens each `markdown` fence, since it may contain fences of its own. Otherwise the first inner one to close
 * would end it, and its real end would open a fence that swallows the tasks below.
 */
function withNestedFences(lines: string[]): string[] {
  const repaired = [...lines];
  let open: { index: number; marks: string; isMarkdown: boolean; depth: number } | undefined;
  for (const [index, line] of lines.entries()) {
    const [, marks, info = ''] = /^(`{3,}) ?([^`]*)$/.exec(line.trim()) ?? [];
    if (!marks || marks.length < (open?.marks.length ?? 0)) continue;
    if (!open) open = { index, marks, isMarkdown: /^(markdown|md)$/.test(info), depth: 0 };
    else if (info) open.depth += Number(open.isMarkdown);
    else if (open.depth > 0) open.depth--;
    else {
      if (open.isMarkdown) for (const end of [open.index, index]) repaired[end] = lines[end]!.replace('`', '``');
      open = undefined;
    }
  }
  return repaired;
}

/** A sentence with `---` right below it is a heading to Markdown, but not to its writer. */
const isRuledParagraph = (token: Token, content: string): boolean =>
  token.type === 'heading_open' && token.markup === '-' && /^[*[]|\n|\.$/.test(content);

/** Sets an item's text and checkbox from its first paragraph. Returns the rest, from a line like `**File**: x` on. */
function fillItem(item: Item, paragraph: BlockBase, lines: string[]): BlockBase {
  const box = BOX.exec(paragraph.text);
  const text = paragraph.text.slice(box?.[0].length);
  const label = text.search(/\n[ \t]*[*_]{0,2}[A-Z][\w ]{0,30}[*_]{0,2}:/);
  item.text = label < 0 ? text : text.slice(0, label);
  item.textEnd = label < 0 ? paragraph.end : paragraph.line + item.text.split('\n').length - 1;
  if (box) {
    item.box = box[1]!.trim().toLowerCase();
    lines[paragraph.line - 1] = lines[paragraph.line - 1]!.replace(box[0], '');
  }
  return { ...paragraph, line: item.textEnd + 1, text: text.slice(item.text.length + 1) };
}

export const hasBox = (block: MdBlock): block is Item & { box: string } => 'box' in block;
export const isTicked = (item: Item): boolean => /[x✓✔✅]/u.test(item.box ?? '');

export const titleText = ({ title }: Markdown): string => plainText(title?.text ?? '');

/** The list items that contain a block, innermost first. */
export const parentItems = (block: MdBlock): Item[] =>
  block.parent ? [block.parent, ...parentItems(block.parent)] : [];

/** The blocks that start after `block` does and within `range`. */
export function blocksIn({ blocks }: Markdown, block: MdBlock, range: LineRange = block): MdBlock[] {
  const indexAfter = (line: number): number => firstIndex(blocks, (one) => one.line > line);
  return blocks.slice(indexAfter(block.line), indexAfter(range.end));
}

/** The text of a range without its `holes`, its common indentation or a rule at its end. */
export function textOf({ lines }: Markdown, range: LineRange, holes: LineRange[] = []): string {
  const slots: (string | undefined)[] = lines.slice(range.line - 1, range.end);
  for (const hole of holes) {
    slots.fill(undefined, Math.max(0, hole.line - range.line), Math.max(0, hole.end + 1 - range.line));
  }
  const kept = slots.filter((line) => line !== undefined).map((line) => line.trimEnd());
  while (kept.length > 0 && /^(-{3,}|\*{3,})?$/.test(kept.at(-1)!)) kept.pop();
  const indent = kept.reduce((least, line) => (line ? Math.min(least, line.search(/\S/)) : least), Infinity);
  return kept
    .map((line) => line.slice(indent))
    .join('\n')
    .replace(/^\n+/, '');
}

/** What an item says below its first paragraph. */
export const detailsOf = (markdown: Markdown, item: Item, holes?: LineRange[]): string =>
  textOf(markdown, { line: item.textEnd + 1, end: item.end }, holes);

/** A test of whether a line is in any of these ranges. */
export function coveredBy({ lines }: Markdown, ranges: LineRange[]): (line: number) => boolean {
  const covered = new Uint8Array(lines.length + 1);
  for (const range of ranges) covered.fill(1, range.line, range.end + 1);
  return (line) => covered[line] === 1;
}

/** The text outside these ranges, without HTML comments or headings whose sections are now empty. */
export function textOutside(markdown: Markdown, ranges: LineRange[]): string {
  const { blocks, headings, lines } = markdown;
  const holes = [...ranges, ...blocks.filter((block) => block.kind === 'html' && block.text.startsWith('<!--'))];
  const isGone = coveredBy(markdown, holes);
  const kept = blocks.filter((block) => block.kind !== 'heading' && !isGone(block.line));
  const filled = new Set(kept.flatMap((block) => block.under));
  const emptied = headings.filter((heading) => !filled.has(heading));
  const text = textOf(markdown, { line: 1, end: lines.length }, [...holes, ...emptied]);
  return text.replace(/\n\n-{3,}$/gm, '').replace(/\n{3,}/g, '\n\n');
}

/** What follows the checkbox in an unparsed line. */
export const afterBox = (line: string): string => /^[-*+]? ?\[.?\] ?(.*)/.exec(line)?.[1] ?? '';

/** Reports lines that look like tasks but were not read as such, as after an unclosed code fence. */
export function noteUnread(
  { lines }: Markdown,
  idOf: (line: string) => string | undefined,
  ids: string[],
  note: AddNote,
): void {
  const known = new Set(ids);
  for (const [index, line] of lines.entries()) {
    const id = idOf(line.trim());
    if (id === undefined || known.has(id)) continue;
    note(index + 1, `${id} looks like a task but was not read as one: it is in a code fence or HTML, or malformed.`);
  }
}
