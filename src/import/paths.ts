// The paths that a task names. They are hints: an imported graph only reports a write elsewhere.
import { groupBy, unique } from '../graph/collections';
import { alternativesOf } from '../graph/patterns';
import { pattern } from '../graph/values';
import type { AddNote } from './notes';
import type { ParsedPlan } from './plan';
import { lineAt } from './prose';

const EXTENSION =
  /[^./]\.(?:[cm]?[jt]sx?|py|pyi|ipynb|go|rs|rb|java|kts?|scala|swift|dart|cs|csproj|sln|fs|c|cc|cpp|h|hpp|php|exs?|lua|zig|sh|ps1|sql|prisma|proto|graphql|vue|svelte|astro|html|s?css|less|a?xaml|razor|jsonc?|ya?ml|toml|ini|cfg|conf|xml|gradle|tf|mdx?|rst|txt|csv|svg|png|lock|mod|sum|example)$/i;
const WELL_KNOWN = /^(?:Makefile|Dockerfile|Gemfile|LICENSE|\.\w+(?:ignore|rc)|\.editorconfig|\.gitattributes)$/;
/** Named alone, these mean the file at the root, even if the plan also names one in a folder. */
const ROOT_FILE = /^(?:package\.json|tsconfig\.json|Cargo\.toml|pyproject\.toml|go\.mod|README\.md)$/;
const USUALLY_AT_ROOT = /^\.|^[A-Z_]+\.\w+$|\.(?:json|toml|ya?ml|txt)$|\.config\.|^(?:setup|manage|conftest)\.py$/;
const SOURCE_FOLDER = /^(?:src|lib|apps?|packages|crates|cmd|pkg|internal|tests?|__tests__|docs|scripts|\.github)\//;
const NOT_A_FILE =
  /^(?:(?:node|next|nuxt|vue|react|express|nest|three|chart|d3|alpine|knex|moment|day|passport|anime|ember|backbone|p5|pixi|babylon|ethers|web3|discord|highlight|video|pdf|fuse|solid|tone)\.js|(?:[\w-]+\.)+(?:com|org|io|net|dev)\/.*)$/i;
/** Tasks cite these, and do not write them. */
const PLAN_DOCUMENT = /^(?:plan|spec|tasks|research|data-model|quickstart|design|requirements)\.md$/;

const WORD =
  /(?:[\p{L}\p{M}\p{N}_./\\@*~$:<>[\]+-]|\{(?:[^{}\n]|\{[^{}\n]{1,200}\}){1,200}\}|(?<=\/)\([\w-]{1,40}\)(?=\/)){1,500}/gu;
const NAME_IN_FOLDER = /(?<=^| )`?([\w.-]{1,100})`? (?:in|under) `?([\w./-]{1,200}\/)`?(?=[.,;]?(?:\s|$))/g;
const UNSPACED_SCRIPT =
  /^[\p{sc=Han}\p{scx=Hiragana}\p{scx=Katakana}]+(?=[a-z.])|(?<=\.[a-z]{1,6})[\p{sc=Han}\p{scx=Hiragana}\p{scx=Katakana}][^/]*$|(?<=[a-z/])[\p{sc=Han}\p{scx=Hiragana}\p{scx=Katakana}]+$/giu;

