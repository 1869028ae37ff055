import { isMap, isNode, isSeq, LineCounter, parseDocument } from 'yaml';
import { messageOf } from '../errors';
import { oneLine } from '../text/excerpt';
import type { JsonObject } from '../text/json';
import { PlanError } from './errors';
import { asList, asObject, LINE } from './json';
import { FRONT_MATTER } from './markdown';

/** The front matter as written, on its own lines, without the marks around it. */
export const frontMatterText = (text: string): string =>
  (FRONT_MATTER.exec(text)?.[0] ?? '').replace('---', '').replace(/--- *$/, '');

/** Every value is text, since `1.10` is not the id `1.1`. The objects in a list at the top know their lines. */
export function frontMatterOf(text: string): JsonObject {
  const lineCounter = new LineCounter();
  const options = {
    lineCounter,
    schema: 'failsafe',
    uniqueKeys: false,
    prettyErrors: false,
    logLevel: 'error',
  } as const;
  const document = parseDocument(frontMatterText(text), options);
  const refuse = (error: unknown, offset = 0): never => {
    const message = `Its front matter is not valid YAML (${oneLine(messageOf(error))}). Repair it: a value with ": " in it needs quotes.`;
    throw new PlanError(message, lineCounter.linePos(offset).line || 1);
  };
  const [error] = document.errors;
  if (error) refuse(error, error.pos[0]);
  let fields: JsonObject;
  try {
    fields = asObject(document.toJS());
  } catch (error) {
    return refuse(error);
  }
  for (const { key, value } of isMap(document.contents) ? document.contents.items : []) {
    for (const [index, item] of isSeq(value) ? value.items.entries() : []) {
      if (isNode(item)) asObject(asList(fields[String(key)])[index])[LINE] = lineCounter.linePos(item.range[0]).line;
    }
  }
  return fields;
}
