// Checks run in a workspace that no agent has touched. A pass is remembered for the tree that it ran on.
import { treeOf } from '../../src/git/commits';
import { hashOf } from '../../src/os/hash';
import { type Suite, suitesOf } from '../../src/policy/checks';
import type { CheckResult } from '../../src/policy/work/work';
import { loadResult, saveResult } from '../../src/store/results';
import { safeKey } from '../../src/text/key';
import { type PlanRef, requireCommits, unitOf } from '../context';
import type { Operation } from '../operations';
import { runSuite, stopsLaterChecks, type SuiteInput, type SuiteOutcome } from './check-suite';
import { checksLease, releaseChecksWorkspace } from './leases';

export interface ChecksInput extends PlanRef, SuiteInput {
  /** Part of the key. It differs when the same tree is checked again on purpose, as after a person's `retry`. */
  occasion: string;
  tree?: string;
  /** Whether the whole-tree checks run too, besides the node's own. */
  wholeTree: boolean;
  /** On the base: the nodes that will start once it has passed. */
  next?: string[];
}

export const checksKey = ({ node, occasion, commit, tree, wholeTree, plan }: ChecksInput): string =>
  `${safeKey(node ?? 'run')}.checks.${hashOf([occasion, tree ?? commit, wholeTree, plan])}`;

const merge = (outcomes: SuiteOutcome[]): SuiteOutcome => ({
  passed: outcomes.flatMap(({ passed }) => passed),
  failures: outcomes.flatMap(({ failures }) => failures),
  flakes: outcomes.flatMap(({ flakes }) => flakes),
});

export async function runChecks(operation: Operation, input: ChecksInput): Promise<CheckResult> {
  const { node, commit, wholeTree } = input;
  await requireCommits(operation, commit);
  const tree = input.tree ?? (await treeOf(operation.run.refs, commit));
  const suites = suitesOf(
    node === null ? [] : unitOf(operation, node).members,
    wholeTree ? operation.graph.checks : [],
  );
  // On the base the setup is tried even where no check would need it.
  if (suites.length === 0 && input.knownFailing === 'all') suites.push({ of: 'whole_tree', stages: [] });
  const lease = checksLease(operation, node);
  const runSuites = async (): Promise<CheckResult> => {
    const outcomes: SuiteOutcome[] = [];
    for (const suite of suites) {
      if (stopsLaterChecks(input, merge(outcomes).failures)) break;
      outcomes.push(await runUnlessPassed(operation, input, suite, tree));
    }
    await releaseChecksWorkspace(operation, lease);
    return { tree, wholeTree, ...merge(outcomes) };
  };
  return lease.use(runSuites, operation.signal);
}

async function runUnlessPassed(
  operation: Operation,
  input: ChecksInput,
  suite: Suite,
  tree: string,
): Promise<SuiteOutcome> {
  const checks = suite.stages.flat();
  const node = suite.of === 'own' ? input.node : null;
  const key = `passed.${tree}.${hashOf([node, checks.map(({ run }) => run), operation.graph.workspace])}`;
  if (loadResult(operation.run, key)) return { passed: checks.map(({ name }) => name), failures: [], flakes: [] };
  const outcome = await runSuite(operation, input, suite);
  if (outcome.failures.length === 0) await saveResult(operation.run, key, true);
  return outcome;
}