/** Normalises a path and expands its braces. Empty if it is not a path in the repository. */
export function cleanPath(written: string): string[] {
  const path = written
    .replaceAll('\\', '/')
    .replace(/(?::{1,2}[\w~+, :–-]*|#L[\dL-]+)$/, '')
    .replace(/^(\.\/)+/, '');
  if (!path || path.length > 300 || /^[/~!]|[$:<>|"\p{Cc}]|\/\/|(^|\/)\.+(\/|$)/u.test(path)) return [];
  const paths =
    alternativesOf(path.replace(/ *([{,}]) */g, (all, mark: string) => (path.includes('{') ? mark : all))) ?? [];
  return paths.filter((one) => !/[{}]/.test(one) && pattern.safeParse(one).success);
}

/** A quoted import statement names a module as another file sees it, and no path to write. */
export const withoutImports = (text: string): string =>
  text.replace(/`[^`\n]+`/g, (code) => (/\b(?:from|import|require) ?\(?["']/.test(code) ? '`…`' : code));

export function pathsIn(text: string): string[] {
  const prose = withoutImports(text.replace(/^ *```[^]*?^ *```/gm, '')).replace(
    NAME_IN_FOLDER,
    (all, name: string, folder: string) => (looksLikePath(name, false) ? folder + name : all),
  );
  let previous = { path: '', end: 0 };
  const paths = [...prose.matchAll(WORD)].flatMap(({ 0: word, index }) => {
    const isCode = prose[index - 1] === '`' && prose[index + word.length] === '`';
    const before = prose.slice(Math.max(0, index - 20), index);
    if (!isCode && isProse(word, before)) return [];
    const found = cleanPath(isCode ? word : trim(word)).filter((path) => looksLikePath(path, isCode));
    const isListed = index - previous.end < 10 && /^`?(?:, ?|、|,? and )`?$/.test(prose.slice(previous.end, index));
    const placed = found.map((path) => (isListed ? beside(previous.path, path) : path));
    if (placed.length > 0) previous = { path: placed.at(-1)!, end: index + word.length };
    return placed;
  });
  // "Create a Dockerfile in deploy/Dockerfile" names one file.
  const names = new Set(paths.flatMap((path) => /\/([^/]+)$/.exec(path)?.[1] ?? []));
  return unique(paths).filter((path) => !names.has(path) || ROOT_FILE.test(path));
}

/** A library such as "Knex.js", unless it is placed as a file is; or "test/dev" and "30s/间隔", whose slash is "or" or "per". */
function isProse(word: string, before: string): boolean {
  if (/^(?:tests?|docs|app)\/(?:dev|prod(?:uction)?|staging|build|lint|ci|debug|tests?)\.?$/i.test(word)) return true;
  if (/^[A-Z][A-Za-z\d]*\.js\.?$/.test(word))
    return !/\b(?:create|update|edit|modify|delete|rename|fix|refactor|file|in|into)s?:? $|(?:\.\w+,|\.\w+ and) $/i.test(
      before,
    );
  return /^[^/]+\/[\p{sc=Han}\p{scx=Hiragana}\p{scx=Katakana}][^/.]*$/u.test(word) && !SOURCE_FOLDER.test(word);
}

/** In "src/models/Pot.ts, Glaze.ts", the second file is in the folder of the first. */
function beside(previous: string, path: string): string {
  const [, folder, extension] = /^(.*\/)[^/*]+(\.\w+)$/.exec(previous) ?? [];
  const isSibling = folder && !path.includes('/') && path.endsWith(extension!) && !USUALLY_AT_ROOT.test(path);
  return isSibling ? folder + path : path;
}

/**
 * A task that says just "cart.ts" must not overlap the one that says "src/cart.ts", so it also gets the one path of
 * that name in the tasks, or else in the repository, or else in the rest of the plan.
 */
export function completeNames({ tasks, context }: ParsedPlan, existing: string[]): void {
  const nameOf = (path: string): string | undefined => /\/(\w[^/]*\.\w+)$/.exec(path)?.[1];
  const pathsByName = groupBy(unique(tasks.flatMap((task) => task.files)), nameOf);
  for (const known of [existing, pathsIn(context)])
    for (const [name, paths] of groupBy(known, nameOf)) if (!pathsByName.has(name)) pathsByName.set(name, paths);
  for (const path of existing) pathsByName.delete(path);
  const meant = (name: string): string[] =>
    !ROOT_FILE.test(name) && pathsByName.get(name)?.length === 1 ? pathsByName.get(name)! : [];
  for (const task of tasks) task.files = unique([...task.files, ...task.files.flatMap(meant)]);
}

/** Words before a file's name that do not say where it is. */
const UNPLACING =
  /^(?:the|an?|to|in|into|of|from|for|with|and|or|root|main|top-level|project|repo|new|existing|update|create|edit|modify|add|write|fix|rewrite|configure)$/;

/** "The billing README.md" is not the one at the root, if a folder of that name has one. */
export function placeQualifiedNames({ tasks, context }: ParsedPlan, existing: string[], note: AddNote): void {
  const known = unique([...existing, ...tasks.flatMap((task) => task.files), ...pathsIn(context)]);
  const wordsIn = (text: string): string[] => text.toLowerCase().match(/[a-z\d]+/g) ?? [];
  for (const task of tasks) {
    task.files = task.files.map((name) => {
      if (!ROOT_FILE.test(name)) return name;
      const before =
        /(?:[\w-]+ ){1,3}(?=`?$)/.exec(task.goal.slice(0, Math.max(0, task.goal.indexOf(name))))?.[0] ?? '';
      const all = before.toLowerCase().split(' ').filter(Boolean);
      const words = all.slice(all.findLastIndex((word) => UNPLACING.test(word)) + 1).flatMap(wordsIn);
      const others = words.length > 0 ? known.filter((path) => path.endsWith(`/${name}`)) : [];
      if (others.length === 0) return name;
      const meant = others.filter((path) => words.every((word) => wordsIn(path).includes(word)));
      const path = meant.length === 1 ? meant[0]! : name;
      note(
        task.line,
        `"${before}${name}" is taken as ${path === name ? 'the one at the root, though there are others' : path}.`,
      );
      return path;
    });
  }
}

