// How problems and evidence are put into words, for gates and prompts alike.
import { head, oneLine, shortList } from '../../text/excerpt';
import type { Finding } from '../account';
import type { Citation } from '../reports';
import type { Attempts, CallReason, CheckFailure, FirstFailure, Problem } from './work';

const indent = (text: string): string => text.trimEnd().replace(/^/gm, '    ');

export function citationText({ file, line, command, output }: Citation): string {
  const place = file === undefined ? [] : [line === undefined ? file : `${file}:${line}`];
  const run = command === undefined ? [] : [`\`${command}\`${output ? `, which printed: ${output}` : ''}`];
  return [...place, ...run].join('; ') || 'no evidence';
}

export const findingText = (finding: Finding): string =>
  `${finding.claim} (${finding.basis} by the ${finding.by.join(' and the ')} review: ${citationText(finding)})`;

export const commandFailureText = (kind: string, { name, how, output }: CheckFailure): string =>
  `The ${kind} \`${name}\` ${how}${output.trim() ? `:\n${indent(output)}` : '.'}`;

export const failureText = (failure: CheckFailure): string =>
  commandFailureText(failure.of === 'setup' ? 'setup' : 'check', failure);

export function firstFailureLines(first: FirstFailure | undefined): string[] {
  if (!first) return [];
  if (first.kind === 'base')
    return ["In a new workspace it fails on the run's base too, so the cause is probably outside the repository."];
  const { commit, nodes, suspects } = first;
  const steps = suspects.map((step) => `\`${step}\``).join(', ');
  return [
    `The first commit that fails in a new workspace is ${commit.slice(0, 8)}${nodes.length > 0 ? `, of ${shortList(nodes)}` : ''}.`,
    suspects.length > 0
      ? `Suspect the setup ${steps}: that commit may have been checked with what it made for an earlier one. Give it \`inputs\` that cover all that it reads.`
      : 'No setup step was reused for it, so suspect something outside the repository, such as the network, or a flaky check.',
  ];
}

export function problemText(problem: Problem): string {
  switch (problem.kind) {
    case 'check':
      return failureText(problem.failure);
    case 'finding':
      return `A blocking finding: ${findingText(problem.finding)}${problem.ruling ? `\n${problem.ruling}` : ''}`;
    case 'conflict':
      return `It conflicts with commits made since it began, in ${shortList(problem.files)}.`;
    case 'empty_diff':
      return 'The work was reported done, but no file has changed.';
    case 'rejected':
      return `A person ${problem.landed ? 'wants it reworked' : 'rejected it'}: ${problem.reason}`;
  }
}

export const problemsText = (problems: readonly Problem[]): string => problems.map(problemText).join('\n');

/** The id by which an implementer disputes the problem at this position. */
export const findingId = (position: number): string => `F${position + 1}`;

const REASONS: Record<CallReason['kind'], string> = {
  start: 'do the task',
  answer: "go on with a person's answer",
  assume: 'go on with an assumption',
  escalate: 'try again, one tier up',
  fix: 'fix',
  put_back: 'put back what is out of scope',
  reword: 'reword the commit message',
  retried: "try again at a person's word",
  replanned: 'go on under the new plan',
  told: "take in a person's message",
  inherited: "go on with an earlier run's work",
};

/** Why the implementer is called, in a few words. */
export function reasonFor({ callReason, attempts }: { callReason: CallReason; attempts: Attempts }): string {
  const problems = callReason.kind === 'fix' ? callReason.problems : [];
  const what = problems.map((problem) =>
    problem.kind === 'check' ? problem.failure.name : problem.kind.replace('_', ' '),
  );
  const again = attempts.retries > 0 ? ` (retry ${attempts.retries})` : attempts.cause ? ' (resumed)' : '';
  const reason =
    callReason.kind === 'put_back' && callReason.hazards ? 'take out what should not land' : REASONS[callReason.kind];
  return `${reason}${again}${what.length > 0 ? `: ${shortList([...new Set(what)], 3)}` : ''}`;
}

function briefly(problem: Problem): string {
  if (problem.kind === 'check') return `\`${problem.failure.name}\` ${problem.failure.how}`;
  if (problem.kind === 'finding') return `the finding "${head(oneLine(problem.finding.claim), 200)}"`;
  if (problem.kind === 'conflict') return `a conflict in ${shortList(problem.files, 5)}`;
  if (problem.kind === 'empty_diff') return 'an empty diff';
  return problem.landed ? "a person's redo" : "a person's rejection";
}

export const briefProblems = (problems: readonly Problem[]): string => head(problems.map(briefly).join('; '), 1000);

/** Why a call that is over was made, for the work's history. The evidence is left out, since it is out of date. */
export function pastReason(callReason: CallReason): string {
  switch (callReason.kind) {
    case 'fix':
      return `A fix round was held for: ${briefProblems(callReason.problems)}.`;
    case 'put_back': {
      const files = [
        ...callReason.forbidden,
        ...callReason.stray,
        ...(callReason.hazards?.listed ?? []).map(({ file }) => file),
      ];
      return `A round was held to take out what should not land, in ${shortList([...new Set(files)])}.`;
    }
    case 'reword':
      return 'The commit message was refused.';
    case 'retried':
      return `A person asked for another try after this: ${head(oneLine(callReason.stoppedBy), 200)}`;
    case 'escalate':
      return 'A stronger model was called.';
    case 'replanned':
      return 'The plan was revised.';
    case 'inherited':
      return 'The work was taken over from an earlier run.';
    case 'told':
      return "The work went back to the implementer with a person's message.";
    case 'start':
    case 'answer':
    case 'assume':
      return '';
  }
}

export const infraErrorText = (cause: string): string => `A step could not be completed: ${cause}`;
