// What follows the implementer's call.
import type { Tier } from '../../graph/model';
import type { Answer } from '../account';
import type { CallEnding } from '../endings';
import { isReadOnly, itemAt } from '../outline';
import type { Citation, ImplementReport } from '../reports';
import { isLastAttempt, pausedAtShare, recover, type RetryCause, TIER_ABOVE } from './attempts';
import { afterStatement, claimsComplete, proposalIn, questionsLeftToAgent } from './restating';
import { blocked, callAgain, fixRound } from './rounds';
import { findingId, pastReason, problemsText } from './wording';
import {
  type Called,
  type CallReason,
  type Dispute,
  FIRST_ATTEMPT,
  gate,
  goTo,
  halted,
  implement,
  isEmpty,
  pendingStep,
  type Problem,
  remember,
  type Saved,
  savedOf,
  type Task,
  union,
  withAccount,
  withCall,
  withConversation,
  withGuidance,
  withHoldMet,
  withSaved,
  type Work,
} from './work';

/** The implementer's report, truncated and with its citations verified. */
export interface Reported extends Omit<ImplementReport, 'answers' | 'disputes'> {
  /** One for each of a read node's questions. */
  answers: Answer[];
  disputes: { finding: string; reason: string; evidence?: Citation }[];
}

export interface Implemented extends Called {
  ending: CallEnding<Reported>;
  saved: Saved;
  changedFiles: boolean;
  /** If `autofix` ran: a note on each of its commands that failed. */
  autofixFailures?: string[];
}

export const implementerTier = ({ unit }: Task, work: Work): Tier =>
  isLastAttempt(work.attempts) ? 'capable' : (work.raisedTier ?? itemAt(unit.members, work.member).tier);

export function afterImplementing(task: Task, before: Work, callReason: CallReason, result: Implemented): Work {
  const { ending, saved } = result;
  // If the setup failed, no agent was called, so there is no call to record.
  const called = ending.kind === 'setup_failed' ? before : withCall(withConversation(before, result), result.call);
  const { autofixFailures } = result;
  const fixed = autofixFailures ? withAccount(called, { autofixFailures }) : called;
  const work = { ...withSaved(fixed, saved), roundChangedFiles: before.roundChangedFiles || result.changedFiles };
  if (ending.kind !== 'finished') return retry(task, work, callReason, ending, result);

  const reported = withReport(task, work, callReason, ending.report);
  const unanswered = reported.account.answers.filter(({ answer }) => answer === null).map(({ question }) => question);
  if (claimsComplete(ending.report) && unanswered.length > 0) {
    const detail = [
      'no answer with evidence (a `file` and `line` that exist, or a `command` and its `output`) to:',
      ...unanswered.map((question) => `- ${question}`),
    ].join('\n');
    return retry(task, reported, callReason, { kind: 'incomplete', detail }, result);
  }
  return afterReport(task, { ...reported, attempts: FIRST_ATTEMPT }, callReason, ending.report, result);
}

function retry(task: Task, before: Work, callReason: CallReason, retryCause: RetryCause, called: Called): Work {
  const { attempts, halt, hold } = recover(before.attempts, retryCause, 'The implementer', called);
  const cause = attempts.cause ?? '';
  const work = withHoldMet({ ...(cause ? remember(before, cause) : before), attempts }, hold);
  const { idempotent } = task.unit.footprint;
  if (halt && (halt.kind === 'gate' || idempotent)) return halted(work, halt, implement(callReason));
  // This is no second start, so a node that is not idempotent needs nobody's leave.
  if (pausedAtShare(called)) return goTo(work, implement(callReason));
  const delegationFailed = work.account.delegationFailed || isLastAttempt(attempts);
  return callAgain(task, withAccount(work, { delegationFailed }), implement(callReason), cause);
}

/** What was said and found about the work still holds after such a call. */
const onlyReworded = (work: Work, callReason: CallReason): callReason is Extract<CallReason, { kind: 'reword' }> =>
  callReason.kind === 'reword' && !work.roundChangedFiles && savedOf(work).conflicts.length === 0;

function withReport(task: Task, work: Work, callReason: CallReason, report: Reported): Work {
  const { answers } = work.account;
  // The summary of complete work is in the account, where a later one replaces it.
  const said = claimsComplete(report) ? '' : report.summary;
  const event = [pastReason(callReason), `The implementer reported ${report.status}.`, said].filter(Boolean).join(' ');
  return withAccount(remember(work, event), {
    ...(!onlyReworded(work, callReason) && afterStatement(task, work, report)),
    proposedMessage: proposalIn(report) ?? work.account.proposedMessage,
    answers: report.answers.map((answer, index) => (answers[index]?.answer ? answers[index] : answer)),
  });
}

