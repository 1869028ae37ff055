// Scope is judged on the real diff, in which both ends of a rename, deletions, symlinks and mode changes all count.
import type { Footprint, Project } from '../../graph/model';
import { matchesAny } from '../../graph/patterns';

export interface Scope {
  stray: string[];
  forbidden: string[];
}

/** `boundary` should already include the lock files that it implies. */
export function judgeScope(
  paths: readonly string[],
  writes: Footprint['writes'],
  { boundary, protect }: Pick<Project, 'boundary' | 'protect'>,
): Scope {
  const isForbidden = (path: string): boolean =>
    matchesAny(protect, path) || (boundary.length > 0 && !matchesAny(boundary, path));
  return {
    forbidden: paths.filter(isForbidden),
    stray: paths.filter((path) => !isForbidden(path) && !mayWrite(writes, path)),
  };
}

const mayWrite = (writes: Footprint['writes'], path: string): boolean =>
  writes === 'anywhere' || (writes !== 'nothing' && matchesAny(writes, path));

/** Only a node that names its files owns any. */
export const owns = ({ writes }: Footprint, path: string): boolean => Array.isArray(writes) && matchesAny(writes, path);
