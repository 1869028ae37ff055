/** The start of a text, within `limit` characters. */
export const head = (text: string, limit: number): string =>
  text.length <= limit ? text : `${text.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, '')}…`;

/** The end of a text, within `limit` characters. */
export const tail = (text: string, limit: number): string =>
  text.length <= limit ? text : `…${text.slice(1 - limit).replace(/^[\udc00-\udfff]/, '')}`;

export const oneLine = (text: string): string => text.replace(/\s+/g, ' ').trim();

/** For comparing two texts whatever their letter case, spacing and punctuation. */
export const wordsOf = (text: string): string =>
  text
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu)
    ?.join(' ') ?? text;

export const paragraphs = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join('\n\n');

export const plural = (count: number, noun: string, nouns = `${noun}s`): string =>
  `${count} ${count === 1 ? noun : nouns}`;

/** "a, b, c and 4 more". */
export function shortList(items: readonly string[], limit = 10, total = items.length): string {
  const shown = items.slice(0, limit);
  return shown.join(', ') + (total > shown.length ? ` and ${total - shown.length} more` : '');
}

/** For telling whether two texts say the same. Unlike in `wordsOf`, signs stay: `n < 0` is not `n == 0`. */
export const plainWording = (text: string): string =>
  text.toLowerCase().replace(/\s+/g, ' ').trim().replace(/ ?\.$/, '');
