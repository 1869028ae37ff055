// Documents: the JSON files and blobs that execgraph stores. Each carries the version of its format.
import { mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { failed, hasCode } from '../errors';

const FORMAT = 1;

function parse<T>(text: string): (T & { format?: unknown }) | undefined {
  try {
    return (JSON.parse(text) as (T & { format?: unknown }) | null) ?? undefined;
  } catch {
    return undefined;
  }
}

/** Undefined if the text is damaged. An intact document of another format is refused, never guessed at. */
export function parseIfIntact<T>(text: string, place: string, newest = FORMAT): T | undefined {
  const document = parse<T>(text);
  if (typeof document?.format !== 'number') return undefined;
  if (document.format === FORMAT || document.format === newest) return document;
  throw failed(`${place} has format ${document.format}, and this execgraph reads format ${newest}. Upgrade execgraph.`);
}

export function parseDocument<T>(text: string, place: string, newest = FORMAT): T {
  const document = parseIfIntact<T>(text, place, newest);
  if (document) return document;
  throw failed(`${place} is damaged: it is not a record of execgraph's. Restore it, or remove it.`);
}

function readWith<T>(path: string, parser: (text: string, place: string) => T): T | undefined {
  try {
    return parser(readFileSync(path, 'utf8'), path);
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return undefined;
    throw error;
  }
}

export const readDocumentFile = <T>(path: string): T | undefined => readWith(path, parseDocument<T>);

/** For a file that is not written atomically. A damaged one counts as missing. */
export const readIfIntact = <T>(path: string): T | undefined => readWith(path, parseIfIntact<T>);

export const documentText = (content: object): string => JSON.stringify({ format: FORMAT, ...content });

/** Readers see the old file or the new one, whole, also after a crash. */
export async function writeDocumentFile(path: string, content: object): Promise<void> {
  // Loaded only here, since the supervisor imports this file and must start quickly.
  const { default: writeFileAtomic } = await import('write-file-atomic');
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  await writeFileAtomic(path, documentText(content), { mode: 0o600 });
}
