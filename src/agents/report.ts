// The report's schema as agents get it, and the reading of what they send back.
import { z } from 'zod';
import type { CallEnding } from '../policy/endings';
import { type ReportOf, REPORTS, type Role } from '../policy/reports';
import { head, oneLine, shortList } from '../text/excerpt';
import { isObject, type JsonObject, tryParseJson } from '../text/json';
import type { Redact } from '../text/redact';
import type { SchemaStyle } from './adapter';

export const REPORT_LIMIT_BYTES = 1024 * 1024;

interface JsonSchema {
  type?: string | string[];
  description?: string;
  enum?: string[];
  properties?: Record<string, JsonSchema>;
  required?: string[];
  /** With no `properties`, this makes it a map. Beside them, it lets unknown keys through. */
  additionalProperties?: false | JsonSchema;
  items?: JsonSchema;
  anyOf?: JsonSchema[];
}

const schemaOf = (role: Role): JsonSchema =>
  z.toJSONSchema(REPORTS[role], { target: 'draft-7', io: 'input' }) as JsonSchema;

/** The schema that one call is handed. A report is read by the role's whole schema, whatever this one left out. */
export function reportSchema(role: Role, unusable: readonly string[] = [], style: SchemaStyle = 'plain'): JsonSchema {
  const isUsable = (name: string): boolean => !unusable.includes(name);
  function trimmed(whole: JsonSchema): JsonSchema {
    const { type, description, enum: values, properties, required, items, anyOf } = whole;
    const entry = entryOf(whole);
    if (entry && style === 'strict') return trimmed(asList(entry));
    if (entry) return { type, description, additionalProperties: trimmed(entry) };
    const schema = { type, description, enum: values?.filter(isUsable), items: items && trimmed(items) };
    if (!properties) return { ...schema, anyOf: anyOf?.map(trimmed) };
    const usable = Object.entries(properties).filter(([key]) => isUsable(key));
    const object = { ...schema, properties: Object.fromEntries(usable.map(([key, one]) => [key, trimmed(one)])) };
    return style === 'strict' ? strict({ ...object, required }) : { ...object, required };
  }
  return trimmed(schemaOf(role));
}

/** The schema of a map's values, if it is one. */
const entryOf = ({ properties, additionalProperties }: JsonSchema): JsonSchema | undefined =>
  (!properties && additionalProperties) || undefined;

/** A strict schema can't say that keys are free, so there a map is a list whose items each have their key as `id`. */
const asList = ({ properties, required = [] }: JsonSchema): JsonSchema => ({
  type: 'array',
  description:
    'A list here, where the example has a map: give each item its key as `id`, and null for what you leave out.',
  items: { type: 'object', properties: { id: { type: 'string' }, ...properties }, required: ['id', ...required] },
});

/** The reverse. A list in which an id is missing or repeated stays a list, and is refused. */
function asMap(value: unknown): unknown {
  if (!Array.isArray(value) || !value.every(isObject)) return value;
  const entries = value.flatMap(({ id, ...rest }) =>
    typeof id === 'string' || typeof id === 'number' ? [[String(id), rest] as const] : [],
  );
  return new Map(entries).size === value.length ? Object.fromEntries(entries) : value;
}

function strict({ properties = {}, required = [], ...schema }: JsonSchema): JsonSchema {
  const entries = Object.entries(properties).map(([key, property]): [string, JsonSchema] => [
    key,
    required.includes(key) ? property : nullable(property),
  ]);
  return {
    ...schema,
    properties: Object.fromEntries(entries),
    required: Object.keys(properties),
    additionalProperties: false,
  };
}

const nullable = ({ description, ...schema }: JsonSchema): JsonSchema => ({
  description,
  anyOf: [schema, { type: 'null' }],
});

export function parseReport<R extends Role>(role: R, text: string, redact: Redact): CallEnding<ReportOf<R>> {
  if (Buffer.byteLength(text) > REPORT_LIMIT_BYTES) return invalid('is over the limit of 1 MB');
  const value = objectIn(text);
  if (!value) return invalid(`is not a JSON object: ${head(oneLine(redact(text)), 200) || 'it is empty'}`);
  const parsed = REPORTS[role].safeParse(normalize(value, schemaOf(role), redact));
  if (parsed.success) return { kind: 'finished', report: parsed.data as ReportOf<R> };
  const faults = parsed.error.issues.map((issue) => `${z.core.toDotPath(issue.path)}: ${issue.message}`);
  return invalid(`does not fit its schema: ${shortList(faults, 5)}`);
}

const invalid = (why: string): CallEnding<never> => ({ kind: 'invalid_report', detail: `The report ${why}` });

/** A model that is not held to a schema puts prose or a code fence around its JSON. */
function objectIn(text: string): JsonObject | undefined {
  const end = text.lastIndexOf('}') + 1;
  const starts = [text.indexOf('{'), text.lastIndexOf('\n{')].filter((start) => start >= 0);
  return starts.map((start) => tryParseJson(text.slice(start, end))).find(isObject);
}

/** Corrects unambiguous mistakes and redacts text. It walks the schema, so a deeply nested report costs no more. */
function normalize(value: unknown, schema: JsonSchema, redact: Redact): unknown {
  const { type, enum: values, items, properties, additionalProperties, anyOf } = schema;
  const entry = entryOf(schema);
  if (entry) return normalizeMap(asMap(value), entry, redact);
  const mapping = isObject(value) && anyOf?.find((option) => option.properties);
  if (mapping) return normalize(value, mapping, redact);
  if (type === 'integer' && typeof value === 'string' && /^\d+$/.test(value)) return Number(value);
  if (items?.type === 'string' && typeof value === 'string') return value.trim() ? [redact(value)] : [];
  if (values && typeof value === 'string') return values.find((known) => folded(known) === folded(value)) ?? value;
  if (typeof value === 'string') return redact(value);
  if (items && Array.isArray(value)) return value.map((item) => normalize(item, items, redact));
  if (!properties || !isObject(value)) return value;
  const cites = 'file' in properties && (value.file ?? value.command ?? null) === null;
  const fields = cites ? { ...value, ...citationIn(value.evidence) } : value;
  const present = Object.entries(properties).filter(([key]) => fields[key] !== null && fields[key] !== undefined);
  const known = present.map(([key, property]) => [key, normalize(fields[key], property, redact)] as const);
  // Only the names of unknown keys are kept, so that they can be refused.
  const unknown = additionalProperties
    ? Object.keys(fields).filter((key) => !Object.hasOwn(properties, key) && fields[key] !== null)
    : [];
  return Object.fromEntries([...known, ...unknown.map((key) => [redact(key), true] as const)]);
}

const normalizeMap = (map: unknown, entry: JsonSchema, redact: Redact): unknown =>
  isObject(map)
    ? Object.fromEntries(Object.entries(map).map(([key, one]) => [key, normalize(one, entry, redact)]))
    : map;

/** The prompts ask for evidence, so some reports put it under that name: as `src/a.ts:12`, an object, or a list. */
function citationIn(evidence: unknown): JsonObject {
  const first: unknown = Array.isArray(evidence) ? evidence[0] : evidence;
  if (isObject(first)) return { file: first.file, line: first.line, command: first.command, output: first.output };
  const [, file, line] = (typeof first === 'string' && /^(\S+):(\d+)$/.exec(first)) || [];
  return { file, line };
}

const folded = (word: string): string => word.toLowerCase().replace(/[\s_-]/g, '');
