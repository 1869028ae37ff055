// Checks run in a workspace that no agent has touched. A pass stands for the tree that it ran on.
import { type Suite, suitesOf } from '../../src/policy/checks';
import type { CheckResult } from '../../src/policy/work/work';
import { keyOf } from '../../src/text/key';
import { treeOf } from '../../src/git/commits';
import { needCommits, type PlanRef, poolOf, type RunContext, unitOf } from '../context';
import { hashOf } from '../../src/os/hash';
import { type Operation, keep, recall } from '../operations';
import { isNew, lease } from '../../src/workspaces';
import { atDesk, clearDesk, type Desk, layDesk } from './prepare-workspace';
import { stopJobs } from './stop';
import { type Outcome, runSuite, stops } from './check-suite';

export interface ChecksInput extends PlanRef {
  /** Null: the run's own checks, on the base or at the end. */
  node: string | null;
  /** Tells apart the times that the same tree is checked on purpose, as after a person's `retry`. */
  occasion: string;
  commit: string;
  tree?: string;
  wholeTree: boolean;
  /** Failures of these stop no later check. On the base none does, so that each red check is known. */
  knownFailing: string[] | 'all';
  passedBefore: string[];
  /** On the base: the nodes that will start once it has passed. */
  next?: string[];
}

export const checksKey = ({ node, occasion, commit, tree, wholeTree, plan }: ChecksInput): string =>
  `${keyOf(node ?? 'run')}.checks.${hashOf([occasion, tree ?? commit, wholeTree, plan])}`;

export const checksDesk = (context: RunContext, node: string | null): Desk => ({
  pool: poolOf(context, 'checks'),
  holder: node ?? 'run',
  node,
});

/** The pool may give the workspace to another node, so a check that no worker adopted must not go on in it. */
export async function clearChecksDesk({ run }: RunContext, desk: Desk): Promise<void> {
  await stopJobs(run, ({ node, kind }) => node === desk.node && kind === 'check');
  await clearDesk(desk);
}

/** Gets a workspace ready for the node's checks while its agent works, so that they need not wait for a setup. */
export function warmChecks(operation: Operation, node: string, commit: string): void {
  if (operation.graph.checks.length === 0 && unitOf(operation, node).members.every(({ checks }) => checks.length === 0))
    return;
  operation.meanwhile(`${keyOf(node)}.warm`, (aside) => {
    const desk = checksDesk(aside, node);
    return atDesk(desk, async () => {
      const workspace = await lease(desk.pool, desk.holder);
      if ((await isNew(workspace)) || desk.pool.setup.length > 0) await layDesk(aside, desk, commit);
    });
  });
}

const merge = (outcomes: Outcome[]): Outcome => ({
  passed: outcomes.flatMap(({ passed }) => passed),
  failures: outcomes.flatMap(({ failures }) => failures),
  flakes: outcomes.flatMap(({ flakes }) => flakes),
});

export async function runChecks(operation: Operation, order: ChecksInput): Promise<CheckResult> {
  const { node, commit, wholeTree } = order;
  await needCommits(operation, commit);
  const tree = order.tree ?? (await treeOf(operation.run.refs, commit));
  const suites = suitesOf(
    node === null ? [] : unitOf(operation, node).members,
    wholeTree ? operation.graph.checks : [],
  );
  // On the base the setup is tried even where no check would need it.
  if (suites.length === 0 && order.knownFailing === 'all') suites.push({ of: 'whole_tree', stages: [] });
  const desk = checksDesk(operation, node);
  return atDesk(
    desk,
    async () => {
      const outcomes: Outcome[] = [];
      for (const suite of suites) {
        if (stops(order, merge(outcomes).failures)) break;
        outcomes.push(await outcomeOf(operation, order, suite, tree));
      }
      await clearChecksDesk(operation, desk);
      return { tree, wholeTree, ...merge(outcomes) };
    },
    operation.signal,
  );
}

async function outcomeOf(operation: Operation, order: ChecksInput, suite: Suite, tree: string): Promise<Outcome> {
  const checks = suite.stages.flat();
  const whose = suite.of === 'own' ? order.node : null;
  const pass = `passed.${tree}.${hashOf([whose, checks.map(({ run }) => run), operation.graph.workspace])}`;
  if (recall(operation, pass)) return { passed: checks.map(({ name }) => name), failures: [], flakes: [] };
  const outcome = await runSuite(operation, order, suite, checksDesk(operation, order.node));
  if (outcome.failures.length === 0) await keep(operation, pass, true);
  return outcome;
}
