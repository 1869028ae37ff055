// The kinds of value that a graph holds. A message here continues a sentence that starts with the key's name.
import ms from 'ms';
import { z } from 'zod';
import { alternativesOf, MAX_ALTERNATIVES } from './patterns';
import { quote } from './problems';

const MAX_PATH = 1000;
/** Longer timers overflow, and fire at once. */
const MAX_DURATION = ms('24d');

export const text = z
  .string()
  .trim()
  .min(1)
  .refine((value) => !value.includes('\0'), 'must not hold a NUL character.');

/** Without `set -e`, a script exits with its last line's status, so a check could pass after a command failed. */
export const withSetE = (script: string): string => (script.includes('\n') ? `set -e\n${script}` : script);

/** Ids are compared as written, spaces included. */
export const nodeId = z.string().min(1);

const SEVERAL = 'looks like several in one. Write a list: [one, two].';

export const resource = text.refine((name) => !name.includes(','), SEVERAL).transform((name) => name.normalize());

export function refuse(context: z.RefinementCtx, value: string, reason: string): never {
  context.addIssue({ code: 'custom', message: `has ${quote(value)}, which ${reason}` });
  return z.NEVER;
}

export const duration = text.max(100).transform((value, context) => {
  const parts = value.split(/(?<=[a-z])\s*(?=\d)/i);
  const total = parts.reduce((sum, part) => sum + (/^[\d.].*[a-z]$/i.test(part) ? ms(part as ms.StringValue) : NaN), 0);
  if (!(total >= 1)) return refuse(context, value, 'is not a duration. Give a unit, as in 90s, 20m or 1h30m.');
  return total <= MAX_DURATION ? Math.round(total) : refuse(context, value, 'is longer than the limit of 24 days.');
});

function variableFault(name: string, value: string): string | undefined {
  if (!/^[A-Za-z_]\w*$/.test(name)) return "is not a variable's name. Write NAME: value, with letters, digits and _.";
  if (/^(EXECGRAPH_|PWD$)/.test(name)) return 'execgraph sets itself. Choose another name.';
  if (value.includes('\0')) return 'holds a NUL character.';
  if (/(^|:)~\//.test(value)) return 'has ~, which only a shell expands. Write ${HOME}.';
  if (/\$\{\w+:?[-=+?]/.test(value)) return 'has a default in braces, which only a shell expands. Write ${NAME} alone.';
  const bare = new RegExp(`\\$(${name}|PWD|HOME|PATH)\\b`).exec(value)?.[1];
  return bare && `refers to $${bare}. Write \${${bare}}, with braces.`;
}

export const variables = z.record(z.string(), z.string()).superRefine((all, context) => {
  for (const [name, value] of Object.entries(all)) {
    const fault = variableFault(name, value);
    if (fault) refuse(context, name, fault);
  }
});

/** Backslashes are Windows separators, except that in a path with slashes `\[` is an escape, and is unescaped. */
const withSlashes = (path: string): string =>
  (path.includes('/') ? path.replace(/\\([[\]()])/g, '$1') : path).replaceAll('\\', '/');

/** The normalised path, or undefined if it leaves the repository. */
function normalised(path: string): string | undefined {
  if (/^(\/|~\/|~$|[a-z]:\/)/i.test(path)) return undefined;
  const names: string[] = [];
  for (const name of path.split('/')) {
    if (name === '..' && /\*\*|^$/.test(names.pop() ?? '')) return undefined;
    if (!['', '.', '..'].includes(name)) names.push(name);
  }
  return names.join('/') || '.';
}

const LEAVES = 'leaves the repository. Give a path inside it, from its root.';

function pathFault(path: string): string | undefined {
  const alternatives = alternativesOf(path);
  if (!alternatives) return `has more than ${MAX_ALTERNATIVES} alternatives in braces. Use a wildcard.`;
  if (alternatives.some((one) => normalised(one) === undefined)) return LEAVES;
  if (/(?!\n)[\p{Cc}\u2028\u2029]/u.test(path))
    return 'holds a control character, as a backslash makes in double quotes. Write / between folders.';
  if (/^[“‘„`].*[”’“`]$/.test(path)) return 'has quotes that YAML does not know. Use straight ones, or none.';
  if (/\.\w+:\d+(-\d+)?$/.test(path)) return 'ends in a line number. Give only the path.';
  if (/, |\n/.test(path)) return path.includes('{') ? 'has a space after a comma in braces. Remove it.' : SEVERAL;
  // A name may hold a comma or a space, but hardly right after an extension, a slash or a wildcard.
  if (alternatives.some((one) => /(?:\.[a-z]{1,4}|[/*])(?:[,;，、]\S| +[\w.*-]*(?:\/|\.\S))/.test(one))) return SEVERAL;
  if (/^!|[@!+*?]\(.*\||!\(|\{\w+\.\.\w+\}/.test(path)) {
    return 'uses negation, an extglob or a range. Patterns have only *, **, ?, [abc] and {a,b}.';
  }
  return undefined;
}

export const repositoryPath = text.max(MAX_PATH).transform((value, context) => {
  const fault = pathFault(withSlashes(value));
  return fault ? refuse(context, value, fault) : normalised(withSlashes(value))!;
});

export const pattern = text.max(MAX_PATH).transform((value, context) => {
  const written = withSlashes(value);
  const fault = pathFault(written);
  if (fault) return refuse(context, value, fault);
  const path = normalised(written)!;
  if (path === '.') return '**';
  // Keep what a trailing slash means: without it, a glob or a name like `next.js` would count as a file.
  return written.endsWith('/') && /[*?]|[^/]\.[^/]*$/.test(path) && !path.endsWith('**') ? `${path}/**` : path;
});

/** The plan may be kept anywhere: it is only compared with its hash. */
export const planPath = text.transform((value) => withSlashes(value).replace(/^(\.\/)+/, ''));

export const textOrPath = text.transform((value, context) => {
  const pathLike = /^(\S+|(\.\.?|~|[a-z]:)?[/\\].*\.\w+)$/i.test(value) && value.length <= MAX_PATH;
  if (!pathLike || value.includes('://')) return value;
  const path = normalised(withSlashes(value));
  if (path === undefined) return refuse(context, value, LEAVES);
  return /\.\w+$/.test(path) ? path : value;
});

export const optional = <Shape extends z.ZodType>(schema: Shape, description: string): z.ZodOptional<Shape> =>
  schema.optional().describe(description);

export const listOf = <Shape extends z.ZodType>(item: Shape, description: string): z.ZodOptional<z.ZodArray<Shape>> =>
  optional(z.array(item), description);
