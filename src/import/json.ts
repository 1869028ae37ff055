// Reading records whose fields may be missing or of any type.
import { messageOf } from '../errors';
import { oneLine, paragraphs } from '../text/excerpt';
import { isObject, type JsonObject } from '../text/json';
import { PlanError } from './errors';
import type { AddNote } from './notes';
import { lineAt } from './prose';

export const asObject = (value: unknown): JsonObject => (isObject(value) ? value : {});

/** Plans write both `{ "id": 3 }` and plain `3`. */
export const fieldOrSelf = (value: unknown, name: string): unknown => (isObject(value) ? value[name] : value);

export const asList = (value: unknown): unknown[] => (Array.isArray(value) ? value : value == null ? [] : [value]);

/** A string or number as it is, and a list of them as a Markdown list. */
export function asText(value: unknown): string {
  if (typeof value === 'string' || typeof value === 'number')
    return String(value).replace(/\r\n?/g, '\n').replaceAll('\0', '\\0').trim();
  const items = Array.isArray(value) ? value.filter((item) => typeof item === 'string') : [];
  return items.map((item) => `- ${item}`).join('\n');
}

/** The field that holds each parsed object's line number. */
export const LINE = '@line';

/** Numbers with a dot stay text, since `1.10` is not the id `1.1`. The text starts at `firstLine` of its file. */
export function parsePlanJson(text: string, firstLine = 1): unknown {
  try {
    JSON.parse(text);
  } catch (error) {
    const position = /position (\d+)/.exec(messageOf(error))?.[1];
    const line = firstLine - 1 + lineAt(text, Number(position ?? 0));
    const message = `This is not valid JSON (${oneLine(messageOf(error))}). Repair it, or export the plan again.`;
    throw new PlanError(message, position || !text.includes('\n') ? line : undefined);
  }
  let line = firstLine;
  const marked = text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|\{(?=\s*")|\n|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '\n') line++;
    if (token === '{') return `{"${LINE}":${line},`;
    return /^-?\d+\.0*[1-9]/.test(token) ? `"${token}"` : token;
  });
  return JSON.parse(marked);
}

export const lineOf = (value: unknown): number => Number(asObject(value)[LINE]) || 1;

/** Fields that people added: the agent gets those that are text. */
export function textFields(fields: JsonObject, except: RegExp, note: AddNote): string {
  const others = Object.entries(fields).filter(([name]) => name !== LINE && !except.test(name));
  return paragraphs(
    ...others.map(([name, value]) => {
      const text = typeof value === 'boolean' ? String(value) : asText(value);
      if (!text && asList(value).some(isObject))
        note(lineOf(fields), `The field "${name}" is not text, and is left out.`);
      return text && `${name}:${Array.isArray(value) ? '\n' : ' '}${text}`;
    }),
  );
}

/** The ids in a field that holds one, a list, or several with commas between. */
export const idsIn = (field: unknown): string[] =>
  asList(field)
    .flatMap((need) => asText(fieldOrSelf(need, 'id')).split(','))
    .map((need) => need.trim())
    .filter(Boolean);