/** Strips trailing punctuation, and Markdown's emphasis and link marks. */
const trim = (word: string): string =>
  word
    .replace(/[.:]+$/, '')
    .replace(/^(\*{1,2}|_)(.+)\1$/, '$2')
    .replace(/^\[([^[\]]+)\]?$|^([^[\]]+)\]$/, '$1$2')
    .replace(UNSPACED_SCRIPT, '');

function looksLikePath(path: string, isCode: boolean): boolean {
  if (NOT_A_FILE.test(path) || PLAN_DOCUMENT.test(path) || path.startsWith('@') || !/[a-z]/i.test(path)) return false;
  if (EXTENSION.test(path) || WELL_KNOWN.test(path.split('/').at(-1)!) || SOURCE_FOLDER.test(path)) return true;
  // In running Chinese or Japanese, a slash after a word means "or".
  if (!isCode && /\p{sc=Han}\/$/u.test(path)) return false;
  if (/^\d+[a-z]*\/$/i.test(path)) return false;
  return /[\p{L}\p{N}]\/\**$/u.test(path) || (isCode && /\/.*\.\w+$/.test(path));
}

/** The name of what a test file tests, or nothing for any other file. */
export function testedName(path: string): string | undefined {
  const name = path.split('/').at(-1)!;
  const match =
    /^test[_-](.+)\.\w+$/.exec(name) ??
    /^(.+?)(?:[._-](?:test|spec)|Tests?)\.\w+$/.exec(name) ??
    (/(^|\/)(?:tests?|__tests__)\/(?!fixtures|helpers|setup|conftest|__init__)/.test(path)
      ? /^(.+)\.(?:[cm]?[jt]sx?|py|rs|sh)$/.exec(name)
      : null);
  return match?.[1]!.toLowerCase();
}

/** Makes absolute paths into the checkout relative, since agents and checks run in workspaces. */
export function relativise(text: string, root: string, note: AddNote): string {
  // A root as short as `/app` could also be a route, or a folder in a container.
  if (root.split('/').length < 3) return text;
  const escaped = root.replace(/[^\w/]/g, (char) => (/[ -~]/.test(char) ? `\\${char}` : char));
  const path = new RegExp(String.raw`(?<=^|[\s'"\x60(=]|\\n)${escaped}(?:(/)(?=[\w.*])|/?(?![\w/-]|\.\w))`, 'g');
  const first = text.search(path);
  if (first < 0) return text;
  note(lineAt(text, first), `Paths in ${root} are written from its root, here and below.`);
  return text.replace(path, (_, slash?: string) => (slash ? './' : '.'));
}
