// Every conflict that `unitsConflict` would find, by cause rather than by pair.
import { shortList } from '../text/excerpt';
import { groupBy, unique } from './collections';
import { listedWrites } from './independence';
import { lockFilesOf } from './lock-files';
import type { Footprint } from './model';
import { patternsOverlap, prefixOf } from './patterns';
import { indexesIn, isSingle, nodesIn, type Relations, setOf, type UnitSet } from './relations';

type Cause = 'exclusive' | 'not_idempotent' | 'no_files' | 'resource' | 'files' | 'reads';

/** Each of `these` conflicts with each of `those`. */
export interface Conflict {
  cause: Cause;
  these: UnitSet;
  those: UnitSet;
  reason: (these: string, those: string) => string;
  /** Set when one file is the whole cause. */
  sharedFile?: string;
}

export interface ConflictGroup {
  cause: Cause;
  nodes: string[];
  reason: string;
}

const SHOWN = 5;

/** For each resource or pattern, the units that list it. */
function unitsByName({ left }: Relations, namesOf: (footprint: Footprint) => string[]): Map<string, UnitSet> {
  const units = new Map<string, UnitSet>();
  left.forEach(({ footprint }, index) => {
    for (const name of namesOf(footprint)) units.set(name, (units.get(name) ?? 0n) | setOf(index));
  });
  return units;
}

/** Drops the lock files that a listed manifest implies. */
function withoutImplied(patterns: string[]): string[] {
  const implied = new Set(patterns.flatMap(lockFilesOf));
  return patterns.filter((pattern) => !implied.has(pattern));
}

function soloConflicts({ left, all }: Relations, optimistic: boolean): Conflict[] {
  const solo = (cause: Cause, is: (footprint: Footprint) => boolean, why: string): Conflict => ({
    cause,
    these: left.reduce((set, { footprint }, index) => (is(footprint) ? set | setOf(index) : set), 0n),
    those: all,
    reason: (these) => `Nothing may run beside ${these}: ${why}`,
  });
  return [
    solo('exclusive', ({ exclusive }) => exclusive, 'exclusive.'),
    solo('not_idempotent', ({ idempotent }) => !idempotent, 'not idempotent.'),
    solo(
      'no_files',
      ({ writes }) => !optimistic && writes === 'anywhere',
      'no files are listed, so any may be written.',
    ),
  ];
}

const sharedResources = (relations: Relations): Conflict[] =>
  [...unitsByName(relations, ({ resources }) => resources)].map(([resource, holders]) => ({
    cause: 'resource',
    these: holders,
    those: holders,
    reason: () => `They share the resource ${resource}.`,
  }));

function sharedPatterns(writers: Map<string, UnitSet>): Conflict[] {
  const shared = [...writers.keys()].filter((pattern) => !isSingle(writers.get(pattern)!));
  // Keyed by text: a Map hashes only the low bits of a bigint.
  const byWriters = groupBy(shared, (pattern) => writers.get(pattern)!.toString(32));
  return [...byWriters.values()].map((all) => {
    const set = writers.get(all[0]!)!;
    const patterns = withoutImplied(all);
    return {
      cause: 'files',
      these: set,
      those: set,
      reason: () => `They write ${shortList(patterns, SHOWN)}.`,
      sharedFile: patterns.length === 1 && !/[*?{]/.test(patterns[0]!) ? patterns[0] : undefined,
    };
  });
}

/** For each pattern, the later ones that overlap it. Once sorted by prefix, all candidates directly follow it. */
function overlapsAmong(patterns: string[]): [string, string[]][] {
  const sorted = patterns
    .map((pattern) => ({ pattern, prefix: prefixOf(pattern) }))
    .sort((a, b) => (a.prefix < b.prefix ? -1 : Number(a.prefix > b.prefix)));
  return sorted.map(({ pattern, prefix }, index) => {
    const others: string[] = [];
    for (let next = index + 1; sorted[next]?.prefix.startsWith(prefix); next++) {
      if (patternsOverlap(pattern, sorted[next]!.pattern)) others.push(sorted[next]!.pattern);
    }
    return [pattern, others];
  });
}

function fileConflicts(relations: Relations): Conflict[] {
  const writers = unitsByName(relations, listedWrites);
  const readers = unitsByName(relations, ({ reads }) => reads);
  const conflicts = sharedPatterns(writers);
  type Side = { holders: Map<string, UnitSet>; verb: string };
  const written: Side = { holders: writers, verb: 'written' };
  const read: Side = { holders: readers, verb: 'read' };
  const add = (cause: 'files' | 'reads', pattern: string, one: Side, candidates: string[], other: Side): void => {
    const these = one.holders.get(pattern);
    if (these === undefined) return;
    const patterns = candidates.filter((candidate) => other.holders.has(candidate));
    if (patterns.length === 0) return;
    const those = patterns.reduce((set, candidate) => set | other.holders.get(candidate)!, 0n);
    const named = shortList(withoutImplied(patterns), SHOWN);
    const reason = (a: string, b: string): string =>
      `${pattern} (${one.verb} by ${a}) overlaps ${named} (${other.verb} by ${b}).`;
    conflicts.push({ cause, these, those, reason });
  };
  for (const [pattern, others] of overlapsAmong(unique([...writers.keys(), ...readers.keys()]))) {
    add('files', pattern, written, others, written);
    add('reads', pattern, read, [pattern, ...others], written);
    add('reads', pattern, written, others, read);
  }
  return conflicts;
}

/** Leaves out units that cannot overlap anyway, because one depends on the other. */
export function conflictsOf(relations: Relations, optimistic: boolean): Conflict[] {
  const unorderedWith = (set: UnitSet): UnitSet =>
    indexesIn(set).reduce((found, index) => found | relations.unordered[index]!, 0n);
  const all = [...soloConflicts(relations, optimistic), ...sharedResources(relations), ...fileConflicts(relations)];
  return all.flatMap((conflict) => {
    const those = conflict.those & unorderedWith(conflict.these);
    return those === 0n ? [] : [{ ...conflict, those, these: conflict.these & unorderedWith(those) }];
  });
}

/** For each unit, those that it conflicts with, and those that it conflicts with `twice` or more. */
export function conflictSets(
  { unordered }: Relations,
  conflicts: Conflict[],
): { conflicting: UnitSet[]; twice: UnitSet[] } {
  const conflicting = unordered.map(() => 0n);
  const twice = [...conflicting];
  const add = (side: UnitSet, other: UnitSet): void => {
    for (const index of indexesIn(side)) {
      const found = other & unordered[index]!;
      twice[index]! |= conflicting[index]! & found;
      conflicting[index]! |= found;
    }
  };
  for (const { these, those } of conflicts) {
    add(these, those);
    if (these !== those) add(those, these);
  }
  return { conflicting, twice };
}

/** A larger group is dropped if an earlier one of its cause contains it, or the analysis could grow quadratically. */
const LARGE_GROUP = 50;

export function groupsOf(relations: Relations, conflicts: Conflict[]): ConflictGroup[] {
  const large: { cause: Cause; set: UnitSet }[] = [];
  const names = (set: UnitSet): string => shortList(nodesIn(relations, set), SHOWN);
  return conflicts.flatMap(({ cause, these, those, reason }) => {
    const set = these | those;
    if (indexesIn(set).length > LARGE_GROUP) {
      if (large.some((group) => group.cause === cause && (group.set | set) === group.set)) return [];
      large.push({ cause, set });
    }
    return [{ cause, nodes: nodesIn(relations, set), reason: reason(names(these), names(those)) }];
  });
}
