// The parts that Markdown plans have in common: steps as sections or list items, a verification, and stray checkboxes.
import { unique } from '../graph/collections';
import {
  blocksIn,
  coveredBy,
  detailsOf,
  hasBox,
  type Heading,
  isTicked,
  type Item,
  type LineRange,
  type Markdown,
  type MdBlock,
  parentItems,
  textOf,
} from './markdown';
import type { AddNote } from './notes';
import { idsOf, isOpen, isWork, type ParsedPlan, type PlanTask } from './plan';
import { hasDoneStatus, plainText, saysCut, saysDone, withoutProgress, withoutStatus } from './prose';
import { checksOf, runsIn } from './runs';
import type { Body, Step } from './steps';

export interface Section {
  id: string;
  /** Its heading, without the id. */
  goal: string;
  heading: Heading;
  range: LineRange;
}

const VERIFICATION =
  /^(?:(?:final|manual|automated) )?(?:verif(?:y|ication)|validation|testing|test plan|how to (?:test|verify))(?: (?:plan|steps|strategy|checklist))?$/i;
const CRITERIA = /criteria|checklist|definition of done|verification|validation|test plan|notes|follow-?ups?/i;
const PROSE =
  /^(?:context|background|overview|summary|introduction|motivation|why|rationale|goals?|objectives?|scope|architecture|design|approach|(?:\w+ )?decisions?|(?:\w+ )?(?:requirements|constraints|considerations|principles)|assumptions|risks?|trade-?offs|alternatives|open questions|(?:\w+ )?notes|remarks|references|resources|links|features|install(?:ation)?|usage|getting started|quick ?start|licen[sc]e|contributing|current state|(?:\w+ )?files|impact|what changes|what was \w+|how to use|(?:acceptance|success) criteria|verification|test plan)(?:$| (?:and|&|to|\/|considered) ?)/i;

/** A heading's words, without its number or marks. */
export const wordsOf = ({ text }: Heading): string => plainText(text).replace(/^\P{L}+|:$/gu, '');

/** It heads something that a plan says about its work, as opposed to the work. */
export const isProseHeading = (heading: Heading): boolean => PROSE.test(wordsOf(heading));

/** It is done when all of its boxes are ticked. With none, its heading or a status line says. */
export function sectionStep(markdown: Markdown, { id, goal, heading, range }: Section, note: AddNote): Step {
  const blocks = blocksIn(markdown, heading, range);
  const boxes = blocks.filter(hasBox);
  const below = { line: heading.line + 1, end: range.end };
  const fences = blocks.filter((block) => block.kind === 'fence');
  const isMarked =
    saysDone(heading.text) || /^\[x\]/i.test(heading.text) || hasDoneStatus(textOf(markdown, below, fences));
  const isDone = boxes.length > 0 ? boxes.every(isTicked) : isMarked;
  if (isMarked && !isDone)
    note(heading.line, `Task ${id} is marked as done but has open boxes, and is taken as not done.`);
  return {
    id,
    line: heading.line,
    state: isDone ? 'done' : cutOrPlanned(id, heading, goal, note),
    goal: withoutProgress(goal) || plainText(heading.text),
    body: { text: withoutStatus(textOf(markdown, below)), blocks },
  };
}

export function itemStep(markdown: Markdown, item: Item, id: string, goal: string, note: AddNote): Step {
  const isDone = hasBox(item) ? isTicked(item) : saysDone(item.text);
  const state = isDone ? 'done' : cutOrPlanned(id, item, goal, note);
  return { id, line: item.line, state, goal: withoutProgress(goal), body: itemBody(markdown, item) };
}

function cutOrPlanned(id: string, { text, line }: MdBlock, goal: string, note: AddNote): PlanTask['state'] {
  if (!saysCut(text) && !saysCut(goal)) return 'planned';
  note(line, `Task ${id} is deferred or struck out, so it is cut.`);
  return 'cut';
}

/** `nested`: the items inside it that are steps of their own. */
export function itemBody(markdown: Markdown, item: Item, nested: Item[] = []): Body {
  const others = new Set<MdBlock>(nested);
  const isOwn = (block: MdBlock): boolean => ![block, ...parentItems(block)].some((one) => others.has(one));
  return { text: detailsOf(markdown, item, nested), blocks: blocksIn(markdown, item).filter(isOwn), isTerse: true };
}

/** The blocks of the sections on how to verify the whole plan, outside these ranges. */
export function verificationOf(markdown: Markdown, steps: LineRange[]): MdBlock[] {
  const isStep = coveredBy(markdown, steps);
  const sections = new Set(markdown.headings.filter((heading) => VERIFICATION.test(wordsOf(heading))));
  return markdown.blocks.filter((block) => !isStep(block.line) && block.under.some((heading) => sections.has(heading)));
}

export const readVerification = (blocks: MdBlock[], note: AddNote): ParsedPlan['verification'] =>
  blocks[0] && { line: blocks[0].line, checks: checksOf(runsIn(blocks, true), note) };

/** A plan's verification holds only once all of it is done, so its commands check the last task, not the whole tree. */
export function verifyAtEnd({ tasks, verification }: ParsedPlan, note: AddNote): void {
  const work = tasks.filter((task) => task.state !== 'cut' && isWork(task) && task.goal);
  const open = work.filter(isOpen);
  const needed = new Set(open.flatMap((task) => idsOf(task.needs)));
  const last = open.findLast((task) => !needed.has(task.id)) ?? open.at(-1) ?? work.at(-1);
  if (!last || !verification) return;
  const { line, checks } = verification;
  last.checks = unique([...last.checks, ...checks]);
  last.waitsForAll = checks.length > 0;
  const commands =
    checks.length > 0 ? `, and its commands are checks of ${last.id}, which waits for all other work` : '';
  note(line, `The verification is not a task. It is kept as shared context${commands}.`);
}

/** Notes the checkboxes outside these ranges. Returns the lines of those that are not criteria, and so may be work. */
export function strayBoxes(
  markdown: Markdown,
  read: LineRange[],
  note: AddNote,
  what = 'A checkbox outside the tasks',
): number[] {
  const isRead = coveredBy(markdown, read);
  const stray = markdown.items.filter((item) => hasBox(item) && !isRead(item.line) && !parentItems(item).some(hasBox));
  const isCriterion = (item: Item): boolean =>
    item.under.some((heading) => heading.level > 1 && CRITERIA.test(heading.text));
  for (const [index, item] of stray.entries()) {
    // One note serves a list of criteria.
    if (isCriterion(item) && stray[index - 1]?.under === item.under) continue;
    note(item.line, `${what} is not a task; it is kept as shared context.`);
  }
  return stray.filter((item) => !isCriterion(item)).map((item) => item.line);
}
