import fc from 'fast-check';
import picomatch from 'picomatch';
import { matchesAny, patternsOverlap } from '../../src/graph/patterns';
import { SEEDED } from './graphs';

test.each([
  ['src/a*.ts', 'src/*b.ts', true],
  ['src/api/**', 'src/api-docs/**', false],
  ['src/api', 'src/api-docs', false],
  ['src', 'src/deep/new.ts', true],
  ['src/api', '**/*.md', true],
  ['src/a.ts', 'src/**/*.test.ts', false],
  ['src/**/*.ts', 'src/**/*.css', false],
  ['src/*', 'src/api/**', false],
  ['src/*/index.ts', 'src/api/**', true],
  ['vendor/three.js', 'vendor/three.js/src/a.js', true],
  ['src/My.App', 'src/**/*.cs', true],
  ['src/{a,b}/**', 'src/{b,c}/x.ts', true],
  ['src/{a,b{c,d}}/**', 'src/b/x.ts', false],
  ['*.[jt]s', 'a.ts', true],
  ['[a-c].ts', '[!a-c].ts', false],
  ['app/[id]/page.tsx', 'app/[id]/page.tsx', true],
  ['app/[id]/page.tsx', 'app/[slug]/page.tsx', false],
  ['app/(shop)/**', 'app/shop/**', false],
  ['cafe\u0301/a.ts', 'caf\u00e9/**', true],
  ['**', '.env', true],
])('%s and %s overlap: %s', (a, b, expected) => {
  expect([patternsOverlap(a, b), patternsOverlap(b, a)]).toEqual([expected, expected]);
});

test.each([
  ['src', 'src/.hidden/a', true],
  ['src/', 'src/a', true],
  ['src', 'src2/a', false],
  ['*', '.env', true],
  ['*.ts', 'src/a.ts', false],
  ['**/a.ts', 'a.ts', true],
  ['three.js', 'three.js/a', true],
  ['app/[[...slug]]', 'app/[[...slug]]/page.tsx', true],
  ['app/(shop)/[id]/*.tsx', 'app/(shop)/[id]/page.tsx', true],
  ['a?', 'a😀', true],
  ['{{name}}/a', '{{name}}/a', true],
  ['a.ts', '*.ts', false],
])('%s matches %s: %s', (pattern, path, expected) => expect(matchesAny([pattern], path)).toBe(expected));

const joined = (...names) =>
  fc.array(fc.constantFrom(...names), { minLength: 1, maxLength: 3 }).map((parts) => parts.join('/'));
const glob = joined('a', 'b', '.a', '*', '**', 'a*', '*b', '?', '{a,b}', '[ab]', '[!a]');
const NAMES = ['a', 'b', 'ab', '.a', '.ab', '[ab]', '[!a]'];
const pathsOfDepth = (depth) =>
  depth === 1 ? NAMES : pathsOfDepth(depth - 1).flatMap((path) => NAMES.map((name) => `${path}/${name}`));
const PATHS = [1, 2, 3].flatMap(pathsOfDepth);

test('patterns that match a common path overlap', () => {
  fc.assert(
    fc.property(glob, glob, (a, b) => {
      expect(patternsOverlap(a, b)).toBe(patternsOverlap(b, a));
      if (PATHS.some((path) => matchesAny([a], path) && matchesAny([b], path)))
        expect(patternsOverlap(a, b)).toBe(true);
    }),
    SEEDED,
  );
});

test('names that overlap have a common match', () => {
  const name = fc.constantFrom('a*', '*b', '*a', '?', '??', '[ab]*', '*[!a]', '{a,b}?', 'a?', '?b');
  const names = ['a', 'b', 'aa', 'ab', 'ba', 'bb'];
  fc.assert(
    fc.property(name, name, (a, b) => {
      expect(patternsOverlap(a, b)).toBe(names.some((path) => matchesAny([a], path) && matchesAny([b], path)));
    }),
    SEEDED,
  );
});

test('globs match as they do in picomatch', () => {
  const common = joined('a', '.a', '*', '**', 'a*', '*b', '?', '{a,b}').map((folder) => `${folder}/*`);
  fc.assert(
    fc.property(common, (pattern) => {
      const expected = picomatch(pattern, { dot: true });
      expect(PATHS.filter((path) => matchesAny([pattern], path))).toEqual(PATHS.filter((path) => expected(path)));
    }),
    { ...SEEDED, numRuns: 100 },
  );
});

test('patterns that make a backtracking matcher run for ever are answered', () => {
  expect(matchesAny([`${'a*'.repeat(200)}b`], 'a'.repeat(400))).toBe(false);
  expect(patternsOverlap(`${'**/a/'.repeat(100)}b?`, `${'a/**/'.repeat(100)}c?`)).toBe(false);
  expect(patternsOverlap('{a,b}'.repeat(100), 'c')).toBe(true);
});
