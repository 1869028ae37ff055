import truncate from 'cli-truncate';
import MarkdownIt from 'markdown-it';
import { inline } from '../screen';

/** Raw HTML is off, so whatever the Markdown quotes stays text. */
export const markdown = new MarkdownIt({ html: false });

/** The width of the page's column, and of one character of a label, in pixels. */
export const PAGE_WIDTH = 900;
export const CHARACTER_WIDTH = 7.3;

const LONGEST_LABEL = 28;

export const htmlText = (text: string): string => markdown.utils.escapeHtml(inline(text));

export const shortId = (id: string): string => truncate(inline(id), LONGEST_LABEL);

type Attributes = Record<string, string | number>;

/** `children` are markup already. */
export function element(name: string, attributes: Attributes, ...children: string[]): string {
  const valueText = (value: string | number): string =>
    typeof value === 'number' ? String(+value.toFixed(1)) : htmlText(value);
  const pairs = Object.entries(attributes).map(([key, value]) => ` ${key}="${valueText(value)}"`);
  return `<${name}${pairs.join('')}>${children.join('')}</${name}>`;
}

export const tooltip = (text: string): string => element('title', {}, htmlText(text));

export function picture(name: string, width: number, height: number, ...children: string[]): string {
  const viewBox = `0 0 ${Math.ceil(width)} ${Math.ceil(height)}`;
  const svg = element('svg', { role: 'img', 'aria-label': name, width, height, viewBox }, ...children);
  return element('figure', {}, svg);
}
