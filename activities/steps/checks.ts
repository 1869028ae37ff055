// Checks run in a workspace that no agent has touched. A pass stands for the tree that it ran on.
import { deservesSecondRun, type PlannedCheck, type Suite, suitesOf } from '../../src/policy/checks';
import { blockingFailures } from '../../src/policy/work/verify';
import type { CheckFailure, CheckResult } from '../../src/policy/work/work';
import { keyOf } from '../../src/text/key';
import { treeOf } from '../git/commits';
import { inTurn } from '../git/turns';
import { needCommits, type OnPlan, poolOf, type RunContext, unitOf } from '../host/context';
import { hashOf } from '../host/hash';
import { type Errand, keep, recall } from '../host/errands';
import { hasStarted } from '../jobs/job';
import { isNew, lease } from '../workspaces';
import { clearDesk, type Desk, findDesk, layDesk, leaveNote } from './desk';
import { failureOf, MAX_LOSSES, runShell, succeeded, vanished } from './shell';
import { stopJobs } from './stop';

export interface ChecksOrder extends OnPlan {
  /** Null: the run's own checks, on the base or at the end. */
  node: string | null;
  /** Tells apart the times that the same tree is checked on purpose, as after a person's `retry`. */
  occasion: string;
  commit: string;
  tree?: string;
  wholeTree: boolean;
  /** Failures of these stop no later check. On the base none does, so that each red check is known. */
  excused: string[] | 'all';
  passedBefore: string[];
  /** On the base: the nodes that will start once it has passed. */
  next?: string[];
}

type Outcome = Pick<CheckResult, 'passed' | 'failures' | 'flakes'>;

const DEFAULT_CAP = 8;

export const checksKey = ({ node, occasion, commit, tree, wholeTree, plan }: ChecksOrder): string =>
  `${keyOf(node ?? 'run')}.checks.${hashOf([occasion, tree ?? commit, wholeTree, plan])}`;

export const checksDesk = (context: RunContext, node: string | null): Desk => ({
  pool: poolOf(context, 'checks'),
  holder: node ?? 'run',
  node,
});

/** One errand at a time uses a desk. */
export const atDesk = <T>({ pool, holder }: Desk, work: () => Promise<T>): Promise<T> =>
  inTurn(`${pool.dir} ${holder}`, work);

/** Gets a workspace ready for the node's checks while its agent works, so that they need not wait for a setup. */
export function warmChecks(errand: Errand, node: string, commit: string): void {
  if (errand.graph.checks.length === 0 && unitOf(errand, node).members.every(({ checks }) => checks.length === 0))
    return;
  errand.meanwhile(`${keyOf(node)}.warm`, (aside) => {
    const desk = checksDesk(aside, node);
    return atDesk(desk, async () => {
      const workspace = await lease(desk.pool, desk.holder);
      if ((await isNew(workspace)) || desk.pool.setup.length > 0) await layDesk(aside, desk, commit);
    });
  });
}

const stops = ({ excused }: ChecksOrder, failures: CheckFailure[]): boolean =>
  excused === 'all' ? failures.some(({ of }) => of === 'setup') : blockingFailures(failures, excused).length > 0;

const merge = (outcomes: Outcome[]): Outcome => ({
  passed: outcomes.flatMap(({ passed }) => passed),
  failures: outcomes.flatMap(({ failures }) => failures),
  flakes: outcomes.flatMap(({ flakes }) => flakes),
});

export async function runChecks(errand: Errand, order: ChecksOrder): Promise<CheckResult> {
  const { node, commit, wholeTree } = order;
  await needCommits(errand, commit);
  const tree = order.tree ?? (await treeOf(errand.run.refs, commit));
  const suites = suitesOf(node === null ? [] : unitOf(errand, node).members, wholeTree ? errand.graph.checks : []);
  // On the base the setup is tried even where no check would need it.
  if (suites.length === 0 && order.excused === 'all') suites.push({ of: 'whole_tree', stages: [] });
  const desk = checksDesk(errand, node);
  return atDesk(desk, async () => {
    const outcomes: Outcome[] = [];
    for (const suite of suites) {
      if (stops(order, merge(outcomes).failures)) break;
      outcomes.push(await outcomeOf(errand, order, suite, tree));
    }
    await clearDesk(desk);
    return { tree, wholeTree, ...merge(outcomes) };
  });
}

