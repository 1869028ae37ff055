// Tasks that are not for an agent: those of a person, and milestones.
import { groupBy } from '../graph/collections';
import { topological } from '../graph/order';
import { paragraphs } from '../text/excerpt';
import type { Edge, Edges } from './link';
import type { AddNote } from './notes';
import { idList, idsOf, isOpen, isWork, type ParsedPlan, type PlanTask } from './plan';
import { asksForChange } from './written-files';

const WHO = '(?:human|stakeholders?|product owner|PO|PM|client|customer|legal|security team|team|lead|maintainers?|QA)';
const CONSENT = '(?:sign[- ]?off|approval)';
/** The word must end its phrase: "Request approval emails" and "Customer sign-off page" are features. */
const SIGN_OFF = new RegExp(
  String.raw`^(?:(?:get|obtain|await|wait for|seek) (?:[\w-]+ ){0,3}${CONSENT}|(?:final )?${WHO} ${CONSENT}|(?:final )?sign[- ]?off|human review)(?=$|[.:,;]| (?:\(|[-–—]|from|on|of|for|by|before)\s?)`,
  'i',
);
const TAGGED = /^(?:Tags: .*)?\[(?:manual|human)\]|\((?:needs|requires) a (?:human|person)\)\.?$/im;
const REMARKED = /\((?:manual|human|by hand)\)\.?$/im;
const USER_STORY = /^\W*As an? [^\n]{1,100}\bI (?:want|can|need|would)\b/im;
const BY_HAND =
  /^\W*manually |\bmanually (?:test|verify|check|confirm|inspect)\b|\bmanual (?:\w+ )?(?:checks?|test(?:s|ing)?|QA|verification)\b|^(?:手工|手动|手動で?)(?:验证|测试|確認|テスト)/i;
const DOUBTFUL =
  /^(?:manual(?:ly)? (?:test|verif|check|QA|review|smoke)|(?:test|verify|check) manually|deploy to|(?:publish|submit) to (?:the )?(?:npm|pypi|crates|[\w ]{0,20}(?:store|registry|marketplace))|git commit|commit (?:and push|the changes|changes)|(?:open|create) (?:a |the )?(?:PR|pull request)\b)/i;
const OBSERVES = /^(?:verify|confirm|check (?:that|if|whether)|visually|inspect|smoke[- ]test)\b/i;

/** "Sign-off for invoices" and "Add sync mode (manual)" may be things to build, and to drop one is the worse mistake. */
const isFeature = ({ id, title, goal, details, files }: PlanTask): boolean =>
  files.length > 0 || asksForChange(title) || /^US-?\d/i.test(id) || USER_STORY.test(paragraphs(goal, details));

export function markPeoplesTasks(tasks: PlanTask[], note: AddNote): void {
  const observing: PlanTask[] = [];
  for (const task of tasks.filter(isWork)) {
    const tags = /^Tags: .*/m.exec(task.details)?.[0];
    const seemsSo = SIGN_OFF.test(task.title) || REMARKED.test(task.goal);
    if (TAGGED.test(paragraphs(task.goal, tags)) || (seemsSo && !isFeature(task))) task.kind = 'person';
    else if (isOpen(task) && (seemsSo || DOUBTFUL.test(task.title) || BY_HAND.test(task.goal)))
      note(task.line, `${task.id} may not be for an agent, which only edits files and runs commands. If so, cut it.`);
    else if (isOpen(task) && OBSERVES.test(task.title) && task.files.length + task.checks.length === 0)
      observing.push(task);
  }
  if (observing[0])
    note(
      observing[0].line,
      `No file to write and no check is named by ${idList(observing, 10)}. Cut any that only a person can verify.`,
    );
}

/** Leaves those tasks out. What depended on one depends on what it did, and waits for the person. */
export function onlyWork(plan: ParsedPlan, linked: Edges, note: AddNote): { plan: ParsedPlan; edges: Edges } {
  const edges: Edges = new Map();
  const vertices = plan.tasks.map((task) => ({
    task,
    id: task.id,
    dependsOn: idsOf(linked.get(task)!.map(({ on }) => on)),
  }));
  for (const { task } of topological(vertices)) {
    const through = linked.get(task)!.flatMap(({ on, isAssumed }): Edge[] => {
      if (isWork(on)) return [{ on, isAssumed }];
      task.awaits = [...new Set([...task.awaits, ...on.awaits, ...(on.kind === 'person' ? [on] : [])])];
      // Only the order keeps the person's turn between the two, so it is not one to drop.
      return edges
        .get(on)!
        .map((edge) => ({ on: edge.on, isAssumed: on.kind !== 'person' && (isAssumed || edge.isAssumed) }));
    });
    const merged = [...groupBy(through, ({ on }) => on)];
    edges.set(
      task,
      merged.map(([on, same]) => ({ on, isAssumed: same.every(({ isAssumed }) => isAssumed) })),
    );
    if (task.landsWith && !isWork(task.landsWith)) task.landsWith = undefined;
  }
  const tasks = plan.tasks.filter(isWork);
  const waiting = groupBy(
    tasks.flatMap((task) => task.awaits.map((person) => ({ task, person }))),
    ({ person }) => person,
  );
  for (const other of plan.tasks.filter((task) => !isWork(task))) {
    const { id, line, kind, goal, details } = other;
    const later = waiting.get(other)?.map(({ task }) => task) ?? [];
    const before = edges.get(other)!.at(-1)?.on;
    const isLast = kind === 'person' && later.length === 0 && other.state !== 'cut';
    if (isLast) before?.manualChecks.push({ manual: paragraphs(goal, details), when: 'end' });
    const outcome =
      later.length > 0
        ? ` ${idList(later, 5)} will wait for \`execgraph activate\`, unless the run has --yes.`
        : isLast && before
          ? ` It goes on the report's checklist, with ${before.id}.`
          : '';
    note(
      line,
      `${id} is ${kind === 'person' ? 'for a person' : 'a milestone'}, so it is not a node.${isOpen(other) ? outcome : ''}`,
    );
  }
  return { plan: { ...plan, tasks }, edges: new Map(tasks.map((task) => [task, edges.get(task)!])) };
}
