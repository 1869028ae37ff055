// One list of checks on one clean checkout. A check that failed or was killed may have left anything behind, so it
// is never run again in place: the next attempt starts the whole list over, on a clean checkout.
import { hasStarted } from '../../src/jobs/job';
import { deservesSecondRun, type PlannedCheck, type Suite } from '../../src/policy/checks';
import { blockingFailures } from '../../src/policy/work/verify';
import type { CheckFailure, CheckResult } from '../../src/policy/work/work';
import { loadResult, saveResult } from '../../src/store/results';
import { unitOf } from '../context';
import type { Operation } from '../operations';
import { checksLease, stopChecks } from './leases';
import { failureOf, MAX_INTERRUPTIONS, runCommand, succeeded, wasInterrupted } from './run-command';

export interface SuiteInput {
  /** Null: the run's own checks, on the base or at the end. */
  node: string | null;
  commit: string;
  /** Failures of these stop no later check. On the base none does, so that every failing check is found. */
  knownFailing: string[] | 'all';
  /** Checks that passed on the node's own commit. If one fails now, it may be flaky. */
  passedBefore: string[];
}

export type SuiteOutcome = Pick<CheckResult, 'passed' | 'failures' | 'flakes'>;

type CheckRun =
  | { kind: 'passed'; name: string }
  /** A `suspect` failure gets a second run. `vanished` means interrupted, so with no verdict. These are stored. */
  | { kind: 'failed' | 'suspect' | 'vanished'; failure: CheckFailure };

const DEFAULT_MAX_CONCURRENT_CHECKS = 8;

export const stopsLaterChecks = ({ knownFailing }: SuiteInput, failures: CheckFailure[]): boolean =>
  knownFailing === 'all'
    ? failures.some(({ of }) => of === 'setup')
    : blockingFailures(failures, knownFailing).length > 0;

const failuresOf = (runs: CheckRun[], kind?: CheckRun['kind']): CheckFailure[] =>
  runs.flatMap((run) => (run.kind !== 'passed' && (kind ?? run.kind) === run.kind ? run.failure : []));

export async function runSuite(operation: Operation, input: SuiteInput, suite: Suite): Promise<SuiteOutcome> {
  const secondRuns: string[] = [];
  for (let attempt = 1, interruptions = 0; ; attempt++) {
    const key = `${operation.key}.${suite.of}.${attempt}`;
    const runs =
      loadResult<CheckRun[]>(operation.run, key) ?? (await runSuiteAttempt(operation, input, suite, key, secondRuns));
    if (!runs) continue;
    const failures = failuresOf(runs);
    if (failures.length > 0) await saveResult(operation.run, key, runs);
    const suspects = failuresOf(runs, 'suspect').map(({ name }) => name);
    secondRuns.push(...suspects);
    if (suspects.length > 0 || (failuresOf(runs, 'vanished').length > 0 && interruptions++ < MAX_INTERRUPTIONS))
      continue;
    const passed = runs.flatMap((run) => (run.kind === 'passed' ? run.name : []));
    return { passed, failures, flakes: secondRuns.filter((check) => passed.includes(check)) };
  }
}

/** Returns nothing if this attempt was begun earlier, but its workspace has since been used for something else. */
async function runSuiteAttempt(
  operation: Operation,
  input: SuiteInput,
  suite: Suite,
  key: string,
  secondRuns: string[],
): Promise<CheckRun[] | undefined> {
  const lease = checksLease(operation, input.node);
  const jobDir = (stage: number, position: number): string => operation.jobDir(`${key}.${stage + 1}.${position + 1}`);
  const found = await lease.find();
  let workspace = found?.kind === 'checks' && found.key === key ? found.workspace : undefined;
  if (!workspace) {
    if (suite.stages[0]?.some((_, position) => hasStarted(jobDir(0, position)))) return undefined;
    await stopChecks(operation, lease);
    const prepared = await lease.prepare(operation, input.commit);
    if (prepared.failure) return [{ kind: 'failed', failure: prepared.failure }];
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
  }
  return runs;
}

async function runCheck(
  operation: Operation,
  input: SuiteInput,
  check: PlannedCheck,
  { dir, cwd, alone }: { dir: string; cwd: string; alone: boolean },
): Promise<CheckRun> {
  const { node } = input;
  const { resources } = check;
  const holds = node === null ? [] : unitOf(operation, node).footprint.resources;
  const cap = operation.graph.policy.maxConcurrentChecks ?? DEFAULT_MAX_CONCURRENT_CHECKS;
  const request = { dir, holder: `${operation.run.id} ${node}`, holds, resources, check: { cap, alone } };
  const label = { node, kind: 'check' as const, title: check.name, resources: [...holds, ...resources] };
  const { end, lock } = await operation.resourceLocks.withLock(request, operation.signal, async (lock) => ({
    end: await runCommand(operation, { dir, command: check, cwd, label }),
    lock,
  }));
  if (succeeded(end)) return { kind: 'passed', name: check.name };
  const failure = failureOf(operation, check, dir, end);
  if (wasInterrupted(end)) return { kind: 'vanished', failure };
  const isKnown = input.knownFailing !== 'all' && !stopsLaterChecks(input, [failure]);
  const suspect = !alone && !isKnown && deservesSecondRun(check, lock.overlapped, input.passedBefore);
  return { kind: suspect ? 'suspect' : 'failed', failure };
}
