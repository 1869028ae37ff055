// Every conflict that `conflictBetween` would find, by cause rather than by pair.
import { someOf } from '../text/excerpt';
import { listedWrites, type Conflict } from './independence';
import { lockFilesOf } from './lock-files';
import type { Footprint } from './model';
import { patternsOverlap, startOf } from './patterns';
import { isSingle, nodesIn, placesIn, setOf, type Relations, type UnitSet } from './relations';

/** Each of `these` conflicts with each of `those`. */
export interface Clash {
  cause: Conflict['cause'];
  these: UnitSet;
  those: UnitSet;
  reason: (these: string, those: string) => string;
  /** Set when one file is the whole cause. */
  sharedFile?: string;
}

export interface ConflictGroup {
  cause: Conflict['cause'];
  nodes: string[];
  reason: string;
}

const SHOWN = 5;

function holdersOf({ left }: Relations, held: (footprint: Footprint) => string[]): Map<string, UnitSet> {
  const holders = new Map<string, UnitSet>();
  left.forEach(({ footprint }, place) => {
    for (const name of held(footprint)) holders.set(name, (holders.get(name) ?? 0n) | setOf(place));
  });
  return holders;
}

/** Lock files go without saying beside their manifests. */
function withoutImplied(patterns: string[]): string[] {
  const implied = new Set(patterns.flatMap(lockFilesOf));
  return patterns.filter((pattern) => !implied.has(pattern));
}

function loners({ left, all }: Relations, optimistic: boolean): Clash[] {
  const loner = (cause: Clash['cause'], is: (footprint: Footprint) => boolean, why: string): Clash => ({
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
  [...holdersOf(relations, ({ resources }) => resources)].map(([resource, holders]) => ({
    cause: 'resource',
    these: holders,
    those: holders,
    reason: () => `They share the resource ${resource}.`,
  }));

function sharedPatterns(writers: Map<string, UnitSet>): Clash[] {
  // Keyed by text: a Map hashes only the low bits of a bigint.
  const byWriters = new Map<string, string[]>();
  for (const [pattern, set] of writers) {
    if (isSingle(set)) continue;
    const key = set.toString(32);
    if (!byWriters.get(key)?.push(pattern)) byWriters.set(key, [pattern]);
  }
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

/** For each pattern, the later ones that overlap it. Sorted by their starts, the only candidates follow it directly. */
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
  const writers = holdersOf(relations, listedWrites);
  const readers = holdersOf(relations, ({ reads }) => reads);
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
  for (const [pattern, others] of overlapsAmong([...new Set([...writers.keys(), ...readers.keys()])])) {
    add('files', pattern, written, others, written);
    add('reads', pattern, read, [pattern, ...others], written);
    add('reads', pattern, written, others, read);
  }
  return clashes;
}

/** Units that dependencies already keep apart are left out. */
export function clashesOf(relations: Relations, optimistic: boolean): Clash[] {
  const facing = (side: UnitSet, other: UnitSet): UnitSet =>
    side & placesIn(other).reduce((set, place) => set | relations.unordered[place]!, 0n);
  return [...loners(relations, optimistic), ...sharedResources(relations), ...fileClashes(relations)].flatMap(
    (clash) => {
      const those = facing(clash.those, clash.these);
      return those === 0n ? [] : [{ ...clash, those, these: facing(clash.these, those) }];
    },
  );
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

/** Past this size, a group adds nothing to one that already names all of its nodes, and would make the record quadratic. */
const LARGE_GROUP = 50;

export function groupsOf(relations: Relations, clashes: Clash[]): ConflictGroup[] {
  const large: { cause: Clash['cause']; set: UnitSet }[] = [];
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
