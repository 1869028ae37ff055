// What follows the checks and the reviews of one commit, and what a person must still confirm before it lands.
import { shortList } from '../../text/excerpt';
import { isReadOnly } from '../outline';
import { isBlocking, samePlace, standingFindings, withFindings } from './findings';
import { reviewersOf, takeHalt } from './reviews';
import { blocked, callAgain, fixRound } from './rounds';
import { failureText } from './wording';
import {
  type CheckFailure,
  type CheckResult,
  gate,
  goTo,
  halted,
  implement,
  type Problem,
  remember,
  savedOf,
  type Task,
  union,
  withAccount,
  type Work,
} from './work';

const scopeIsGated = ({ rules }: Task, work: Work): boolean => rules.scope === 'gate' || work.wroteOthersFiles === true;

/** Diverts work that is not worth checking yet: conflicts, forbidden or stray files, or changes in a submodule. */
export function beforeVerifying(task: Task, work: Work): Work | undefined {
  const { stray, forbidden, conflicts, commit, dirtySubmodules } = savedOf(work);
  if (dirtySubmodules.length > 0)
    return blocked(work, `Changes inside a submodule can't land: ${shortList(dirtySubmodules)}.`);
  if (conflicts.length > 0) return fixRound(task, work, [{ kind: 'conflict', files: conflicts }]);
  const unwanted = scopeIsGated(task, work) && work.approved.scope !== commit ? stray : [];
  if (unwanted.length + forbidden.length > 0 && !work.tried.includes('put_back')) {
    const why = `It wrote outside its scope: ${shortList([...forbidden, ...unwanted])}.`;
    const warned: Work = { ...remember(work, why), tried: [...work.tried, 'put_back'] };
    return callAgain(task, warned, implement({ kind: 'put_back', stray: unwanted, forbidden }), why);
  }
  if (forbidden.length === 0) return undefined;
  return blocked(
    work,
    `These are protected or outside the project's boundary, and never land: ${shortList(forbidden)}.`,
  );
}

/**
 * Which checks run now. Whole-tree checks always run at the landing. They also run now if reviews are running anyway,
 * or if a gate follows, so that a person is not asked about a commit that fails them.
 */
export function checksDue(task: Task, work: Work): { wholeTree: boolean } | undefined {
  const { unit, rules } = task;
  const { tree, strayCount } = savedOf(work);
  const asksPerson = unit.hasManualChecks || (strayCount > 0 && scopeIsGated(task, work));
  const wholeTree = rules.hasWholeTreeChecks && !isReadOnly(unit) && (rules.reviews.length > 0 || asksPerson);
  return resultFor(task, work, tree, wholeTree) ? undefined : { wholeTree };
}

/** The checks' result for this tree, if it is known without running anything. */
export function resultFor({ unit }: Task, { checks }: Work, tree: string, wholeTree: boolean): CheckResult | undefined {
  if (!unit.hasChecks && !wholeTree) return { tree, wholeTree, passed: [], failures: [], flakes: [] };
  return checks?.tree === tree && (checks.wholeTree || !wholeTree) ? checks : undefined;
}

export const withChecks = (work: Work, checks: CheckResult): Work => ({
  ...withAccount(work, { flakes: union(work.account.flakes, checks.flakes) }),
  checks,
});

export const blockingFailures = (failures: readonly CheckFailure[], knownFailing: readonly string[]): CheckFailure[] =>
  failures.filter(({ of, name }) => of !== 'whole_tree' || !knownFailing.includes(name));

/** A failed setup is for a person to fix, unless the work changed its inputs. Any other failure is for a fix round. */
export function afterFailures(task: Task, work: Work, failures: CheckFailure[], others: Problem[] = []): Work {
  const setup = failures.find(({ of, cause }) => of === 'setup' && cause !== 'inputs');
  if (setup) return halted(work, gate('blocked', failureText(setup)), { kind: 'verify' });
  if (isReadOnly(task.unit))
    return halted(work, gate('blocked', failures.map(failureText).join('\n')), { kind: 'verify' });
  return fixRound(task, work, [...failures.map((failure): Problem => ({ kind: 'check', failure })), ...others]);
}

export function afterVerifying(task: Task, before: Work, knownFailing: readonly string[]): Work {
  const { work: reviewed, halt } = takeHalt(before);
  if (halt) return halted(reviewed, halt);

  const reviewers = reviewersOf(task, reviewed);
  const findings = standingFindings(reviewed, reviewers);
  const work = withFindings(reviewed, findings);
  const { tree, stray, testChanges } = savedOf(work);
  const failures = work.checks?.tree === tree ? blockingFailures(work.checks.failures, knownFailing) : [];
  const objections = findings.filter(isBlocking).map((finding): Problem => ({
    kind: 'finding',
    finding,
    disputable: !work.upheld.some((upheld) => samePlace(upheld, finding)),
  }));
  if (failures.length + objections.length > 0) return afterFailures(task, work, failures, objections);
  const reviews = reviewers.map(({ name }) => name);
  return beforeLanding(task, withAccount(work, { reviews, extraFiles: stray, testChanges }));
}

/** The `scope` and `manual` gates come last, since an approval applies to one commit and a fix would void it. */
function beforeLanding(task: Task, work: Work): Work {
  const { commit, stray, strayCount, manual } = savedOf(work);
  if (strayCount > 0 && scopeIsGated(task, work) && work.approved.scope !== commit) {
    const question = `It wrote outside its files: ${shortList(stray, 20, strayCount)}.\nApprove to let this commit land.`;
    return halted(work, gate('scope', question));
  }
  if (manual.length > 0 && work.approved.manual !== commit) {
    const question = ['Confirm before it lands:', ...manual.map((check) => `- ${check}`)].join('\n');
    return halted(work, gate('manual', question));
  }
  return goTo(work, { kind: 'land' });
}
