// Which checks run, and in what order.
import { groupBy } from '../graph/collections';
import type { Autofix, Check, Graph, GraphNode } from '../graph/model';
import { head, oneLine } from '../text/excerpt';
import type { ExcusedEdits } from './status';

const MAX_EXCUSED = 20;

export interface PlannedCheck extends Check {
  of: 'own' | 'whole_tree';
}

/** Checks that share one clean checkout, since a later one may need what an earlier one built. */
export interface Suite {
  of: PlannedCheck['of'];
  stages: PlannedCheck[][];
}

/** A check with no `stage` runs alone. Numbered stages run lowest first, in the positions where stages first appear. */
export function stagesOf<C extends Check>(checks: readonly C[]): C[][] {
  const groups = groupBy(checks, (check) => check.stage ?? check);
  const ascending = [...groups.keys()].filter((key) => typeof key === 'number').sort((a, b) => a - b);
  return [...groups].map(([key, group]) => (typeof key === 'number' ? groups.get(ascending.shift()!)! : group));
}

/** Results are looked up by name, so names are made short and distinct. */
function named(checks: readonly Check[]): Check[] {
  const names = checks.map(({ name }) => head(oneLine(name), 200));
  return checks.map((check, position) => {
    const name = names[position] ?? '';
    const earlier = names.slice(0, position).filter((other) => other === name).length;
    return { ...check, name: earlier > 0 ? `${name} (${earlier + 1})` : name };
  });
}

export function suitesOf(members: readonly GraphNode[], wholeTree: readonly Check[]): Suite[] {
  const runs = (checks: readonly Check[], { run }: Check): boolean => checks.some((check) => check.run === run);
  const own = members.reduce<Check[]>(
    (all, { checks }) => [...all, ...checks.filter((check) => !runs(all, check))],
    [],
  );
  // If the whole-tree checks include all the node's own, those run only there. They stay `own`, so they always block.
  const repeated = own.every((check) => runs(wholeTree, check));
  const ownChecks = named(repeated ? [] : own).map((check): PlannedCheck => ({ ...check, of: 'own' }));
  const others = named(wholeTree).map((check): PlannedCheck => ({
    ...check,
    of: runs(own, check) ? 'own' : 'whole_tree',
  }));
  const suites: Suite[] = [
    { of: 'own', stages: stagesOf(ownChecks) },
    { of: 'whole_tree', stages: stagesOf(others) },
  ];
  return suites.filter(({ stages }) => stages.length > 0);
}

export const wholeTreeNames = ({ checks }: Graph): string[] => named(checks).map(({ name }) => name);

/** A failure that may be a flake, or caused by a concurrent check, is rerun alone before an agent is blamed. */
export const deservesSecondRun = (check: Check, overlapped: boolean, passedBefore: readonly string[]): boolean =>
  overlapped || passedBefore.includes(check.name);

/** A node's own commands come first: what they generate is then formatted by the graph's. */
export const autofixOf = (graph: Graph, members: readonly GraphNode[]): Autofix[] => [
  ...new Map([...members, graph].flatMap(({ autofix = [] }) => autofix.map((one) => [one.run, one]))).values(),
];

export function unexcused(edited: readonly string[], onBase: readonly string[]): string[] {
  const excused = new Set(onBase);
  return edited.filter((path) => !excused.has(path));
}

export function excusedEditsOf(stage: readonly Check[], onBase: readonly string[]): ExcusedEdits[] {
  if (onBase.length === 0) return [];
  const check = head(stage.map(({ name }) => name).join(', '), 200);
  return [{ check, files: onBase.slice(0, MAX_EXCUSED).map((path) => head(path, 200)), count: onBase.length }];
}

/** Each check is listed once. */
export function withExcusedEdits(known: ExcusedEdits[] = [], found: ExcusedEdits[] = []): ExcusedEdits[] | undefined {
  const all = [...new Map([...known, ...found].map((edits) => [edits.check, edits])).values()];
  return all.length > 0 ? all.slice(0, MAX_EXCUSED) : undefined;
}
