// The implementer's prompts. What all tasks of a run share comes first, so that a provider can cache it.
import type { Graph, GraphNode, Unit } from '../../graph/model';
import { paragraphs, shortList } from '../../text/excerpt';
import type { Guidance } from '../account';
import { autofixOf } from '../checks';
import { itemAt } from '../outline';
import type { ImplementInput } from '../work/inputs';
import { historyEntry } from '../work/work';
import { messageRequest, messageRules, proposesMessage } from './commit-message';
import {
  bullets,
  commands,
  EVIDENCE,
  goalOf,
  nameOf,
  type PlanCopy,
  projectOf,
  section,
  sourceOf,
  titledList,
} from './parts';
import { dependenciesSection, dependentsSection, type FinishedTask, guidanceSection, statementOf } from './related';
import { isDisputable, type Situation, whatNow } from './what-now';

export interface PromptContext extends Situation {
  graph: Graph;
  planCopy?: PlanCopy;
  unit: Unit;
  unattended: boolean;
  /** The repository's latest commit subjects. */
  subjects?: string[];
  dependencies: FinishedTask[];
  /** The ids of the nodes that are done or cut. */
  finished: ReadonlySet<string>;
}

const LISTED = 30;
const SCOPE_RULES = {
  report: 'Write elsewhere only where the goal needs it. Such files are reported.',
  gate: 'A write anywhere else stops the work until a person has looked at it.',
};

const nodeOf = ({ unit, input }: PromptContext): GraphNode => itemAt(unit.members, input.member);

const reportRules = ({ unattended }: PromptContext): string =>
  section(
    'Your report',
    'End with a report. Its `summary` says what the work now is, for reviewers and for the tasks that build on it: the names, shapes and rules that they will rely on. List in `assumptions` what you decided where the task was silent. Its `status` is one of:',
    bullets([
      'DONE: the goal is met.',
      'DONE_WITH_CONCERNS: it is met, but you have doubts. List them in `concerns`.',
      'NO_CHANGE: it held already, and you changed nothing.',
      !unattended &&
        'NEEDS_CONTEXT: only a person can tell you something that you need. Ask it in `question`. Your work is kept, and goes on with the answer.',
      'BLOCKED: you cannot do it. Say in `advice` what would help, such as how to split the task.',
      'PLAN_CONFLICT: the plan itself is wrong, or the goal needs work that it does not allow. Say why in `advice`. Never widen the task yourself.',
    ]),
    unattended && 'Nobody is there to ask. Where something is unclear, make the assumption that is easiest to reverse.',
  );

function preparation({ workspace: { setup, copy } }: Graph): string {
  if (setup.length > 0) return `The workspace is prepared by ${shortList(commands(setup))}.`;
  return copy.length > 0
    ? ''
    : 'No setup has run in the workspace, so it has only the programs and packages that the machine has.';
}

function workRules({ graph }: PromptContext): string {
  const { boundary, protect } = graph.project;
  return section(
    'How to work',
    bullets([
      preparation(graph),
      'Read the code around the change first, and follow its conventions.',
      'Where behaviour changes, write the test first, see it fail, then make it pass.',
      'Do what the goal asks and no more. Never weaken, skip or delete a test or a check to get past it.',
      'Before you report, review your own diff against the goal and each condition.',
      boundary.length > 0 && `Nothing outside these ever lands: ${boundary.join(', ')}`,
      protect.length > 0 && `Never change these: ${protect.join(', ')}`,
      'Keep scratch files inside this workspace, and remove them. Other agents share this machine: make up no fixed path outside it, and derive any port from $EXECGRAPH_SLOT.',
      'Do not push, and leave no process running. You need not commit: what the workspace holds when you finish becomes one commit, without its git-ignored files.',
    ]),
  );
}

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

function bounds({ graph, unit, finished }: PromptContext): string {
  const { writes, reads, resources } = unit.footprint;
  const own = unit.members.flatMap(({ files }) => files);
  const others = graph.nodes.filter(
    (node) => node.state === 'planned' && !finished.has(node.id) && !unit.members.includes(node),
  );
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
      writes === 'anywhere' && 'The task names no files, so write those that its goal needs.',
      reads.length > 0 && `You rely on these, so read them first: ${reads.join(', ')}`,
      theirFiles && `Tasks that have not landed yet will write these, so leave their work to them: ${theirFiles}`,
      resources.length > 0 && `These shared resources are yours for now: ${resources.join(', ')}`,
      theirResources && `Leave these shared resources alone: ${theirResources}`,
    ]),
  );
}

