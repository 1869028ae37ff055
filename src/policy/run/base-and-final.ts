// The run's first and last stages: the checks on the base, and the checks and review of the whole change.
import type { Finding } from '../account';
import { withExcusedEdits } from '../checks';
import { addSpend, spendOf } from '../cost';
import { lacksLines } from '../lacks';
import { reviewerChain } from '../outline';
import { bullets } from '../prompts/parts';
import type { Action } from '../status';
import { isBlocking, overrule, standingFindings, withFindings } from '../work/findings';
import { resetReviewAttempts, type Reviewer, takeHalt } from '../work/reviews';
import { blockingFailures } from '../work/verify';
import { failureText, findingText, firstFailureLines, infraErrorText } from '../work/wording';
import {
  type CheckFailure,
  type CheckResult,
  halted,
  newWork,
  unreadSaved,
  withAccount,
  withNote,
  type Work,
} from '../work/work';
import { addFinalFix } from './additions';
import { makesFinalFixes, openGate, updateDerivedGates } from './gates';
import { withHold, withHolds } from './holds';
import { currentPhase, nodesToStart } from './scheduler';
import { awaitsPlan, type RunState } from './state';

/** The nodes that will start if the base passes. */
export const nodesAfterBase = (state: RunState): string[] =>
  nodesToStart(updateDerivedGates({ ...state, stage: 'nodes' }), currentPhase(state) ?? 1);

export function afterBaseError(state: RunState, cause: string): RunState {
  const question = `${infraErrorText(cause)}\nMend that and retry, or approve to go on with the base unchecked.`;
  return openGate(state, { node: null, kind: 'base', question, commit: state.tip });
}

export type BaseChecks = Pick<CheckResult, 'failures' | 'excusedEdits' | 'lacks'>;

export function afterBaseChecks(before: RunState, { failures, excusedEdits, lacks = [] }: BaseChecks): RunState {
  const state = { ...before, excusedEdits: withExcusedEdits(before.excusedEdits, excusedEdits) };
  const knownFailing = failures.filter(({ of }) => of !== 'setup').map(({ name }) => name);
  const setupFailed = knownFailing.length < failures.length;
  if (failures.length === 0 || (state.outline.allowRedBase && !setupFailed))
    return { ...state, knownFailing, stage: 'nodes' };
  const advice = setupFailed
    ? 'Mend the setup and replan, or retry.'
    : "Approve to go on: such a check can't block a landing until it has passed once.";
  const evidence = [...failures.map(failureText), ...lacksLines(lacks)];
  const question = ['This fails before any agent has worked:', ...evidence, advice].join('\n');
  return openGate({ ...state, knownFailing }, { node: null, kind: 'base', question, commit: state.tip });
}

/** The whole change as one piece of work, so that it is checked and reviewed by the same rules as a node's. */
export function finalWork({ final, outline, tip }: RunState): Work {
  // Verdicts are keyed by tree. The tip's commit id can stand in for its tree, since a tip is never rewritten.
  const saved = { ...unreadSaved(outline.origin, tip), tree: tip };
  return { ...(final ?? newWork()), saved, checks: undefined, next: { kind: 'verify' } };
}

/** The final review is skipped if nothing landed, or if no agent worked, as in a clean `sync`. */
export const finalReviewers = ({ outline, tip, nodes }: RunState): Reviewer[] =>
  outline.rules.reviews.length > 0 &&
  tip !== outline.origin &&
  (outline.origin !== outline.base || nodes.some(({ spend }) => spend.calls > 0))
    ? [{ name: 'whole-change', kind: 'combined', ...reviewerChain(outline.rules) }]
    : [];

/** A check that failed on the base too is not the run's to mend, unless a person asks. */
function failuresToFix({ final, knownFailing }: RunState, unasked: boolean): CheckFailure[] {
  const { failures = [], firstFailure } = final?.checks ?? {};
  if (!unasked) return failures;
  return firstFailure?.kind === 'base' ? [] : blockingFailures(failures, knownFailing);
}

