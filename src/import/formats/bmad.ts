// BMAD's epics.md, whose stories are the work, and its file for one story, whose tasks are.
import { oneLine } from '../../text/excerpt';
import { PlanError, withinLimit } from '../errors';
import {
  blocksIn,
  hasBox,
  type Heading,
  isTicked,
  type Item,
  type Markdown,
  noteUnread,
  textOf,
  textOutside,
  titleText,
} from '../markdown';
import type { AddNote } from '../notes';
import { isPhase, phaseFinder } from '../phases';
import { type Format, idsOf, isOpen, listedOrder, type ParsedPlan } from '../plan';
import { hasDoneStatus, plainText, textAfter } from '../prose';
import { readSteps, type Step } from '../steps';
import { itemStep, sectionStep, strayBoxes, wordsOf } from '../structure';
import { filesWrittenIn } from '../written-files';

const ID = String.raw`\d+[a-z]?(?:\.\d+[a-z]?)+\b`;
const STORY = new RegExp(String.raw`^[^\p{L}\p{N}]{0,6}story[ -]?(${ID})(?:\*\*)?\s*[:.：–—-]?\s*`, 'iu');
const TASK = /^(?:\*\*)?(?:task ?(\d+[a-z]?)\b|(\d+)(?=[.):] ))(?:\*\*)?\s*[:.：)–—-]?\s*/i;
const TASKS = /^tasks\b|subtasks$|^review (?:findings|follow-?ups)/i;
/** What BMAD's agents write down as they work. */
const RECORD = /^(?:dev agent record|change log|qa results|senior developer review|file list|status)\b/i;

export const bmad: Format = {
  name: 'bmad',
  label: 'BMAD',
  expects: 'headings like "### Story 1.2: Sign in", or one story with checkboxes under "## Tasks / Subtasks"',

  recognises: ({ markdown }) => storyTasks(markdown).length > 0 || storiesOf(markdown).length > 0,

  read({ markdown }, note) {
    const items = storyTasks(markdown);
    return items.length > 0 ? readStory(markdown, items, note) : readEpics(markdown, note);
  },
};

/** A story under another is part of its text, and so is one that is the document's title. */
const storiesOf = ({ headings, title }: Markdown): Heading[] =>
  headings.filter(
    (heading) => heading !== title && STORY.test(heading.text) && !heading.under.some(({ text }) => STORY.test(text)),
  );

/** Its checkboxes, except that a heading such as "Task 2" stands for those under it. */
function storyTasks({ title, blocks }: Markdown): (Heading | Item)[] {
  if (!/^\W*story\b/i.test(title?.text ?? '')) return [];
  const isTaskHeading = (heading: Heading): boolean => /^\W*task ?\d/i.test(heading.text);
  return blocks
    .filter((block) => (block.kind === 'heading' ? isTaskHeading(block) : hasBox(block) && !block.parent))
    .filter((block) => block.kind === 'heading' || block.kind === 'item')
    .filter(({ under }) => under.some((heading) => heading !== title && TASKS.test(wordsOf(heading))))
    .filter(({ under }) => !under.some((heading) => isTaskHeading(heading) || RECORD.test(wordsOf(heading))));
}