async function outcomeOf(errand: Errand, order: ChecksOrder, suite: Suite, tree: string): Promise<Outcome> {
  const checks = suite.stages.flat();
  const whose = suite.of === 'own' ? order.node : null;
  const pass = `passed.${tree}.${hashOf([whose, checks.map(({ run }) => run), errand.graph.workspace])}`;
  if (recall(errand, pass)) return { passed: checks.map(({ name }) => name), failures: [], flakes: [] };
  const name = `${errand.key}.${suite.of}`;
  const outcome = recall<Outcome>(errand, name) ?? (await runSuite(errand, order, suite, name));
  await (outcome.failures.length === 0 ? keep(errand, pass, true) : keep(errand, name, outcome));
  return outcome;
}

async function runSuite(errand: Errand, order: ChecksOrder, suite: Suite, name: string, go = 1): Promise<Outcome> {
  const desk = checksDesk(errand, order.node);
  const sitting = `${name}.${go}`;
  const found = await findDesk<{ sitting: string }>(desk);
  let workspace = found?.note.sitting === sitting ? found.workspace : undefined;
  if (!workspace) {
    // Later checks may need what earlier ones built, so a suite whose workspace has moved on starts over.
    if (hasStarted(errand.job(`${sitting}.1.1`))) return runSuite(errand, order, suite, name, go + 1);
    // A candidate may have been given up while no worker was there to stop its checks.
    await stopJobs(errand.run, ({ node, kind }) => node === order.node && kind === 'check');
    const laid = await layDesk(errand, desk, order.commit);
    if (laid.failure) return { passed: [], failures: [laid.failure], flakes: [] };
    workspace = laid.workspace;
    await leaveNote(workspace, desk, { sitting });
  }
  const { path } = workspace;
  const outcomes: Outcome[] = [];
  for (const [stage, checks] of suite.stages.entries()) {
    if (stops(order, merge(outcomes).failures)) break;
    const running = checks.map((check, place) =>
      runCheck(errand, order, check, `${sitting}.${stage + 1}.${place + 1}`, path),
    );
    await Promise.allSettled(running);
    outcomes.push(...(await Promise.all(running)));
  }
  return merge(outcomes);
}

async function runCheck(
  errand: Errand,
  order: ChecksOrder,
  check: PlannedCheck,
  name: string,
  cwd: string,
): Promise<Outcome> {
  const { node } = order;
  const holds = node === null ? [] : unitOf(errand, node).footprint.resources;
  const cap = errand.graph.policy.maxConcurrentChecks ?? DEFAULT_CAP;

  async function attempt(
    job: string,
    alone: boolean,
    losses = 0,
  ): Promise<{ failure?: CheckFailure; overlapped: boolean }> {
    const dir = errand.job(losses === 0 ? job : `${job}-${losses + 1}`);
    const need = { dir, holder: `${order.run} ${node}`, holds, resources: check.resources, check: { cap, alone } };
    const label = { node, kind: 'check' as const, title: check.name, resources: [...holds, ...check.resources] };
    const { end, turn } = await errand.turns.during(need, errand.signal, async (turn) => ({
      end: await runShell(errand, { dir, command: check, cwd, label }),
      turn,
    }));
    if (vanished(end) && losses < MAX_LOSSES) return attempt(job, alone, losses + 1);
    return { failure: succeeded(end) ? undefined : failureOf(errand, check, dir, end), overlapped: turn.overlapped };
  }

  const first = await attempt(name, false);
  const excused = first.failure && order.excused !== 'all' && !stops(order, [first.failure]);
  const again = first.failure && !excused && deservesSecondRun(check, first.overlapped, order.passedBefore);
  const { failure } = again ? await attempt(`${name}.alone`, true) : first;
  if (failure) return { passed: [], failures: [failure], flakes: [] };
  return { passed: [check.name], failures: [], flakes: again ? [check.name] : [] };
}
