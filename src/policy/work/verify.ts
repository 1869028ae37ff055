// What follows the checks and the reviews of one commit, and what a person must still confirm before it lands.
import { shortList } from '../../text/excerpt';
import type { Hazards } from '../account';
import { isReadOnly } from '../outline';
import { isBlocking, sameFinding, standingFindings, withFindings } from './findings';
import { hazardTexts, isRoundDue, withWarning } from './hazards';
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
  savedOf,
  type Task,
  union,
  withAccount,
  type Work,
} from './work';

const MAX_CONCERNS = 3;

const scopeIsGated = ({ rules }: Task, work: Work): boolean => rules.scope === 'gate' || work.wroteOthersFiles === true;

/** Whether only a person may let the commit land, at a `scope` gate. */
function needsScopeApproval(task: Task, work: Work): boolean {
  const { hazards, strayCount } = savedOf(work);
  return hazards !== undefined || (strayCount > 0 && scopeIsGated(task, work));
}

const hazardLines = (hazards: Hazards | undefined): string[] =>
  hazards ? ['It adds what should never land unseen:', ...hazardTexts(hazards).map((text) => `- ${text}`)] : [];

/** The one round in which the implementer puts back what is out of scope, and takes out hazards, if that is due. */
function putBackRound(task: Task, work: Work): Work | undefined {
  const saved = savedOf(work);
  const approved = work.approved.scope === saved.commit;
  const firstTime = !work.tried.includes('put_back');
  // An agent that was told to keep what a check changes must not then be told to put that back.
  const asksForStray = firstTime && !approved && scopeIsGated(task, work) && !work.tried.includes('keep_edits');
  const stray = asksForStray ? saved.stray : [];
  const forbidden = firstTime ? saved.forbidden : [];
  const hazards = !approved && saved.hazards && isRoundDue(work, saved.hazards) ? saved.hazards : undefined;
  const outside = [...forbidden, ...stray];
  if (outside.length === 0 && !hazards) return undefined;
  const why = [
    ...(outside.length > 0 ? [`It wrote outside its scope: ${shortList(outside)}.`] : []),
    ...hazardLines(hazards),
  ].join('\n');
  const warned: Work = {
    ...(hazards ? withWarning(work) : work),
    tried: outside.length > 0 ? [...work.tried, 'put_back'] : work.tried,
  };
  return callAgain(task, warned, implement({ kind: 'put_back', stray, forbidden, ...(hazards && { hazards }) }), why);
}

/** Diverts work that is not worth checking yet: conflicts, hazards, files out of scope, or changes in a submodule. */
export function beforeVerifying(task: Task, work: Work): Work | undefined {
  const { forbidden, conflicts, dirtySubmodules } = savedOf(work);
  if (dirtySubmodules.length > 0)
    return blocked(work, `Changes inside a submodule can't land: ${shortList(dirtySubmodules)}.`);
  if (conflicts.length > 0) return fixRound(task, work, [{ kind: 'conflict', files: conflicts }]);
  const round = putBackRound(task, work);
  if (round || forbidden.length === 0) return round;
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
  const { tree } = savedOf(work);
  const asksPerson = unit.hasManualChecks || needsScopeApproval(task, work);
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
  failing: undefined,
});

export const blockingFailures = (failures: readonly CheckFailure[], knownFailing: readonly string[]): CheckFailure[] =>
  failures.filter(({ of, name }) => of !== 'whole_tree' || !knownFailing.includes(name));

/** A failed setup is for a person to fix, unless the work broke it. Any other failure is for a fix round. */
export function afterFailures(task: Task, work: Work, failures: CheckFailure[], others: Problem[] = []): Work {
  const setup = failures.find(({ of, cause }) => of === 'setup' && cause !== 'commit');
  if (setup) return halted(work, gate('blocked', failureText(setup)), { kind: 'verify' });
  if (isReadOnly(task.unit))
    return halted(work, gate('blocked', failures.map(failureText).join('\n')), { kind: 'verify' });
  const keepsEdits = failures.some(({ cause }) => cause === 'edits') && !work.tried.includes('keep_edits');
  const tried: Work['tried'] = keepsEdits ? [...work.tried, 'keep_edits'] : work.tried;
  return fixRound(task, { ...work, tried, failing: failures }, [
    ...failures.map((failure): Problem => ({ kind: 'check', failure })),
    ...others,
  ]);
}

export function afterVerifying(task: Task, before: Work, knownFailing: readonly string[]): Work {
  const { work: reviewed, halt } = takeHalt(before);
  if (halt) return halted(reviewed, halt);

  const reviewers = reviewersOf(task, reviewed);
  const findings = standingFindings(reviewed, reviewers);
  const work = withWarning(withFindings(reviewed, findings));
  const { tree, stray, testChanges } = savedOf(work);
  const failures = work.checks?.tree === tree ? blockingFailures(work.checks.failures, knownFailing) : [];
  const objections = findings.filter(isBlocking).map((finding): Problem => {
    const upheld = work.upheld.find((one) => sameFinding(one, finding));
    return { kind: 'finding', finding, disputable: !upheld, ruling: upheld?.ruling };
  });
  if (failures.length + objections.length > 0) return afterFailures(task, work, failures, objections);
  const reviews = reviewers.map(({ name }) => name);
  return beforeLanding(task, withAccount(work, { reviews, extraFiles: stray, testChanges }));
}

/** The `scope` and `manual` gates come last, since an approval applies to one commit and a fix would void it. */
function beforeLanding(task: Task, work: Work): Work {
  const { commit, stray, strayCount, hazards, manual } = savedOf(work);
  if (needsScopeApproval(task, work) && work.approved.scope !== commit) {
    // Stray files are named under `scope: report` too, since the approval covers them.
    const question = [
      ...hazardLines(hazards),
      ...(strayCount > 0 ? [`It wrote outside its files: ${shortList(stray, 20, strayCount)}.`] : []),
      ...(hazards ? work.account.concerns.slice(-MAX_CONCERNS).map((text) => `The implementer: ${text}`) : []),
      'Approve to let this commit land.',
    ].join('\n');
    return halted(work, gate('scope', question));
  }
  if (manual.length > 0 && work.approved.manual !== commit) {
    const question = ['Confirm before it lands:', ...manual.map((check) => `- ${check}`)].join('\n');
    return halted(work, gate('manual', question));
  }
  return goTo(withAccount(work, { hazards }), { kind: 'land' });
}
