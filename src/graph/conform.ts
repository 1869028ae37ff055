// Coerces hand-written YAML to a zod schema, and turns zod's issues into plain messages.
import type { z } from 'zod';
import { isObject, type JsonObject } from '../text/json';
import { type KeyPath, type Problem, quote, type Reporter, suggest } from './problems';
import { YamlSource } from './yaml-source';

type ZodSchema = z.core.$ZodType;
type ZodIssue = z.core.$ZodIssue;

const BOOLEANS = new Map([
  ...['true', 'yes', 'y', 'on'].map((word) => [word, true] as const),
  ...['false', 'no', 'n', 'off'].map((word) => [word, false] as const),
]);

const isBlank = (value: unknown): boolean => value === null || (typeof value === 'string' && value.trim() === '');

function definitionOf(schema: ZodSchema): z.core.$ZodTypes['_zod']['def'] {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if ('innerType' in def) return definitionOf(def.innerType);
  return def.type === 'pipe' ? definitionOf(def.in) : def;
}

/** The union's option that has the value's type; for a mapping, the one that has most of its keys. */
function bestOption(options: readonly ZodSchema[], value: unknown): ZodSchema {
  const fit = (option: ZodSchema): number => {
    const def = definitionOf(option);
    if (def.type === 'array') return Number(Array.isArray(value));
    if (def.type !== 'object') return Number(typeof value === 'string');
    return isObject(value) ? 1 + Object.keys(value).filter((key) => key.toLowerCase() in def.shape).length : 0;
  };
  return options.reduce((best, option) => (fit(option) > fit(best) ? option : best));
}

/** Converts text to the type that the schema expects. What can't be converted is left for zod to reject. */
function coerce(schema: ZodSchema, value: unknown, path: KeyPath, report: Reporter): unknown {
  const def = definitionOf(schema);
  const word = typeof value === 'string' && def.type !== 'string' ? value.trim().toLowerCase() : '';
  switch (def.type) {
    case 'boolean':
      return BOOLEANS.get(word) ?? value;
    case 'number':
      return /^[+-]?[\d_]*\.?\d+(e\+?\d+)?$/.test(word.slice(0, 40)) ? Number(word.replaceAll('_', '')) : value;
    case 'enum':
      return Object.values(def.entries).find((entry) => entry === word.replace(/[- ]/g, '_')) ?? value;
    case 'array':
      return (Array.isArray(value) ? value : [value]).map((item, i) => coerce(def.element, item, [...path, i], report));
    case 'union':
      return coerce(bestOption(def.options, value), value, path, report);
    case 'record':
      if (!isObject(value)) return value;
      return Object.fromEntries(
        Object.entries(value).map(([key, item]) => [key, coerce(def.valueType, item ?? '', [...path, key], report)]),
      );
    case 'object':
      return isObject(value) ? coerceKeys(def.shape, value, path, report) : value;
    default:
      return value;
  }
}

/** Other tools' words for a key, which spelling alone would match to the wrong one. */
const SYNONYMS: [RegExp, string, string?][] = [
  [/^(needs|after|requires|deps|dependencies|blocked_by)$/i, 'depends_on'],
  [/^(description|prompt|task)$/i, 'goal_condition'],
  [/^auto[-_]?fix$/i, 'verification', 'It goes under "verification:", as "autofix:".'],
  [/^auto[-_]?fix$/i, 'setup', 'It goes under "verification:", as "autofix:".'],
  [/^(env|environment)$/i, 'workspace', 'Variables go under "workspace:", as "env:".'],
  [
    /^(checks?|tests?|verify|required_checks)$/i,
    'verification',
    'Checks go under "verification:", as "required_checks:".',
  ],
];

function suggestKey(written: string, shape: z.core.$ZodShape): string {
  const [, key, fix] = SYNONYMS.find(([words, known]) => words.test(written) && known in shape) ?? [];
  return fix ?? suggest(key ?? written, Object.keys(shape));
}