function readEpics(markdown: Markdown, note: AddNote): ParsedPlan {
  const stories = withinLimit(storiesOf(markdown));
  const locate = phaseFinder(markdown, isPhase);
  const steps = stories.map((heading): Step => {
    const section = {
      id: STORY.exec(heading.text)![1]!,
      goal: textAfter(STORY, heading.text),
      heading,
      range: heading,
    };
    const step = sectionStep(markdown, section, note);
    // A scenario names the files that the program uses, which the story need not write.
    const told = step.body.text.replace(/^ *\*\*[^*:：\n]{1,20}\*\*(?! ?[:：]).*/gm, '');
    const files = filesWrittenIn(told, heading.line, note);
    return { ...step, ...locate(heading), files, acceptance: scenariosIn(step.body.text) };
  });
  const tasks = readSteps(steps, note, { id: ID, noun: 'story|stories' });
  noteUnread(markdown, (line) => STORY.exec(/^#+ ?(.*)/.exec(line)?.[1] ?? '')?.[1], idsOf(tasks), note);
  if (tasks.length > 0 && tasks.every(isOpen))
    note(
      tasks[0]!.line,
      'BMAD keeps progress in sprint-status.yaml, which is not read. --only picks the stories that are left.',
    );
  return {
    title: titleText(markdown).replace(/[ :–—-]{1,3}epic(?:s| breakdown)$/i, ''),
    context: textOutside(markdown, stories),
    tasks,
    stages: listedOrder(tasks),
    unread: strayBoxes(markdown, stories, note),
  };
}

/** Given/When/Then, in any language: lines that open with a bold word, after a label. Its first word opens each one. */
function scenariosIn(text: string): string[] {
  const scenarios: string[] = [];
  let [isLabelled, first] = [false, ''];
  for (const line of text.split('\n').map((one) => one.trim())) {
    const word = /^\*\*([^*:：]{1,20})\*\*(?! ?[:：]) ?\S/.exec(line)?.[1];
    if (!word) isLabelled ||= /^(?:#|\*\*.*[:：]\**$)/.test(line);
    else if (isLabelled) scenarios.push(word === (first ||= word) ? line : `${scenarios.pop()} ${line}`);
  }
  return scenarios.map((scenario) => oneLine(scenario.replaceAll('**', '')));
}

/** All that the template's "Task 1 (AC: #)" says. */
const UNFILLED = /^\(AC: ?#\)$/;

function readStory(markdown: Markdown, items: (Heading | Item)[], note: AddNote): ParsedPlan {
  const locate = phaseFinder(markdown, (heading) => heading.level > 2);
  const steps = withinLimit(items).map((item, index): Step => {
    const [, worded, numbered] = TASK.exec(item.text) ?? [];
    const id = worded ?? numbered ?? String(index + 1);
    const goal = textAfter(TASK, item.text);
    if (item.kind === 'heading')
      return { ...sectionStep(markdown, { id, goal, heading: item, range: item }, note), ...locate(item) };
    const step = itemStep(markdown, item, id, goal, note);
    if (isTicked(item) && !step.body.blocks.filter(hasBox).every(isTicked))
      note(item.line, `${id} is done, so its open subtasks will not be worked on.`);
    return { ...step, ...locate(item), ...findingOf(step, note) };
  });
  const blank = steps.find(({ goal }) => UNFILLED.test(goal));
  if (blank)
    throw new PlanError(
      `Task ${blank.id} is still the template's placeholder. Fill in the story's tasks, or give the story to \`execgraph draft\`.`,
      blank.line,
    );
  addCriteria(markdown, steps, note);
  const tasks = readSteps(steps, note, { id: String.raw`\d+[a-z]?\b`, noun: 'tasks?' });
  const status = markdown.blocks.filter((block) => block.under.length < 2 && /^\W*status\W*:[^\n]*$/i.test(block.text));
  if (status.some(({ text }) => hasDoneStatus(text)) && tasks.some(isOpen))
    note(status[0]!.line, 'The story is marked as done but has open tasks, which are taken as not done.');
  const records = markdown.headings.filter((heading) => heading.level === 2 && RECORD.test(wordsOf(heading)));
  for (const { line, text } of records) note(line, `"${plainText(text)}" is a record of progress, and is left out.`);
  const read = [...items, ...records, ...status];
  return {
    title: titleText(markdown),
    context: textOutside(markdown, read),
    tasks,
    stages: listedOrder(tasks),
    unread: strayBoxes(markdown, read, note),
  };
}

/** A review marks the findings that it puts off, and those that a person must decide. */
function findingOf({ id, line, goal, state }: Step, note: AddNote): Partial<Step> {
  if (state !== 'planned') return {};
  if (/^\[Review\]\[Decision\]/i.test(goal)) return { kind: 'person' };
  if (!/^\[Review\]\[Defer\]/i.test(goal)) return {};
  note(line, `Task ${id} is deferred or struck out, so it is cut.`);
  return { state: 'cut' };
}

const CRITERION = /^(?:#+ |[-*+] )?\**AC[ -]?#?(\d+)\b\**\s*[:.：)–—-]?\s*/;

/** A numbered list, or parts that each open with a label such as "AC1". */
function criteriaIn(markdown: Markdown, section: Heading): { number: number; text: string }[] {
  const parts = textOf(markdown, { line: section.line + 1, end: section.end }).split(
    /^(?=(?:#+ |[-*+] )?\**AC[ -]?#?\d)/m,
  );
  const labelled = parts.flatMap((part) => {
    const number = CRITERION.exec(part)?.[1];
    return number ? [{ number: Number(number), text: part.replace(CRITERION, '').trim() }] : [];
  });
  if (labelled.length > 0) return labelled;
  return blocksIn(markdown, section)
    .filter((block) => block.kind === 'item')
    .filter((item) => item.number && !item.parent)
    .map((item, index) => ({
      // A list may be numbered "1." throughout.
      number: Math.max(Number(item.number), index + 1),
      text: textOf(markdown, item).replace(/^\d+[.)] +/, ''),
    }));
}

/** Several tasks may cite one criterion, as in "(AC: #1, #3)". It holds only after the last of them. */
function addCriteria(markdown: Markdown, steps: Step[], note: AddNote): void {
  const section = markdown.headings.find((heading) => /^acceptance criteria/i.test(wordsOf(heading)));
  if (!section) return;
  const criteria = criteriaIn(markdown, section);
  if (criteria.length === 0)
    note(section.line, 'These criteria have no numbers, so no task gets them. They are kept as shared context.');
  const live = steps.filter((step) => step.state !== 'cut');
  const cited = live.map(({ goal }) => [
    ...(/[(（]ACs?(?![a-z])([^()（）]*)/.exec(goal)?.[1] ?? '').matchAll(/(\d+)(?: ?[-–~] ?(?:AC)?#?(\d+))?/g),
  ]);
  for (const { number, text } of criteria) {
    const last = cited.findLastIndex((ranges) =>
      ranges.some(([, from, to = from]) => Number(from) <= number && number <= Number(to)),
    );
    const step = live.at(last);
    if (step) (step.acceptance ??= []).push(text.replaceAll('**', ''));
  }
}
