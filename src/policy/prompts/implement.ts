import type { Graph, GraphNode, Unit } from '../../graph/model';
import { paragraphs, shortList } from '../../text/excerpt';
import type { Account, Hazard, Hazards } from '../account';
import { autofixOf } from '../checks';
import { itemAt } from '../outline';
import { isLastAttempt } from '../work/attempts';
import { hazardTexts } from '../work/hazards';
import type { ImplementInput } from '../work/inputs';
import { findingId, problemText } from '../work/wording';
import type { CallReason, Problem } from '../work/work';
import { bullets, EVIDENCE, goalOf, nameOf, projectOf, reportedBy, section, titledList } from './parts';

export interface PromptContext {
  graph: Graph;
  unit: Unit;
  input: ImplementInput;
  unattended: boolean;
  dependencies: { node: GraphNode; cut: boolean; account?: Account }[];
  /** Whether the work was just moved onto a newer tip, and the files that hold conflict markers. */
  moved: boolean;
  conflicts: string[];
}

const LISTED = 30;
const SCOPE_RULES = {
  report: 'Write elsewhere only where the goal needs it. Such files are reported.',
  gate: 'A write anywhere else stops the work until a person has looked at it.',
};

const nodeOf = ({ unit, input }: PromptContext): GraphNode => itemAt(unit.members, input.member);

function tiedWith({ unit, input }: PromptContext): string {
  if (unit.members.length === 1) return '';
  const later = unit.members.slice(input.member + 1).map((node) => `${nameOf(node)}: ${node.goalCondition}`);
  const earlier = unit.members.slice(0, input.member).map((node) => `${nameOf(node)}: ${goalOf(node)}`);
  return section(
    'Tasks that land together with this one',
    titledList('Already worked on, in this workspace:', earlier),
    titledList('Still to come, so leave them alone:', later),
    later.length > 0 && 'The checks run after the last of them, so a test that awaits their code may fail for now.',
  );
}

function bounds({ graph, unit }: PromptContext): string {
  const { writes, reads, resources } = unit.footprint;
  const { boundary, protect } = graph.project;
  const own = unit.members.flatMap(({ files }) => files);
  const others = graph.nodes.filter((node) => node.state === 'planned' && !unit.members.includes(node));
  const theirs = (key: 'files' | 'resources', mine: string[]): string => {
    const items = others.flatMap((node) => node[key]).filter((item) => !mine.includes(item));
    return shortList([...new Set(items)], LISTED);
  };
  const [theirFiles, theirResources] = [theirs('files', own), theirs('resources', resources)];
  return section(
    'Your bounds',
    bullets([
      Array.isArray(writes) && `You own these files, and the lock files of any manifest among them: ${own.join(', ')}`,
      Array.isArray(writes) && SCOPE_RULES[graph.policy.scope],
      reads.length > 0 && `You rely on these, so read them first: ${reads.join(', ')}`,
      boundary.length > 0 && `Nothing outside these ever lands: ${boundary.join(', ')}`,
      protect.length > 0 && `Never change these: ${protect.join(', ')}`,
      theirFiles && `Other tasks own these files, and may be changing them now: ${theirFiles}`,
      resources.length > 0 && `These shared resources are yours for now: ${resources.join(', ')}`,
      theirResources && `Leave these shared resources alone: ${theirResources}`,
      'Keep scratch files inside this workspace, and remove them. Other agents share this machine: use no fixed path under /tmp, and derive any port from $EXECGRAPH_SLOT.',
      'Do not push, and leave no process running. You need not commit: what the workspace holds when you finish becomes one commit, without its git-ignored files.',
    ]),
  );
}

function method({ graph, unit }: PromptContext): string {
  const checks = [...new Set([...unit.members.flatMap((node) => node.checks), ...graph.checks].map(({ run }) => run))];
  return section(
    'How to work',
    bullets([
      'Read the code around the change first, and follow its conventions.',
      'Where behaviour changes, write the test first, see it fail, then make it pass.',
      'Do what the goal asks and no more. Never weaken, skip or delete a test or a check to get past it.',
      'Before you report, review your own diff against the goal and each condition.',
    ]),
    titledList(
      'These checks will be run on your commit, in a clean copy. Run them yourself first:',
      checks.map((run) => `\`${run}\``),
    ),
    titledList(
      'These will be run on your work before it is committed, so leave to them what they do:',
      autofixOf(graph, unit.members).map(({ run }) => `\`${run}\``),
    ),
  );
}

function questions(context: PromptContext): string {
  const open = nodeOf(context).questions.flatMap((question, position) =>
    context.input.answered.includes(position) ? [] : [`${position + 1}. ${question}`],
  );
  return section(
    'The questions',
    open.join('\n'),
    'This task only reads: nothing that you write is kept. Put each answer in `answers`, with the number of its `question` and its evidence. If you cannot find out, leave the answer out rather than guess.',
    EVIDENCE,
  );
}

