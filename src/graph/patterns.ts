// Paths, folders and globs. No glob library can say whether two patterns share a path, so this does that and
// plain matching with one algorithm.

const STAR = Symbol('any run of items');
type Sequence<Item> = (Item | typeof STAR)[];

/** Code points, as inclusive ranges. */
type CharSet = [number, number][];
/** A file or folder name: literal text, or each interpretation of a name with wildcards. */
type Name = string | Sequence<CharSet>[];
type Path = Sequence<Name>;

const LAST_CHAR = 0x10ffff;
const ANY_CHAR: CharSet = [[0, LAST_CHAR]];
const ANYTHING_BELOW: Path = [[[STAR]], STAR];

export const MAX_ALTERNATIVES = 64;

/** `a{b,c}` as `ab` and `ac`; undefined if there are too many. */
export function alternativesOf(pattern: string): string[] | undefined {
  const found = new Set([pattern]);
  for (const text of found) {
    const braces = /\{([^{},]*,[^{}]*)\}/.exec(text);
    if (!braces) continue;
    found.delete(text);
    const [before, after] = [text.slice(0, braces.index), text.slice(braces.index + braces[0].length)];
    for (const choice of braces[1]!.split(',')) found.add(before + choice + after);
    if (found.size > MAX_ALTERNATIVES) return undefined;
  }
  return [...found];
}

const codeOf = (char: string): number => char.codePointAt(0)!;
const only = (char: string): CharSet => [[codeOf(char), codeOf(char)]];

function classOf(body: string): CharSet {
  const negated = /^[!^]./u.test(body);
  const ranges: CharSet = [...body.slice(negated ? 1 : 0).matchAll(/(.)(?:-(.))?/gsu)]
    .map(([, from, to]): [number, number] => [codeOf(from!), codeOf(to ?? from!)])
    .filter(([from, to]) => from <= to);
  if (!negated) return ranges;
  const gaps: CharSet = [];
  let next = 0;
  for (const [from, to] of ranges.sort((a, b) => a[0] - b[0])) {
    if (from > next) gaps.push([next, from - 1]);
    next = Math.max(next, to + 1);
  }
  return [...gaps, [next, LAST_CHAR]];
}

function tokenOf(text: string): CharSet | typeof STAR {
  if (text === '*') return STAR;
  if (text === '?') return ANY_CHAR;
  return text.length > 2 ? classOf(text.slice(1, -1)) : only(text);
}

/** Brackets are read both ways: as themselves (`[id]`), and as a set of characters (`*.[jt]s`). */
function nameOf(text: string): Name {
  if (!/[*?[]/.test(text)) return text;
  const asWritten = [...text].map(tokenOf);
  return text.includes('[') ? [asWritten, text.match(/\[[^\]]+\]|./gsu)!.map(tokenOf)] : [asWritten];
}

/** Whether some list of items matches both sequences. Dynamic programming, in O(a × b). */
function intersects<Item>(a: Sequence<Item>, b: Sequence<Item>, fit: (x: Item, y: Item) => boolean): boolean {
  const width = b.length + 1;
  const reached = new Array<boolean>((a.length + 1) * width).fill(false);
  reached[0] = true;
  for (let i = 0; i <= a.length; i++) {
    for (let j = 0; j <= b.length; j++) {
      if (!reached[i * width + j]) continue;
      const x = a[i];
      const y = b[j];
      if (x === STAR || y === STAR) {
        // A star ends here, or swallows the other side's item.
        if (x !== undefined) reached[(i + 1) * width + j] = true;
        if (y !== undefined) reached[i * width + j + 1] = true;
      } else if (x !== undefined && y !== undefined && fit(x, y)) {
        reached[(i + 1) * width + j + 1] = true;
      }
    }
  }
  return reached.at(-1)!;
}

const charsOverlap = (a: CharSet, b: CharSet): boolean => a.some((x) => b.some((y) => x[0] <= y[1] && y[0] <= x[1]));
const readingsOf = (name: Name): Sequence<CharSet>[] => (typeof name === 'string' ? [[...name].map(only)] : name);

function namesOverlap(a: Name, b: Name): boolean {
  if (typeof a === 'string' && typeof b === 'string') return a === b;
  return readingsOf(a).some((x) => readingsOf(b).some((y) => intersects(x, y, charsOverlap)));
}

const pathsOverlap = (a: Path[], b: Path[]): boolean => a.some((x) => b.some((y) => intersects(x, y, namesOverlap)));

// If `src/a.ts` could also be a folder, it would conflict with every glob like `**/*.md`.
const FILE_NAME =
  /[^/]\.([cm]?[jt]sx?|json|ya?ml|toml|lock|mod|sum|mdx?|txt|html|s?css|vue|svelte|py|rb|go|rs|java|kt|swift|c|h|cpp|cs|php|sh|sql|xml|csv|svg|png|prisma|proto)$/;

interface Compiled {
  /** What every match starts and ends with: enough to tell most patterns apart. */
  prefix: string;
  suffix: string;
  paths: Path[];
  /** Paths below a name that looks like a file. They count for matching, but not for overlap. */
  belowFiles: Path[];
}

const segmentsOf = (path: string): string[] => path.split('/').filter((name) => name !== '' && name !== '.');

function compile(pattern: string): Compiled {
  const prefix = segmentsOf(pattern.split(/[*?[{]/, 1)[0]!).join('/');
  const compiled: Compiled = { prefix, suffix: '', paths: [], belowFiles: [] };
  for (const text of alternativesOf(pattern) ?? ['**']) {
    const path: Path = segmentsOf(text).map((name) => (name === '**' ? STAR : nameOf(name)));
    if (path.at(-1) === STAR) {
      compiled.paths.push([...path.slice(0, -1), ...ANYTHING_BELOW]);
    } else if (text.endsWith('/')) {
      compiled.paths.push([...path, ...ANYTHING_BELOW]);
    } else {
      compiled.paths.push(path);
      if (!/[*?]/.test(text))
        compiled[FILE_NAME.test(text) ? 'belowFiles' : 'paths'].push([...path, ...ANYTHING_BELOW]);
    }
  }
  const suffix = pattern.split(/[*?\]}/]/).at(-1)!;
  if (compiled.paths.length === 1 && suffix !== '.') compiled.suffix = suffix;
  return compiled;
}

const cache = new Map<string, Compiled>();

function compiled(pattern: string): Compiled {
  if (!cache.has(pattern)) cache.set(pattern, compile(pattern.normalize()));
  return cache.get(pattern)!;
}

/** The text that every match starts with. Patterns overlap only if one's prefix starts with the other's. */
export const prefixOf = (pattern: string): string => compiled(pattern).prefix;

/** Whether two patterns can match a common path, files that don't exist yet included. */
export function patternsOverlap(a: string, b: string): boolean {
  const x = compiled(a);
  const y = compiled(b);
  if (!x.prefix.startsWith(y.prefix) && !y.prefix.startsWith(x.prefix)) return false;
  if (a.startsWith(`${b}/`) || b.startsWith(`${a}/`)) return true;
  return (x.suffix.endsWith(y.suffix) || y.suffix.endsWith(x.suffix)) && pathsOverlap(x.paths, y.paths);
}

/** Whether a file's path, from the repository's root, matches a pattern or lies in a folder that one names. */
export function matchesAny(patterns: readonly string[], path: string): boolean {
  const text = path.normalize();
  const names = [text.split('/')];
  return patterns
    .map(compiled)
    .some(({ prefix, paths, belowFiles }) => text.startsWith(prefix) && pathsOverlap([...paths, ...belowFiles], names));
}
