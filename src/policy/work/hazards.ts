// Hazards: what a change adds that should never land unseen, whoever owns the file.
import { plural } from '../../text/excerpt';
import type { Hazard, Hazards } from '../account';
import type { Work } from './work';

export const MAX_FILE_BYTES = 50_000_000;
const MAX_LISTED = 20;

/** Kinds take turns, so that a list which is cut short still has some of each. */
export function hazardsOf(all: readonly Hazard[]): Hazards | undefined {
  const counts = new Map<Hazard['kind'], number>();
  const ranked = all.map((hazard) => {
    const rank = counts.get(hazard.kind) ?? 0;
    counts.set(hazard.kind, rank + 1);
    return { hazard, rank };
  });
  const chosen = new Set(ranked.toSorted((a, b) => a.rank - b.rank).slice(0, MAX_LISTED));
  const listed = ranked.filter((one) => chosen.has(one)).map(({ hazard }) => hazard);
  return all.length > 0 ? { listed, count: all.length } : undefined;
}

function hazardText(hazard: Hazard, quote: (place: string) => string): string {
  const place = quote('line' in hazard ? `${hazard.file}:${hazard.line}` : hazard.file);
  switch (hazard.kind) {
    case 'conflict_markers':
      return `conflict markers in ${place}`;
    case 'credential':
      return `a likely credential (${hazard.what}) in ${place}`;
    case 'large_file':
      return `a file over ${MAX_FILE_BYTES / 1e6} MB, ${place} (${Math.ceil(hazard.bytes / 1e6)} MB, not searched for credentials)`;
    case 'dependencies':
      return `installed dependencies in ${place} (${plural(hazard.files, 'file')}, not searched for credentials)`;
    case 'unsearched':
      return `too much to search for credentials and conflict markers: ${plural(hazard.files, 'file')}, such as ${place}`;
  }
}

/** A phrase for each hazard. `quote` sets a file's name as text of the reader's format. */
export const hazardTexts = ({ listed, count }: Hazards, quote = (place: string): string => place): string[] => [
  ...listed.map((hazard) => hazardText(hazard, quote)),
  ...(count > listed.length ? [`${count - listed.length} more of these kinds`] : []),
];

/** Lines move, so they are left out. */
const keyOf = (hazard: Hazard): string => JSON.stringify([hazard.kind, hazard.file, 'what' in hazard && hazard.what]);

/** Notes that the implementer has had its round for the hazards that the work has now, and for no others. */
export function withWarning(work: Work): Work {
  const hazards = work.saved?.hazards;
  if (!hazards && !work.warned) return work;
  return { ...work, warned: hazards && { hazards, rounds: work.account.rounds } };
}

/**
 * Whether the implementer gets a round for these. It gets another only for new ones that a fix round brought, so that
 * moving a hazard about can't go on for ever.
 */
export function isRoundDue({ warned, account }: Work, { listed, count }: Hazards): boolean {
  if (!warned) return true;
  const known = new Set(warned.hazards.listed.map(keyOf));
  const hasNew = count > warned.hazards.count || listed.some((hazard) => !known.has(keyOf(hazard)));
  return hasNew && account.rounds > warned.rounds;
}