const checks = ({ graph, unit }: PromptContext): string =>
  section(
    'Checks',
    titledList(
      'These will be run on your commit, in a clean copy. Run them yourself first:',
      commands([...unit.members.flatMap((node) => node.checks), ...graph.checks]),
    ),
    titledList(
      'These will be run on your work before it is committed, so leave to them what they do:',
      commands(autofixOf(graph, unit.members)),
    ),
  );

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

// "What to do now" gives the latest decision and the cause of a retry in full, so these two leave them out.
function earlierGuidance({ callReason, handover }: ImplementInput): Guidance[] {
  const guidance = handover?.guidance ?? [];
  const isRestated =
    callReason.kind === 'answer' ||
    (callReason.kind === 'retried' && callReason.note !== undefined) ||
    (callReason.kind === 'fix' && callReason.problems.some(({ kind }) => kind === 'rejected'));
  return isRestated ? guidance.slice(0, -1) : guidance;
}

const earlierEvents = ({ history, attempts: { cause } }: ImplementInput): string[] =>
  cause !== undefined && history.at(-1) === historyEntry(cause) ? history.slice(0, -1) : history;

function replacing({ input: { handover, finished, member, callReason }, unit }: PromptContext): string {
  if (callReason.kind === 'reword') return '';
  if (!finished && (member > 0 || !handover?.summary)) return '';
  const whole = finished && unit.members.length > 1 ? 'all the tasks that land together' : 'the whole task';
  return `Your report replaces the last one, which nobody will read again. So let \`summary\` describe ${whole} as the work now stands, not just this round, and list again the \`concerns\` and \`assumptions\` that still hold.`;
}

/** The parts of the report that this call has no use for. */
export function unusableInReport(context: PromptContext): string[] {
  const { callReason } = context.input;
  return [
    ...(context.unattended ? ['NEEDS_CONTEXT', 'question'] : []),
    ...(proposesMessage(context) ? [] : ['commit_message']),
    ...(nodeOf(context).access === 'read' ? [] : ['answers']),
    ...(callReason.kind === 'fix' && callReason.problems.some(isDisputable) ? [] : ['disputes']),
  ];
}

/** The full prompt, for a fresh conversation. */
export function implementPrompt(context: PromptContext): string {
  const { graph, unit, input, finished } = context;
  const node = nodeOf(context);
  const writes = node.access === 'write';
  return paragraphs(
    '# Carry out one task of an approved plan',
    'The current directory is a copy of the repository that is yours alone. Your task comes after the rules that all tasks share.',
    projectOf(graph, context.planCopy),
    reportRules(context),
    writes && workRules(context),
    writes && messageRules(context),
    `# Task ${nameOf(node)}`,
    section('The goal', goalOf(node), sourceOf(node)),
    section('Context', node.contextPacket),
    section('The contract', node.executionContract),
    guidanceSection(earlierGuidance(input), input.notes),
    dependenciesSection(context.dependencies),
    dependentsSection(graph, unit.members, finished, 'Do not do these, but leave them what they need:'),
    tiedWith(context),
    writes ? paragraphs(bounds(context), checks(context)) : questions(context),
    section(
      'When to stop',
      titledList(
        'Report PLAN_CONFLICT at once if any of these proves true:',
        unit.members.flatMap(({ returnToPlanningIf }) => returnToPlanningIf),
      ),
    ),
    section('What has happened so far', bullets(earlierEvents(input))),
    section('The last report on this work', statementOf(input.handover ?? {})),
    whatNow(context),
    replacing(context),
    messageRequest(context),
  );
}

/** The short prompt, for a resumed conversation. A new or changed task gets the full one. */
export function followUpPrompt(context: PromptContext): string {
  const { callReason, attempts, member } = context.input;
  // A tied task's call may have been stopped before its agent had read anything.
  const isNew = !attempts.cause || (member > 0 && attempts.interrupted);
  if (callReason.kind === 'replanned' || (callReason.kind === 'start' && isNew)) return implementPrompt(context);
  const node = nodeOf(context);
  return paragraphs(
    `# Task ${nameOf(node)}, continued`,
    section('The goal, as before', goalOf(node)),
    whatNow(context),
    node.access === 'read' && questions(context),
    'Your bounds are unchanged. End with a report, as before.',
    replacing(context),
    messageRequest(context),
  );
}