function fixes(problems: Problem[]): string {
  const isDisputable = (problem: Problem): boolean => problem.kind === 'finding' && problem.disputable;
  return paragraphs(
    'Your work is in the workspace, but it cannot land yet. Mend just these problems, at their cause:',
    bullets(problems.map((one, index) => (isDisputable(one) ? `[${findingId(index)}] ` : '') + problemText(one))),
    problems.some(({ kind }) => kind === 'empty_diff') &&
      'Make the change. Git-ignored files do not count. If the goal truly held already, report NO_CHANGE and say how you know.',
    problems.some((problem) => problem.kind === 'check' && problem.failure.cause === 'edits') &&
      'A check must leave tracked files as they are. Run it yourself, and keep what it changes as part of your work, even outside your files.',
    problems.some(isDisputable) &&
      `If a finding with an id is wrong, leave that code as it is and add it to \`disputes\`, with the id as \`finding\`, your \`reason\` and your evidence. An arbiter will reread the place. ${EVIDENCE}`,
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

function reason(callReason: CallReason): string {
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
    case 'retried':
      return paragraphs(
        `The work had stopped: ${callReason.stoppedBy}`,
        'A person has asked for another try, and may have edited the workspace.',
        callReason.note && `They say: ${callReason.note}`,
      );
    case 'replanned':
      return 'The plan has been revised since this task was last worked on. Earlier work is in the workspace: bring it in line with the task as it now stands.';
  }
}

function whatNow({ input, moved, conflicts }: PromptContext): string {
  const { callReason, attempts, written } = input;
  return section(
    'What to do now',
    reason(callReason),
    moved && 'Other tasks have landed meanwhile, and the work has been moved on top of theirs.',
    titledList(
      'These files conflict with what has landed. Resolve each so that both changes hold, and leave no conflict markers:',
      conflicts,
    ),
    attempts.cause && `The last attempt did not finish. ${attempts.cause}`,
    attempts.cause &&
      (titledList(
        'It had written these files, which are still in place. Check them, then do only what is missing:',
        written,
      ) ||
        'It left no files changed.'),
    isLastAttempt(attempts) &&
      'This is the last attempt before a person is asked. Do the work directly, in small steps, and avoid what stopped the earlier ones.',
  );
}

function report(context: PromptContext): string {
  const conditions = context.unit.members.flatMap((node) => node.returnToPlanningIf);
  return section(
    'When to stop, and your report',
    'End with a report: a `status`, and a `summary` of what you did and what later tasks need to know.',
    bullets([
      'DONE: the goal is met.',
      'DONE_WITH_CONCERNS: it is met, but you have doubts. List them in `concerns`.',
      'NO_CHANGE: it held already, and you changed nothing.',
      context.unattended
        ? 'Nobody is there to ask. Where something is unclear, make the assumption that is easiest to reverse, and list it in `assumptions`.'
        : 'NEEDS_CONTEXT: only a person can tell you something that you need. Ask it in `question`.',
      'BLOCKED: you cannot do it. Say in `advice` what would help, such as how to split the task.',
      'PLAN_CONFLICT: the plan itself is wrong, or the goal needs work that it does not allow. Say why in `advice`. Never widen the task yourself.',
    ]),
    titledList('Stop at once with PLAN_CONFLICT if any of these proves true:', conditions),
  );
}

/** The full prompt, for a fresh conversation. */
export function implementPrompt(context: PromptContext): string {
  const node = nodeOf(context);
  const dependencies = context.dependencies.map(({ node, cut, account }) =>
    cut ? `${nameOf(node)} was cut from the plan, so do without it.` : reportedBy(node, account),
  );
  return paragraphs(
    `# Task ${nameOf(node)}`,
    'You are carrying out one task of an approved plan. The current directory is a copy of the repository that is yours alone.',
    section('The goal', goalOf(node)),
    section('Context', node.contextPacket),
    section('The contract', node.executionContract),
    projectOf(context.graph),
    section('What this task builds on', bullets(dependencies)),
    tiedWith(context),
    node.access === 'write' ? paragraphs(bounds(context), method(context)) : questions(context),
    section('What has happened so far', bullets(context.input.history)),
    whatNow(context),
    report(context),
  );
}

/** The short prompt, for a resumed conversation. A new or changed task gets the full one. */
export function followUpPrompt(context: PromptContext): string {
  const { callReason, attempts } = context.input;
  if (callReason.kind === 'replanned' || (callReason.kind === 'start' && !attempts.cause))
    return implementPrompt(context);
  const node = nodeOf(context);
  return paragraphs(
    `# Task ${nameOf(node)}, continued`,
    section('The goal, as before', goalOf(node)),
    whatNow(context),
    node.access === 'read' && questions(context),
    'Your bounds are unchanged. End with a report in the same form as before.',
  );
}
