// Checks run in a workspace that no agent has touched. A pass is remembered for the tree that it ran on.
import { treeOf } from '../../src/git/commits';
import { gitIn } from '../../src/git/git';
import { hashOf } from '../../src/os/hash';
import { type Suite, suitesOf, withExcusedEdits } from '../../src/policy/checks';
import { type Difference, type Lack, likelyLacks } from '../../src/policy/lacks';
import type { ExcusedEdits } from '../../src/policy/status';
import type { CheckFailure, CheckResult } from '../../src/policy/work/work';
import { loadResult, saveResult } from '../../src/store/results';
import { safeKey } from '../../src/text/key';
import { differencesFromCheckout } from '../../src/workspaces/differences';
import { findWorkspace } from '../../src/workspaces/pool';
import { skippedSteps } from '../../src/workspaces/setup';
import { type PlanRef, requireCommits, unitOf } from '../context';
import type { Operation } from '../operations';
import { runSuite, stopsLaterChecks, type SuiteInput, type SuiteOutcome } from './check-suite';
import { checksLease, releaseChecksWorkspace, type WorkspaceLease } from './leases';
import { commandName } from './run-command';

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
  excusedEdits: withExcusedEdits(outcomes.flatMap(({ excusedEdits = [] }) => excusedEdits)),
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
    const outcome = merge(outcomes);
    const lacks =
      input.knownFailing === 'all' ? await findLacks(operation, lease, commit, outcome.failures) : undefined;
    const failures = await Promise.all(outcome.failures.map((one) => withSetupCause(operation, lease, input, one)));
    await releaseChecksWorkspace(operation, lease);
    return { tree, wholeTree, ...outcome, failures, lacks };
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
  const pass = input.fresh ? undefined : loadResult<true | ExcusedEdits[]>(operation.run, key);
  const passed = checks.map(({ name }) => name);
  if (pass) return { passed, failures: [], flakes: [], excusedEdits: pass === true ? [] : pass };
  const outcome = await runSuite(operation, input, suite);
  if (outcome.failures.length === 0) await saveResult(operation.run, key, outcome.excusedEdits);
  return outcome;
}

/** For the gate on a red base: what the checkout has, and the failures point to, that the workspace lacks. */
async function findLacks(
  { run, env }: Operation,
  { pool, holder }: WorkspaceLease,
  commit: string,
  failures: CheckFailure[],
): Promise<Lack[] | undefined> {
  const workspace = failures.length > 0 && (await findWorkspace(pool, holder));
  if (!workspace) return undefined;
  const differences = await differencesFromCheckout(run.refs, env, workspace, commit);
  const skipped = skippedSteps(pool, workspace).map((step): Difference => ({
    lack: { kind: 'skipped_setup', name: `\`${commandName(step.run)}\`` },
    words: [],
    isNamedInCode: true,
  }));
  // A setup that failed has made nothing, so what it would have made is no news.
  const setupFailed = failures.some(({ of }) => of === 'setup');
  return likelyLacks(
    [...skipped, ...differences].filter(
      ({ lack }) => !setupFailed || !['dependencies', 'variable'].includes(lack.kind),
    ),
    failures.flatMap(({ name, how, output }) => [name, how, output]).join('\n'),
  );
}

/**
 * A step that builds from the source, as npm's `prepare` does, fails when the node's work is broken. One that fails
 * without that work too, as when a registry is down, is not the agent's to mend.
 */
async function withSetupCause(
  operation: Operation,
  lease: WorkspaceLease,
  { node, commit, fresh }: ChecksInput,
  failure: CheckFailure,
): Promise<CheckFailure> {
  if (failure.of !== 'setup' || node === null || fresh || commit === operation.plan.base) return failure;
  const parent = await gitIn(operation.run.refs, ['rev-parse', `${commit}^`]);
  return (await lease.prepare(operation, parent)).failure ? failure : { ...failure, cause: 'commit' };
}
