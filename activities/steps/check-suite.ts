// One list of checks on one clean checkout. A check that failed or was killed may have left anything behind, so it
// is never run again in place: the next attempt starts the whole list over, on a clean checkout.
import { hasStarted } from '../../src/jobs/job';
import { deservesSecondRun, type PlannedCheck, type Suite } from '../../src/policy/checks';
import { itemAt } from '../../src/policy/outline';
import { blockingFailures } from '../../src/policy/work/verify';
import type { CheckFailure, CheckResult } from '../../src/policy/work/work';
import { loadResult, saveResult } from '../../src/store/results';
import type { Operation } from '../operations';
import { type Edits, editsOnBase, judgeEdits, recordAndUndoEdits, saveEditsOnBase } from './check-edits';
import { checksLease, freshLease, stopChecks, type WorkspaceLease } from './leases';
import { failureOf, MAX_INTERRUPTIONS, runCommand, succeeded, wasInterrupted } from './run-command';

export interface SuiteInput {
  /** Null: the run's own checks, on the base or at the end. */
  node: string | null;
  commit: string;
  /** Failures of these stop no later check. On the base none does, so that every failing check is found. */
  knownFailing: string[] | 'all';
  /** Checks that passed on the node's own commit. If one fails now, it may be flaky. */
  passedBefore: string[];
  /** In a new workspace with a fresh setup, even if this tree has passed before. */
  fresh?: true;
}

export type SuiteOutcome = Pick<CheckResult, 'passed' | 'failures' | 'flakes' | 'excusedEdits'>;

type CheckRun =
  | { kind: 'passed'; name: string }
  /** A `suspect` failure gets a second run. `vanished` means interrupted, so with no verdict. These are stored. */
  | { kind: 'failed' | 'suspect' | 'vanished'; failure: CheckFailure }
  | ({ kind: 'edited'; stage: number } & Edits);

export const stopsLaterChecks = ({ knownFailing }: SuiteInput, failures: CheckFailure[]): boolean =>
  knownFailing === 'all'
    ? failures.some(({ of }) => of === 'setup')
    : blockingFailures(failures, knownFailing).length > 0;

const failuresOf = (runs: CheckRun[], kind?: CheckRun['kind']): CheckFailure[] =>
  runs.flatMap((run) => ('failure' in run && (kind ?? run.kind) === run.kind ? run.failure : []));

export async function runSuite(operation: Operation, input: SuiteInput, suite: Suite): Promise<SuiteOutcome> {
  const secondRuns: string[] = [];
  for (let attempt = 1, interruptions = 0; ; attempt++) {
    const key = `${operation.key}.${suite.of}.${attempt}`;
    const lease = input.fresh ? freshLease(operation, key, input.node) : checksLease(operation, input.node);
    const runs =
      loadResult<CheckRun[]>(operation.run, key) ??
      (await runSuiteAttempt(operation, input, suite, { key, lease, secondRuns }));
    // What passed in a reused workspace can be read from its jobs again, for as long as that workspace is kept.
    if (runs && (input.fresh || runs.some(({ kind }) => kind !== 'passed'))) await saveResult(operation.run, key, runs);
    if (input.fresh) await lease.discard();
    if (!runs) continue;
    const suspects = failuresOf(runs, 'suspect').map(({ name }) => name);
    secondRuns.push(...suspects);
    if (suspects.length > 0 || (failuresOf(runs, 'vanished').length > 0 && interruptions++ < MAX_INTERRUPTIONS))
      continue;
    const outcome = await outcomeOf(operation, input, suite, runs);
    return { ...outcome, flakes: secondRuns.filter((check) => outcome.passed.includes(check)) };
  }
}

/** Learns which files the suite changes on the base. A node's own checks are run there only now, when it matters. */
async function learnEditsOnBase(
  operation: Operation,
  input: SuiteInput,
  suite: Suite,
  edits: (Edits & { stage: number })[],
): Promise<void> {
  if (input.knownFailing === 'all') {
    for (const [stage, checks] of suite.stages.entries())
      await saveEditsOnBase(operation, checks, edits.find((one) => one.stage === stage)?.files ?? []);
  } else if (edits.some(({ stage }) => !editsOnBase(operation, itemAt(suite.stages, stage)))) {
    const onBase = { ...input, commit: operation.plan.base, knownFailing: 'all' as const, passedBefore: [] };
    await runSuite({ ...operation, key: `${operation.key}.base` }, onBase, suite);
  }
}

