// Every conflict that `conflictBetween` would find, by cause rather than by pair.
import { someOf } from '../text/excerpt';
import { groupBy, unique } from './collections';
import { listedWrites } from './independence';
import { lockFilesOf } from './lock-files';
import type { Footprint } from './model';
import { patternsOverlap, startOf } from './patterns';
import { isSingle, nodesIn, placesIn, setOf, type Relations, type UnitSet } from './relations';

type Cause = 'exclusive' | 'not_idempotent' | 'no_files' | 'resource' | 'files' | 'reads';

/** Each of `these` conflicts with each of `those`. */
export interface Clash {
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
  left.forEach(({ footprint }, place) => {
    for (const name of namesOf(footprint)) units.set(name, (units.get(name) ?? 0n) | setOf(place));
  });
  return units;
}

/** Drops the lock files that a listed manifest implies. */
function withoutImplied(patterns: string[]): string[] {
  const implied = new Set(patterns.flatMap(lockFilesOf));
  return patterns.filter((pattern) => !implied.has(pattern));
}

function loners({ left, all }: Relations, optimistic: boolean): Clash[] {
  const loner = (cause: Cause, is: (footprint: Footprint) => boolean, why: string): Clash => ({
    cause,
    these: left.reduce((set, { footprint }, place) => (is(footprint) ? set | setOf(place) : set), 0n),
    those: all,
    reason: (these) => `Nothing may run beside ${these}: ${why}`,
  });
  return [
    loner('exclusive', ({ exclusive }) => exclusive, 'exclusive.'),
    loner('not_idempotent', ({ idempotent }) => !idempotent, 'not idempotent.'),
    loner(
      'no_files',
      ({ writes }) => !optimistic && writes === 'anywhere',
      'no files are listed, so any may be written.',
    ),
  ];
}

const sharedResources = (relations: Relations): Clash[] =>
  [...unitsByName(relations, ({ resources }) => resources)].map(([resource, holders]) => ({
    cause: 'resource',
    these: holders,
    those: holders,
    reason: () => `They share the resource ${resource}.`,
  }));

function sharedPatterns(writers: Map<string, UnitSet>): Clash[] {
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
      reason: () => `They write ${someOf(patterns, SHOWN)}.`,
      sharedFile: patterns.length === 1 && !/[*?{]/.test(patterns[0]!) ? patterns[0] : undefined,
    };
  });
}

/** For each pattern, the later ones that overlap it. Once sorted by prefix, all candidates directly follow it. */
function overlapsAmong(patterns: string[]): [string, string[]][] {
  const sorted = patterns
    .map((pattern) => ({ pattern, start: startOf(pattern) }))
    .sort((a, b) => (a.start < b.start ? -1 : Number(a.start > b.start)));
  return sorted.map(({ pattern, start }, index) => {
    const others: string[] = [];
    for (let next = index + 1; sorted[next]?.start.startsWith(start); next++) {
      if (patternsOverlap(pattern, sorted[next]!.pattern)) others.push(sorted[next]!.pattern);
    }
    return [pattern, others];
  });
}

function fileClashes(relations: Relations): Clash[] {
  const writers = unitsByName(relations, listedWrites);
  const readers = unitsByName(relations, ({ reads }) => reads);
  const clashes = sharedPatterns(writers);
  type Side = { holders: Map<string, UnitSet>; verb: string };
  const written: Side = { holders: writers, verb: 'written' };
  const read: Side = { holders: readers, verb: 'read' };
  const add = (cause: 'files' | 'reads', pattern: string, one: Side, candidates: string[], other: Side): void => {
    const these = one.holders.get(pattern);
    if (these === undefined) return;
    const patterns = candidates.filter((candidate) => other.holders.has(candidate));
    if (patterns.length === 0) return;
    const those = patterns.reduce((set, candidate) => set | other.holders.get(candidate)!, 0n);
    const named = someOf(withoutImplied(patterns), SHOWN);
    const reason = (a: string, b: string): string =>
      `${pattern} (${one.verb} by ${a}) overlaps ${named} (${other.verb} by ${b}).`;
    clashes.push({ cause, these, those, reason });
  };
  for (const [pattern, others] of overlapsAmong(unique([...writers.keys(), ...readers.keys()]))) {
    add('files', pattern, written, others, written);
    add('reads', pattern, read, [pattern, ...others], written);
    add('reads', pattern, written, others, read);
  }
  return clashes;
}

/** Leaves out units that cannot overlap anyway, because one depends on the other. */
export function clashesOf(relations: Relations, optimistic: boolean): Clash[] {
  const unorderedWith = (set: UnitSet): UnitSet =>
    placesIn(set).reduce((found, place) => found | relations.unordered[place]!, 0n);
  const all = [...loners(relations, optimistic), ...sharedResources(relations), ...fileClashes(relations)];
  return all.flatMap((clash) => {
    const those = clash.those & unorderedWith(clash.these);
    return those === 0n ? [] : [{ ...clash, those, these: clash.these & unorderedWith(those) }];
  });
}

/** For each unit, those that it conflicts with, and those that it conflicts with for more than one cause. */
export function rivalsOf({ unordered }: Relations, clashes: Clash[]): { rivals: UnitSet[]; twice: UnitSet[] } {
  const rivals = unordered.map(() => 0n);
  const twice = [...rivals];
  const add = (side: UnitSet, other: UnitSet): void => {
    for (const place of placesIn(side)) {
      const found = other & unordered[place]!;
      twice[place]! |= rivals[place]! & found;
      rivals[place]! |= found;
    }
  };
  for (const { these, those } of clashes) {
    add(these, those);
    if (these !== those) add(those, these);
  }
  return { rivals, twice };
}

/** A larger group is dropped if an earlier one of its cause contains it, or the analysis could grow quadratically. */
const LARGE_GROUP = 50;

export function groupsOf(relations: Relations, clashes: Clash[]): ConflictGroup[] {
  const large: { cause: Cause; set: UnitSet }[] = [];
  const names = (set: UnitSet): string => someOf(nodesIn(relations, set), SHOWN);
  return clashes.flatMap(({ cause, these, those, reason }) => {
    const set = these | those;
    if (placesIn(set).length > LARGE_GROUP) {
      if (large.some((group) => group.cause === cause && (group.set | set) === group.set)) return [];
      large.push({ cause, set });
    }
    return [{ cause, nodes: nodesIn(relations, set), reason: reason(names(these), names(those)) }];
  });
}
