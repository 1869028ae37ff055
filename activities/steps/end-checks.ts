// The checks at the end of a run, in a new workspace with a fresh setup. If they fail, the first commit that fails is
// found by bisection.
import { changesBetween } from '../../src/git/contents';
import { landedBetween } from '../../src/git/trailers';
import { wholeTreeNames } from '../../src/policy/checks';
import { itemAt } from '../../src/policy/outline';
import type { Landed } from '../../src/policy/run/reducer';
import { reusedSteps } from '../../src/policy/setup';
import { blockingFailures } from '../../src/policy/work/verify';
import type { CheckFailure, CheckResult, FirstFailure } from '../../src/policy/work/work';
import type { Operation } from '../operations';
import { type ChecksInput, runChecks } from './checks';
import { commandName } from './run-command';

const MAX_SUSPECTS = 10;

/** Where the search starts. A check that failed on the base says nothing of the commits before the one that mended it. */
async function firstToPass({ store, units }: Operation, commits: Landed[], failures: CheckFailure[]): Promise<number> {
  for (const [position, { nodes }] of commits.entries()) {
    const unit = units.get(nodes.at(-1) ?? '');
    const passed = (unit && (await store.readAccount(unit.id)))?.checks ?? [];
    if (failures.some(({ name }) => passed.includes(name))) return position > 1 ? position : 0;
  }
  return 0;
}

async function findFirstFailure(
  operation: Operation,
  input: ChecksInput,
  atTip: CheckFailure[],
): Promise<FirstFailure> {
  const { run, plan, graph } = operation;
  const commits = [{ commit: plan.base, nodes: [] }, ...(await landedBetween(run.refs, plan.base, input.commit))];
  // Another check may have been failing, and excused, when an earlier commit landed.
  const others = wholeTreeNames(graph).filter((name) => !atTip.some((failure) => failure.name === name));
  let [low, high, failures] = [await firstToPass(operation, commits, atTip), commits.length - 1, atTip];
  while (low < high) {
    const middle = (low + high) >> 1;
    const { commit } = itemAt(commits, middle);
    const probe = { ...operation, key: `${operation.key}.${commit.slice(0, 12)}` };
    const found = blockingFailures(
      (await runChecks(probe, { ...input, commit, knownFailing: others })).failures,
      others,
    );
    if (found.length > 0) [high, failures] = [middle, found];
    else low = middle + 1;
  }
  if (high === 0) return { kind: 'base' };
  const { commit, nodes } = itemAt(commits, high);
  const changed = (await changesBetween(run.refs, `${commit}^`, commit)).map(({ path }) => path);
  const reused = reusedSteps(graph.workspace.setup, changed).map((step) => commandName(step.run));
  const failed = reused.filter((step) => failures.some(({ of, name }) => of === 'setup' && name === step));
  return { kind: 'commit', commit, nodes, suspects: (failed.length > 0 ? failed : reused).slice(0, MAX_SUSPECTS) };
}

export async function runEndChecks(operation: Operation, input: ChecksInput): Promise<CheckResult> {
  // Each has passed on this tree, or is known to fail. So one that fails now gets a second run, as a flake would.
  const result = await runChecks(operation, { ...input, passedBefore: wholeTreeNames(operation.graph) });
  const failures = blockingFailures(result.failures, input.knownFailing === 'all' ? [] : input.knownFailing);
  if (failures.length === 0) return result;
  return { ...result, firstFailure: await findFirstFailure(operation, input, failures) };
}