async function outcomeOf(
  operation: Operation,
  input: SuiteInput,
  suite: Suite,
  runs: CheckRun[],
): Promise<Omit<SuiteOutcome, 'flakes'>> {
  const edits = runs.filter((run) => run.kind === 'edited');
  await learnEditsOnBase(operation, input, suite, edits);
  const exitedWell = runs.flatMap((run) => (run.kind === 'passed' ? run.name : []));
  const judged = await Promise.all(
    edits.map((one) => judgeEdits(operation, input.commit, itemAt(suite.stages, one.stage), one, exitedWell)),
  );
  const failures = [...judged.flatMap((one) => one.failures), ...failuresOf(runs)];
  return {
    passed: exitedWell.filter((name) => !failures.some((failure) => failure.name === name)),
    failures,
    excusedEdits: judged.flatMap(({ excused }) => excused),
  };
}

/** Returns nothing if this attempt was begun earlier, but its workspace has since been used for something else. */
async function runSuiteAttempt(
  operation: Operation,
  input: SuiteInput,
  suite: Suite,
  { key, lease, secondRuns }: { key: string; lease: WorkspaceLease; secondRuns: string[] },
): Promise<CheckRun[] | undefined> {
  const jobDir = (stage: number, position: number): string => operation.jobDir(`${key}.${stage + 1}.${position + 1}`);
  const stageHasStarted = (stage: number): boolean =>
    suite.stages[stage]?.some((_, position) => hasStarted(jobDir(stage, position))) ?? false;
  const found = await lease.find();
  let workspace = found?.kind === 'checks' && found.key === key ? found.workspace : undefined;
  if (!workspace) {
    if (stageHasStarted(0)) return undefined;
    await stopChecks(operation, lease);
    const prepared = await lease.prepare(operation, input.commit);
    const { failure } = prepared;
    // It has passed on the base, and a download can fail once.
    const suspect = input.knownFailing !== 'all' && !secondRuns.includes(failure?.name ?? '');
    if (failure) return [{ kind: suspect ? 'suspect' : 'failed', failure }];
    workspace = prepared.workspace;
    await lease.mark(workspace, { kind: 'checks', key });
  }
  const cwd = workspace.path;
  const runs: CheckRun[] = [];
  for (const [stage, checks] of suite.stages.entries()) {
    if (stopsLaterChecks(input, failuresOf(runs))) break;
    const running = checks.map((check, position) =>
      runCheck(operation, input, check, { dir: jobDir(stage, position), cwd, alone: secondRuns.includes(check.name) }),
    );
    // If one throws, the others must have ended before the workspace is used again.
    await Promise.allSettled(running);
    runs.push(...(await Promise.all(running)));
    const place = { pool: lease.pool, workspace };
    const edits = await recordAndUndoEdits(operation, place, `${key}.${stage + 1}.edits`, stageHasStarted(stage + 1));
    if (edits) runs.push({ kind: 'edited', stage, ...edits });
  }
  return runs;
}

async function runCheck(
  operation: Operation,
  input: SuiteInput,
  check: PlannedCheck,
  { dir, cwd, alone }: { dir: string; cwd: string; alone: boolean },
): Promise<CheckRun> {
  const label = { node: input.node, kind: 'check' as const, title: check.name };
  const { end, overlapped } = await runCommand(operation, { dir, command: check, cwd, label, alone });
  if (succeeded(end)) return { kind: 'passed', name: check.name };
  const failure = failureOf(operation, check, { dir, cwd }, end);
  if (wasInterrupted(end)) return { kind: 'vanished', failure };
  const isKnown = input.knownFailing !== 'all' && !stopsLaterChecks(input, [failure]);
  const suspect = !alone && !isKnown && deservesSecondRun(check, overlapped, input.passedBefore);
  return { kind: suspect ? 'suspect' : 'failed', failure };
}
