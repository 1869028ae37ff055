// One list of checks on one clean checkout. A check that failed or was killed may have left anything behind, so it
// is never run again in place: the whole list starts over in a new sitting.
import { deservesSecondRun, type PlannedCheck, type Suite } from '../../src/policy/checks';
import { blockingFailures } from '../../src/policy/work/verify';
import type { CheckFailure, CheckResult } from '../../src/policy/work/work';
import { type Operation, keep, recall } from '../operations';
import { unitOf } from '../context';
import { hasStarted } from '../../src/jobs/job';
import type { ChecksInput } from './checks';
import { type Desk, findDesk, layDesk, leaveNote } from './prepare-workspace';
import { failureOf, MAX_LOSSES, runShell, succeeded, vanished } from './run-command';
import { stopJobs } from './stop';

export type Outcome = Pick<CheckResult, 'passed' | 'failures' | 'flakes'>;

interface Sitting {
  name: string;
  desk: Desk;
  /** The checks that are on their second run. */
  alone: string[];
}

type Result =
  | { kind: 'passed'; name: string }
  /** `suspect` deserves a second run, and `vanished` says nothing of the check. */
  | { kind: 'failed' | 'suspect' | 'vanished'; failure: CheckFailure };

const DEFAULT_CAP = 8;

export const stops = ({ knownFailing }: ChecksInput, failures: CheckFailure[]): boolean =>
  knownFailing === 'all'
    ? failures.some(({ of }) => of === 'setup')
    : blockingFailures(failures, knownFailing).length > 0;

const failuresOf = (results: Result[], kind?: Result['kind']): CheckFailure[] =>
  results.flatMap((result) =>
    result.kind !== 'passed' && (kind ?? result.kind) === result.kind ? result.failure : [],
  );

export async function runSuite(operation: Operation, order: ChecksInput, suite: Suite, desk: Desk): Promise<Outcome> {
  const alone: string[] = [];
  for (let number = 1, losses = 0; ; number++) {
    const name = `${operation.key}.${suite.of}.${number}`;
    const results = recall<Result[]>(operation, name) ?? (await sit(operation, order, suite, { name, desk, alone }));
    if (!results) continue;
    const failures = failuresOf(results);
    if (failures.length > 0) await keep(operation, name, results);
    const suspects = failuresOf(results, 'suspect').map((failure) => failure.name);
    alone.push(...suspects);
    if (suspects.length > 0 || (failuresOf(results, 'vanished').length > 0 && losses++ < MAX_LOSSES)) continue;
    const passed = results.flatMap((result) => (result.kind === 'passed' ? result.name : []));
    return { passed, failures, flakes: alone.filter((check) => passed.includes(check)) };
  }
}

/** Returns nothing if the sitting was begun, but its workspace has since been used for something else. */
async function sit(
  operation: Operation,
  order: ChecksInput,
  suite: Suite,
  sitting: Sitting,
): Promise<Result[] | undefined> {
  const { name, desk } = sitting;
  const found = await findDesk<{ sitting: string }>(desk);
  let workspace = found?.note.sitting === name ? found.workspace : undefined;
  if (!workspace) {
    if (suite.stages[0]?.some((_, place) => hasStarted(operation.job(`${name}.1.${place + 1}`)))) return undefined;
    // A candidate may have been given up while no worker was there to stop its checks.
    await stopJobs(operation.run, ({ node, kind }) => node === order.node && kind === 'check');
    const laid = await layDesk(operation, desk, order.commit);
    if (laid.failure) return [{ kind: 'failed', failure: laid.failure }];
    workspace = laid.workspace;
    await leaveNote(workspace, desk, { sitting: name });
  }
  const cwd = workspace.path;
  const results: Result[] = [];
  for (const [stage, checks] of suite.stages.entries()) {
    if (stops(order, failuresOf(results))) break;
    const running = checks.map((check, place) => {
      const dir = operation.job(`${name}.${stage + 1}.${place + 1}`);
      return runCheck(operation, order, check, { dir, cwd, alone: sitting.alone.includes(check.name) });
    });
    await Promise.allSettled(running);
    results.push(...(await Promise.all(running)));
  }
  return results;
}

async function runCheck(
  operation: Operation,
  order: ChecksInput,
  check: PlannedCheck,
  { dir, cwd, alone }: { dir: string; cwd: string; alone: boolean },
): Promise<Result> {
  const { node } = order;
  const holds = node === null ? [] : unitOf(operation, node).footprint.resources;
  const cap = operation.graph.policy.maxConcurrentChecks ?? DEFAULT_CAP;
  const need = { dir, holder: `${order.run} ${node}`, holds, resources: check.resources, check: { cap, alone } };
  const label = { node, kind: 'check' as const, title: check.name, resources: [...holds, ...check.resources] };
  const { end, turn } = await operation.turns.during(need, operation.signal, async (turn) => ({
    end: await runShell(operation, { dir, command: check, cwd, label }),
    turn,
  }));
  if (succeeded(end)) return { kind: 'passed', name: check.name };
  const failure = failureOf(operation, check, dir, end);
  if (vanished(end)) return { kind: 'vanished', failure };
  const knownFailing = order.knownFailing !== 'all' && !stops(order, [failure]);
  const suspect = !alone && !knownFailing && deservesSecondRun(check, turn.overlapped, order.passedBefore);
  return { kind: suspect ? 'suspect' : 'failed', failure };
}