const openFindings = ({ final }: RunState): Finding[] =>
  (final?.account.findings ?? []).filter(({ fate }) => fate === 'open');

const isWorthFixing = (state: RunState): boolean => failuresToFix(state, true).length + openFindings(state).length > 0;

/** What the final checks and review found, for the agent that is to mend it. */
export const finalProblems = (state: RunState, unasked = false): string =>
  bullets([
    ...failuresToFix(state, unasked).map((failure) => `In a fresh clone: ${failureText(failure)}`),
    ...openFindings(state).map((finding) => `A blocking finding: ${findingText(finding)}`),
  ]);

export function afterFinalWork(unheld: RunState, { holds, ...done }: Work, infraError?: string): RunState {
  const before = withHolds(unheld, holds);
  const countedAlready = spendOf(before.final?.account.calls ?? []);
  const spend = addSpend(addSpend(before.spend, spendOf(done.account.calls)), countedAlready, -1);
  const { work, halt } = takeHalt(done);
  if (halt?.kind === 'wait') return withHold({ ...before, spend, final: halted(work, halt) }, halt.hold);

  const reviewers = finalReviewers(before);
  const findings = standingFindings(work, reviewers);
  const failures = work.checks?.failures ?? [];
  const problems = [
    ...failures.map(failureText),
    ...firstFailureLines(work.checks?.firstFailure),
    ...findings.filter(isBlocking).map((finding) => `A blocking finding: ${findingText(finding)}`),
    ...(halt ? [halt.question] : []),
    ...(infraError === undefined ? [] : [infraErrorText(infraError)]),
  ];
  const approved =
    halt || infraError !== undefined || findings.some(isBlocking) ? [] : reviewers.map(({ name }) => name);
  const final = withAccount(withFindings(work, findings), { checks: work.checks?.passed ?? [], reviews: approved });
  const knownFailing = before.knownFailing.filter((name) => !work.checks?.passed.includes(name));
  const state = { ...before, spend, final, knownFailing };
  if (problems.length === 0) return { ...state, stage: 'done' };
  const fixes = state.finalFixes ?? 0;
  if (!halt && infraError === undefined && fixes < (state.outline.rules.finalFixRounds ?? 0) && isWorthFixing(state))
    // A plan that waits may mend it, and is followed by these checks again.
    return awaitsPlan(state)
      ? state
      : addFinalFix({ ...state, finalFixes: fixes + 1 }, finalProblems(state, true)).state;
  const advice = makesFinalFixes(state)
    ? 'Reject to have an agent mend it, retry to check again, or approve to finish as it is.'
    : 'Approve to finish as it is, or replan to mend it.';
  const question = ['At the end of the run:', ...problems, advice].join('\n');
  return openGate(state, { node: null, kind: 'final', question, commit: state.tip });
}

function approvedAsItIs(work: Work): Work {
  const open = work.account.findings.filter(({ fate }) => fate === 'open');
  const overruled = open.reduce((all, finding) => overrule(all, finding, 'person'), work);
  const notes = (work.checks?.failures ?? []).map(
    ({ name }) => `A person let the run finish with \`${name}\` failing.`,
  );
  return notes.reduce(withNote, overruled);
}

export const resetFinal = (work: Work): Work => ({
  ...resetReviewAttempts(work),
  next: { kind: 'verify' },
  checks: undefined,
});

/** Answers a `base` or `final` gate. `retry` leaves the stage as it is, so its checks run again. */
export function afterRunDecision(state: RunState, action: Action): RunState {
  const { stage, final } = state;
  if (action === 'retry') return { ...state, final: final && resetFinal(final) };
  return stage === 'base'
    ? { ...state, stage: 'nodes' }
    : { ...state, stage: 'done', final: final && approvedAsItIs(final) };
}
