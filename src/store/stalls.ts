// Why a run stands still, as a background process has found, for commands to show. A note ends with its writer.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn } from '../jobs/folder';
import { readDocumentFile, writeDocumentFile } from '../os/documents';
import { isAlive, type ProcessId, thisProcess } from '../os/processes';
import type { Stall } from '../policy/status';
import type { Run } from './runs';

const folderOf = (run: Run): string => join(run.dir, 'stalls');
const fileOf = (run: Run, kind: Stall['kind']): string => join(folderOf(run), `${kind}.json`);

function readNote(file: string): Stall | undefined {
  const note = readDocumentFile<Stall & { by: ProcessId }>(file);
  return note && isAlive(note.by) ? { kind: note.kind, reason: note.reason } : undefined;
}

export const notedStalls = (run: Run): Stall[] =>
  namesIn(folderOf(run)).flatMap((name) => (name.endsWith('.json') && readNote(join(folderOf(run), name))) || []);

/** With no reason, it removes the note. */
export async function noteStall(run: Run, kind: Stall['kind'], reason: string | undefined): Promise<void> {
  const file = fileOf(run, kind);
  if (reason === undefined) rmSync(file, { force: true });
  else if (readNote(file)?.reason !== reason) await writeDocumentFile(file, { kind, reason, by: thisProcess() });
}