function coerceKeys(shape: z.core.$ZodShape, mapping: JsonObject, path: KeyPath, report: Reporter): JsonObject {
  const coerced: JsonObject = {};
  for (const [written, value] of Object.entries(mapping)) {
    const key = Object.hasOwn(shape, written) ? written : written.toLowerCase();
    if (!Object.hasOwn(shape, key)) {
      const prose = /\s.*\s/.test(written.slice(0, 200)) || /["']/.test(written);
      const fix = prose ? 'Text that holds ": " needs quotes.' : suggestKey(written, shape);
      report([...path, written], `Unknown key ${quote(written)}. ${fix}`);
    } else if (key in coerced) {
      report([...path, written], `Duplicate key ${quote(key)}, in another letter case. Remove one.`);
    } else if (!isBlank(value)) {
      coerced[key] = coerce(shape[key]!, value, [...path, key], report);
    } else if (key === 'sandbox') {
      // With its last setting commented out, it still asks for a sandbox.
      coerced[key] = true;
    }
  }
  return coerced;
}

const EXPECTED: Record<string, string> = {
  string: 'text',
  number: 'a number, in plain digits',
  int: 'a whole number',
  boolean: 'true or false',
  object: 'a mapping of keys to values',
  record: 'a mapping of keys to values',
  array: 'a list',
};

function shown(value: unknown): string {
  if (Array.isArray(value)) return 'a list';
  return isObject(value) ? 'a mapping' : quote(String(value));
}

function messageFor(issue: ZodIssue): string {
  switch (issue.code) {
    case 'invalid_type': {
      if (issue.input === undefined) return 'is missing.';
      const fix = issue.expected === 'string' && isObject(issue.input) ? ' Text that holds ": " needs quotes.' : '';
      return `must be ${EXPECTED[issue.expected] ?? issue.expected}, not ${shown(issue.input)}.${fix}`;
    }
    case 'invalid_value':
      if (issue.input === undefined) return 'is missing.';
      return `must be one of ${issue.values.map(String).join(', ')}; not ${shown(issue.input)}.`;
    case 'too_small':
      if (issue.origin === 'string' || issue.origin === 'array') return 'must not be empty.';
      return `must be ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}.`;
    case 'too_big':
      return `must be at most ${issue.maximum}${issue.origin === 'string' ? ' characters long' : ''}.`;
    default:
      return issue.message;
  }
}

/** Replaces a union's issue by those of its closest option. */
function flatten(issue: ZodIssue): ZodIssue[] {
  if (issue.code !== 'invalid_union' || issue.errors.length === 0) return [issue];
  const distance = (issues: ZodIssue[]): number =>
    issues.reduce((sum, { path, code }) => sum + (path.length > 0 ? 1 : code === 'invalid_type' ? 1000 : 100), 0);
  const closest = issue.errors.reduce((best, issues) => (distance(issues) < distance(best) ? issues : best));
  return closest.flatMap(flatten).map((inner) => ({ ...inner, path: [...issue.path, ...inner.path] }));
}

function reportIssues(error: z.ZodError, base: KeyPath, report: Reporter): void {
  for (const issue of error.issues.flatMap(flatten)) {
    const path = [...base, ...issue.path];
    const name = path.filter((key) => typeof key === 'string').join('.') || 'The file';
    report(path, `${name} ${messageFor(issue)}`);
  }
}

/**
 * Reports the invalid keys and returns the valid ones, so that later checks can still run.
 * Every key of the schema must be optional.
 */
export function conform<Value>(schema: z.ZodType<Value>, value: unknown, path: KeyPath, report: Reporter): Value {
  const coerced = coerce(schema, value ?? {}, path, report);
  const result = schema.safeParse(coerced);
  if (result.success) return result.data;
  // `reportInput` slows zod down, so it is used only after a failure.
  reportIssues(schema.safeParse(coerced, { reportInput: true }).error!, path, report);
  const faulty = new Set(result.error.issues.map((issue) => issue.path[0]));
  const rest = Object.entries(isObject(coerced) ? coerced : {}).filter(([key]) => !faulty.has(key));
  return schema.parse(Object.fromEntries(rest));
}

type Parsed<Value> = { kind: 'value'; value: Value } | { kind: 'invalid'; problems: Problem[] };

/** Reads any YAML file as forgivingly as a graph, and with the same messages. An empty file is an empty mapping. */
export function parseYaml<Value>(text: string, fileName: string, schema: z.ZodType<Value>): Parsed<Value> {
  const source = new YamlSource(text, fileName);
  if (source.readable) {
    const result = schema.safeParse(coerce(schema, source.value ?? {}, [], source.report), { reportInput: true });
    if (!result.success) reportIssues(result.error, [], source.report);
    else if (source.problems.length === 0) return { kind: 'value', value: result.data };
  }
  return { kind: 'invalid', problems: source.problems };
}
