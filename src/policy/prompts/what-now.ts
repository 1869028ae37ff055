// The part of an implementer's prompt that says why it is called this time.
import { paragraphs, plural, shortList } from '../../text/excerpt';
import type { Hazard, Hazards } from '../account';
import { isLastAttempt } from '../work/attempts';
import { hazardTexts } from '../work/hazards';
import type { ImplementInput } from '../work/inputs';
import { findingId, findingText, problemText } from '../work/wording';
import type { CallReason, Problem } from '../work/work';
import { bullets, EVIDENCE, section, titledList } from './parts';

/** What the work has been moved on top of since it was saved. */
export interface Move {
  tasks: string[];
  /** Commits that no task of the plan made, such as the user's own. */
  commits: string[];
  /** An earlier task that was done again, and what a person asked of it. */
  reworked?: { node: string; text: string };
}

export interface Situation {
  input: ImplementInput;
  move?: Move;
  /** The commit under the earlier work, if there is such work. */
  base?: string;
  /** The files that hold conflict markers. */
  conflicts: string[];
}

export const isDisputable = (problem: Problem): boolean => problem.kind === 'finding' && problem.disputable;

function fixes(problems: Problem[]): string {
  return paragraphs(
    problems.some((problem) => problem.kind === 'rejected' && problem.landed)
      ? 'This task had landed, and its work is in the workspace. Tasks that landed after it are not, and will be put back on top of your result, so change no more of what they rely on than this needs. Where the words below differ from the goal or its conditions, they hold:'
      : 'Your work is in the workspace, but it cannot land yet. Mend just these problems, at their cause:',
    bullets(problems.map((one, index) => (isDisputable(one) ? `[${findingId(index)}] ` : '') + problemText(one))),
    problems.some(({ kind }) => kind === 'empty_diff') &&
      'Make the change. Git-ignored files do not count. If the goal truly held already, report NO_CHANGE and say how you know.',
    problems.some((problem) => problem.kind === 'check' && problem.failure.cause === 'edits') &&
      'A check must leave tracked files as they are. Run it yourself, and keep what it changes as part of your work, even outside your files.',
    problems.some(isDisputable) &&
      `If a finding with an id is wrong, leave that code as it is and add it to \`disputes\`, with the id as \`finding\`, your \`reason\` and your evidence. Report DONE with a dispute too, even if you changed nothing. An arbiter will reread the place. ${EVIDENCE}`,
  );
}

const REMEDIES: Record<Hazard['kind'], string> = {
  conflict_markers: 'Finish each merge so that both sides hold, and leave no conflict markers.',
  credential:
    'Read a credential from the environment, and give tests a placeholder that is plainly none. Never print or repeat its value, and do not disguise it to get past this check.',
  large_file: 'Delete a large file, and have it built or fetched where it is needed.',
  dependencies: 'Delete installed dependencies, or add their folder to `.gitignore` if that file is yours.',
  unsearched: 'Delete generated files that the goal does not need.',
};

const takeOut = (hazards: Hazards): string =>
  paragraphs(
    titledList('Your work adds what should not land:', hazardTexts(hazards)),
    [...new Set(hazards.listed.map(({ kind }) => REMEDIES[kind]))].join(' '),
    'Only the files count, not any commits that you made. If the goal cannot be met without one of these, keep it, say why in `concerns`, and a person will decide.',
  );

function reason(callReason: CallReason, written: string[]): string {
  switch (callReason.kind) {
    case 'start':
      return '';
    case 'answer':
      return `You asked: ${callReason.question}\n\nA person answered: ${callReason.answer}\n\nGo on with the task.`;
    case 'assume':
      return `You asked: ${callReason.question}\n\nNobody is there to answer. Make the assumption that is easiest to reverse, list it in \`assumptions\`, and go on.`;
    case 'escalate':
      return `An earlier attempt reported that it was blocked: ${callReason.advice}\n\nLook at it afresh, and find a way within your bounds if there is one.`;
    case 'fix':
      return fixes(callReason.problems);
    case 'put_back':
      return paragraphs(
        callReason.hazards && takeOut(callReason.hazards),
        titledList(
          'These may never change. Restore each as it was before your work, or delete it if it is new:',
          callReason.forbidden,
        ),
        titledList(
          'These are not among your files. Put them back, unless the goal cannot be met without them; then keep them, say why in `concerns`, and a person will decide:',
          callReason.stray,
        ),
      );
    case 'reword':
      return paragraphs(
        callReason.refusal,
        'Change no file. Report DONE, with a message in `commit_message` that passes. Leave out any `Signed-off-by` and `Execgraph-Node` lines.',
      );
    case 'retried':
      return paragraphs(
        `The work had stopped: ${callReason.stoppedBy}`,
        'A person has asked for another try. Keep any edits that they made in the workspace.',
        callReason.note && `They say: ${callReason.note}`,
      );
    case 'replanned':
      return 'The plan has been revised since this task was last worked on. Earlier work is in the workspace: bring it in line with the task as it now stands.';
    case 'told':
      return 'You had reported this task complete, and the work has not landed yet. Change it as the words below ask. If they need no change, say so in your report.';
    case 'inherited':
      return paragraphs(
        'An earlier run of the plan ended before this task had landed. Its work is in the workspace, and may be unfinished or wrong. Check it against the task, keep what is right, and do what is missing.',
        titledList('It changed these files:', written),
        titledList('Reviewers had objected to it. See whether each is mended:', callReason.findings.map(findingText)),
      );
  }
}

function moveText({ tasks, commits, reworked }: Move): string {
  const ids = shortList(commits.map((commit) => commit.slice(0, 12)));
  const under = [
    reworked && `a new version of the task ${reworked.node}`,
    tasks.length > 0 && `the work of ${shortList(tasks)}, which has landed meanwhile`,
    commits.length > 0 && `${plural(commits.length, 'commit')} made outside the plan (${ids})`,
  ].filter(Boolean);
  const why = reworked ? ` Keep to what a person asked of ${reworked.node}: ${reworked.text}` : '';
  return `The work has been moved on top of ${under.join(', and ') || 'another base'}.${why}`;
}

export function whatNow({ input, move, base, conflicts }: Situation): string {
  const { callReason, attempts, written, messages = [] } = input;
  const { cause } = attempts;
  // Where the files have markers, the list of those says all that such a problem does.
  const restates = (problem: Problem): boolean => problem.kind === 'conflict' && conflicts.length > 0;
  const isOnlyConflict = callReason.kind === 'fix' && callReason.problems.every(restates);
  return section(
    'What to do now',
    !isOnlyConflict && reason(callReason, cause ? [] : written),
    move && moveText(move),
    // It is committed only if the workspace has been prepared anew since, as after the tip moved.
    base &&
      `The earlier work may be committed in the workspace, so to see it all use \`git diff ${base.slice(0, 12)}\`, and \`git status\` for new files.`,
    titledList(
      'These files now hold conflict markers. Resolve each so that both changes hold, and leave no markers:',
      conflicts,
    ),
    cause && `The last attempt did not finish. ${cause}`,
    cause &&
      (titledList('The work so far has changed these files. Check them, then do only what is missing:', written) ||
        'No file has been changed so far.'),
    titledList(
      'A person says the following. Act on it within your bounds. Where it differs from the task or from earlier words, it holds:',
      messages.map(({ text, all }) => (all ? `To every task of the plan: ${text}` : text)),
    ),
    isLastAttempt(attempts) &&
      'This is the last attempt before a person is asked. Do the work directly, in small steps, and avoid what stopped the earlier ones.',
  );
}
