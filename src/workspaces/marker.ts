// A marker says what a workspace holds. It is removed before the files are replaced and written when they are
// complete, so after a crash it tells whether they can be trusted.
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { readDocumentFile, writeDocumentFile } from '../os/documents';
import type { Workspace } from './workspace';

export type Marker =
  /** A node's work, on this base. */
  | { kind: 'work'; base: string; hostEpoch: number }
  /** A clean checkout, for the review or the checks with this key. */
  | { kind: 'review' | 'checks'; key: string };

/** The file's format. `sitting` is the key of checks, and a bare string that of a review. */
type Stored = { holder: string; note: { base: string; moves: number } | { sitting: string } | string };

const markerFile = ({ parentDir }: Workspace): string => join(parentDir, 'note.json');

export function readMarker(workspace: Workspace, holder: string): Marker | undefined {
  const stored = readDocumentFile<Stored>(markerFile(workspace));
  if (stored?.holder !== holder) return undefined;
  const { note } = stored;
  if (typeof note === 'string') return { kind: 'review', key: note };
  return 'base' in note
    ? { kind: 'work', base: note.base, hostEpoch: note.moves }
    : { kind: 'checks', key: note.sitting };
}

export function writeMarker(workspace: Workspace, holder: string, marker: Marker): Promise<void> {
  const note =
    marker.kind === 'work'
      ? { base: marker.base, moves: marker.hostEpoch }
      : marker.kind === 'checks'
        ? { sitting: marker.key }
        : marker.key;
  return writeDocumentFile(markerFile(workspace), { holder, note } satisfies Stored);
}

export const removeMarker = (workspace: Workspace): Promise<void> => rm(markerFile(workspace), { force: true });
