// What a prompt says about people's decisions and about other tasks: those that the work builds on, those that will
// build on it and, at the end, all of them. Each list has a share of the prompt, however large the graph.
import type { Graph, GraphNode } from '../../graph/model';
import { head, oneLine, paragraphs, plural, shortList } from '../../text/excerpt';
import type { Account, Guidance, Handover } from '../account';
import { citationText, findingText } from '../work/wording';
import { bullets, nameOf, section, titledList } from './parts';

/** A unit that is finished. It has no account if it was done before the run. */
export interface FinishedTask {
  members: GraphNode[];
  cut: boolean;
  account?: Account;
}

const MAX_DEPENDENTS = 8;
const GOAL_LENGTH = 300;
const DEPENDENCIES_LENGTH = 60_000;
const ALL_TASKS_LENGTH = 120_000;

function guidanceText(given: Guidance): string {
  switch (given.kind) {
    case 'answer':
      return `The implementer asked: ${given.question}\nA person answered: ${given.text}`;
    case 'rejection':
      return `A person sent the work back: ${given.text}`;
    case 'rework':
      return `A person had it reworked after it landed. This holds over the goal and its conditions: ${given.text}`;
    case 'note':
      return `A person asked for another try, and said: ${given.text}`;
    case 'message':
      return `A person told the implementer: ${given.text}`;
    case 'unanswered':
      return '';
  }
}

export const guidanceSection = (guidance: Guidance[] = [], notes: string[] = []): string =>
  section(
    'What people have decided',
    titledList('These hold for every task of the plan:', notes),
    titledList('Where these differ from the task or from each other, the later one holds:', guidance.map(guidanceText)),
  );

export const statementOf = ({ summary, concerns = [], assumptions = [] }: Partial<Handover>): string =>
  paragraphs(summary, titledList('Concerns:', concerns), titledList('Assumptions:', assumptions));

const briefGoal = (node: GraphNode): string => `${nameOf(node)}: ${head(oneLine(node.goalCondition), GOAL_LENGTH)}`;

function accountItems({
  summary,
  concerns,
  assumptions,
  guidance = [],
  answers,
  commit,
  files = [],
}: Account): string[] {
  return [
    commit
      ? `Landed as ${commit.slice(0, 12)}${files.length > 0 ? `, which changed ${shortList(files, 20)}` : ''}`
      : '',
    summary && `Its implementer reported: ${summary}`,
    ...answers.map(
      ({ question, answer, evidence }) =>
        `${question}\n${answer === null ? 'Unanswered.' : `${answer} (${citationText(evidence ?? {})})`}`,
    ),
    ...guidance.map(guidanceText),
    ...assumptions.map((text) => `Assumed: ${text}`),
    ...concerns.map((text) => `A concern: ${text}`),
  ];
}

/** Short texts leave their share to the longer ones. */
function withinLength(texts: string[], length: number): string[] {
  const sizes = texts.map((text) => text.length).sort((a, b) => a - b);
  let left = length;
  for (const [position, size] of sizes.entries()) {
    const share = Math.floor(left / (sizes.length - position));
    if (size > share) return texts.map((text) => head(text, share));
    left -= size;
  }
  return texts;
}

function dependencyText({ members, cut, account }: FinishedTask): string {
  if (cut) return `${members.map(nameOf).join(', ')} was cut from the plan, so its work is not there.`;
  return [...members.map(briefGoal), bullets(account ? accountItems(account) : [])].filter(Boolean).join('\n');
}

export const dependenciesSection = (dependencies: FinishedTask[]): string =>
  section('What this task builds on', bullets(withinLength(dependencies.map(dependencyText), DEPENDENCIES_LENGTH)));

/** `finished` are the ids of the nodes that are done or cut. */
export function dependentsSection(
  { nodes }: Graph,
  members: GraphNode[],
  finished: ReadonlySet<string>,
  lead: string,
): string {
  const own = new Set(members.map(({ id }) => id));
  const dependents = nodes.filter(
    // The goal of a fix at the end speaks of a moment that is past.
    ({ id, state, dependsOn, added }) =>
      state === 'planned' &&
      added !== 'final_fix' &&
      !own.has(id) &&
      !finished.has(id) &&
      dependsOn.some((one) => own.has(one)),
  );
  const more = dependents.length - MAX_DEPENDENTS;
  return section(
    'What will build on this task',
    titledList(lead, [
      ...dependents.slice(0, MAX_DEPENDENTS).map(briefGoal),
      more > 0 && `${plural(more, 'more task')}`,
    ]),
  );
}

function finishedText({ members, cut, account }: FinishedTask): string {
  if (cut) return members.map((node) => `${briefGoal(node)}\nA person cut it, so its absence is no fault.`).join('\n');
  const overruled = (account?.findings ?? []).filter(({ fate }) => fate.startsWith('overruled'));
  return [
    ...members.map((node) => `${nameOf(node)}: ${head(node.goalCondition, 1000)}`),
    bullets([
      ...members.flatMap(({ acceptance }) => acceptance.map((text) => `Accepted only if: ${text}`)),
      ...(account ? accountItems(account) : []),
      ...overruled.map((finding) => `Overruled, so do not raise it again: ${findingText(finding)}`),
    ]),
  ]
    .filter(Boolean)
    .join('\n');
}

export const allTasksSection = (tasks: FinishedTask[]): string =>
  section('The tasks', bullets(withinLength(tasks.map(finishedText), ALL_TASKS_LENGTH)));
