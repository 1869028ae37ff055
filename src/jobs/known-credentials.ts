// The credentials that were found in a run's work, as checksums beside its jobs. A rule knows a key by its header or
// its variable's name, and an agent or a check may print the value alone.
import { join } from 'node:path';
import { readDocumentFile, writeDocumentFile } from '../os/documents';
import { hideAroundPieces, hideCredentials, secretsAmong } from '../scan/hide';
import { type Checksum, checksumsOf, redactorFrom } from '../text/checksums';
import { safeKey } from '../text/key';
import type { Redact } from '../text/redact';
import { namesIn } from './folder';

const MAX_PER_NODE = 1000;

const folderIn = (jobsDir: string): string => join(jobsDir, '.credentials');
const read = (file: string): Checksum[] => readDocumentFile<{ checksums: Checksum[] }>(file)?.checksums ?? [];

/** Each node has a file of its own, so that no two write the same one. */
export async function rememberCredentials(jobsDir: string, node: string, values: string[]): Promise<void> {
  const found = checksumsOf(secretsAmong(values));
  if (found.length === 0) return;
  const file = join(folderIn(jobsDir), `${safeKey(node)}.json`);
  const distinct = new Map([...read(file), ...found].map((one) => [`${one.length} ${one.sum}`, one]));
  await writeDocumentFile(file, { checksums: [...distinct.values()].slice(0, MAX_PER_NODE) });
}

/** Hides what the rules recognise, and what has been found in the run's work so far. */
export function credentialRedactor(jobsDir: string): Redact {
  const files = namesIn(folderIn(jobsDir)).filter((name) => name.endsWith('.json'));
  const hideKnown = redactorFrom(files.flatMap((name) => read(join(folderIn(jobsDir), name))));
  return (text) => hideAroundPieces(hideKnown(hideCredentials(text)));
}
