import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { markdownText, printableJson } from '../../src/text/escape';

test.each([
  ['Add @types/node.', 'Add `@types/node`.'],
  ['It fixes #12, and shop/api#3', 'It fixes `#12`, and shop/api`#3`'],
  ['`@a#1`|', '\\``@a#1`\\`\\|'],
  ['me@example.com, # 1', 'me@example.com, \\# 1'],
  ['$x$', '\\$x\\$'],
])('GitHub finds no mention, reference or formula in %j', (text, markdown) => {
  expect(markdownText(text)).toBe(markdown);
});

test('Markdown shows the text itself, whatever marks it holds', () => {
  const markdown = new MarkdownIt({ html: true });
  const texts = fc.string({ unit: fc.constantFrom(...'@#`\\*_[]()<>|~&;$!/.-a1é'), maxLength: 12 });
  fc.assert(
    fc.property(texts, (text) => {
      const shown = markdown.renderInline(markdownText(text)).replace(/<\/?code>/g, '');
      expect(shown).toBe(markdown.utils.escapeHtml(text));
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test('JSON keeps its value, and holds nothing that a terminal obeys', () => {
  const value = { '\u202ekey': ['\x1b[2J \u009b2J \x7f \\\u009d'] };
  expect(printableJson(value).replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
  expect(JSON.parse(printableJson(value))).toEqual(value);
});
