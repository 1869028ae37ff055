// The train: each waiting commit is checked on top of those ahead of it, all at once, and the tip moves in order.
import { isReadOnly, itemAt } from '../outline';
import { blocked, fixRound } from '../work/rounds';
import { owns } from '../work/scope';
import { afterFailures, blockingFailures, resultFor, withChecks } from '../work/verify';
import { type CheckResult, savedOf, type Task, withAccount, type Work } from '../work/work';
import { isActive, type RunState } from './state';

/** A node's commit, put on a parent. With nothing to add, `commit` is that parent. */
export type Candidate =
  | { kind: 'built'; commit: string; tree: string }
  | { kind: 'conflict'; files: string[] }
  | { kind: 'forbidden'; files: string[] };

/** The parent for the node's commit. Undefined while an entry ahead of it has yet to be built or rebuilt. */
export function parentOf({ train, tip }: RunState, node: string): string | undefined {
  let parent = tip;
  for (const entry of train) {
    if (entry.node === node) return parent;
    if (entry.built?.parent !== parent) return undefined;
    parent = entry.built.candidate;
  }
  return undefined;
}

export const isFirst = ({ train }: RunState, node: string): boolean => train[0]?.node === node;

/** Work that already sits on the parent is its own candidate. */
export function readyCandidate(work: Work, parent: string): Candidate | undefined {
  const { base, commit, tree } = savedOf(work);
  return base === parent && tree !== '' ? { kind: 'built', commit, tree } : undefined;
}

/** A landing needs the whole-tree checks as well as the node's own. */
export const knownChecks = (task: Task, work: Work, tree: string): CheckResult | undefined =>
  resultFor(task, work, tree, task.rules.hasWholeTreeChecks && !isReadOnly(task.unit));

/** The work, ready to land if no failure blocks it, or else sent back. */
export function afterLandingChecks(
  task: Task,
  before: Work,
  checks: CheckResult,
  knownFailing: readonly string[],
): Work {
  const work = withChecks(before, checks);
  const failures = blockingFailures(checks.failures, knownFailing);
  // The result is for the candidate's tree, not the work's own, so it is dropped.
  if (failures.length > 0) return afterFailures(task, { ...work, checks: undefined }, failures);
  return withAccount(work, { checks: checks.passed, files: savedOf(work).files });
}

export function afterRejectedCandidate(
  task: Task,
  work: Work,
  { kind, files }: Exclude<Candidate, { kind: 'built' }>,
): Work {
  if (kind === 'conflict') return fixRound(task, work, [{ kind, files }]);
  return blocked(work, `On the new tip it would change what may never land: ${files.join(', ')}.`);
}

/** Whether it wrote, unapproved, a file that another active node owns. Assumed so if `stray` was cut short. */
export function writesOthersFiles(state: RunState, node: string, work: Work): boolean {
  const { stray, strayCount, commit } = savedOf(work);
  if (strayCount === 0 || work.approved.scope === commit) return false;
  return state.nodes.some((other, position) => {
    if (!isActive(other) || other.id === node) return false;
    const { footprint } = itemAt(state.outline.units, position);
    return strayCount > stray.length || stray.some((path) => owns(footprint, path));
  });
}