function afterReport(task: Task, work: Work, callReason: CallReason, report: Reported, { wasRefused }: Called): Work {
  const explanation = [report.summary, report.advice].filter(Boolean).join('\n') || 'It gave no reason.';
  switch (report.status) {
    case 'NEEDS_CONTEXT':
      return ask(task, work, report.question || explanation);
    case 'BLOCKED': {
      const problems = callReason.kind === 'fix' ? callReason.problems : [];
      const refused = problems.filter((problem) => problem.kind === 'check' && problem.failure.wasRefused);
      // No stronger model can open a sandbox.
      return wasRefused || refused.length > 0
        ? blocked(work, `The implementer is blocked. ${explanation}\n${problemsText(refused)}`.trimEnd())
        : escalate(task, work, explanation);
    }
    case 'PLAN_CONFLICT':
      return halted(work, gate('planning', explanation), implement({ kind: 'replanned' }));
    case 'DONE':
    case 'DONE_WITH_CONCERNS':
    case 'NO_CHANGE':
      return work.member + 1 < task.unit.members.length
        ? { ...work, member: work.member + 1, raisedTier: undefined, next: implement({ kind: 'start' }) }
        : complete(task, { ...work, finished: true }, callReason, report);
  }
}

function ask({ rules, unit }: Task, work: Work, question: string): Work {
  const assume = implement({ kind: 'assume', question });
  if (!rules.unattended || work.tried.includes('assume') || !unit.footprint.idempotent) {
    return halted(work, gate('question', question), assume);
  }
  const asked = withGuidance(work, { kind: 'unanswered', question });
  const assumptions = union(work.account.assumptions, questionsLeftToAgent(asked.account));
  return { ...withAccount(asked, { assumptions }), tried: [...work.tried, 'assume'], next: assume };
}

function escalate(task: Task, work: Work, advice: string): Work {
  const why = `The implementer is blocked. ${advice}`;
  const raisedTier = work.raisedTier ? undefined : TIER_ABOVE[implementerTier(task, work)];
  if (!raisedTier) return blocked(work, why);
  return callAgain(task, { ...work, raisedTier }, implement({ kind: 'escalate', advice }), why);
}

function complete(task: Task, work: Work, callReason: CallReason, report: Reported): Work {
  if (isReadOnly(task.unit)) return goTo(work, { kind: 'verify' });
  if (onlyReworded(work, callReason)) return goTo(work, { kind: callReason.then });
  const saved = savedOf(work);
  const problems = callReason.kind === 'fix' ? callReason.problems : [];
  const disputes = disputesOf(problems, report);
  if (disputes.length > 0) return goTo(work, { kind: 'arbitrate', disputes });
  if (!work.roundChangedFiles && problems.some((problem) => needsChange(problem, saved, report))) {
    return blocked(work, `A fix round changed nothing.\n${problemsText(problems)}`);
  }
  const wroteNothing = isEmpty(saved) && saved.dirtySubmodules.length === 0;
  if (wroteNothing && report.status !== 'NO_CHANGE') return fixRound(task, work, [{ kind: 'empty_diff' }]);
  return goTo(work, { kind: 'verify' });
}

/** Whether this problem still stands when no file has changed. */
function needsChange(problem: Problem, saved: Saved, { status }: Reported): boolean {
  if (problem.kind === 'conflict') return saved.conflicts.length > 0;
  return problem.kind !== 'empty_diff' || status !== 'NO_CHANGE';
}

const disputesOf = (problems: Problem[], report: Reported): Dispute[] =>
  problems.flatMap((problem, position) => {
    const dispute = report.disputes.find(({ finding }) => finding.trim().toUpperCase() === findingId(position));
    return problem.kind === 'finding' && problem.disputable && dispute?.evidence
      ? [{ finding: problem.finding, reason: dispute.reason, evidence: dispute.evidence }]
      : [];
  });

/** A person's edits to finished work are checked as they are; unfinished work goes back to the agent with them. */
export function afterReloading(before: Work, { edited: files, ...saved }: Saved): Work {
  const work = files?.length
    ? withAccount(before, { handEdits: union(before.account.handEdits ?? [], files) })
    : before;
  const then = pendingStep(work);
  const edited = work.saved !== null && work.saved.tree !== '' && saved.tree !== work.saved.tree;
  const hasNote = then.kind === 'implement' && then.callReason.kind === 'retried' && then.callReason.note !== undefined;
  const taken = { ...withSaved(edited ? remember(work, 'A person edited the workspace.') : work, saved), stale: false };
  return goTo(taken, edited && work.finished && !hasNote ? { kind: 'verify' } : then);
}
