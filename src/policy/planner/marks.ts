// Whether a drafted node's state agrees with the ticks and strikes in the lines that it cites, read as `import` reads them.
import { hasBox, isTicked, type Markdown, type MdBlock, parentItems, textOf } from '../../import/markdown';
import { hasDoneStatus, saysCut, saysDone } from '../../import/prose';
import type { LineRange } from './citations';

/** Such as "T003", "2.1" or "Step 2:". */
const ID = /^\**(?:\p{L}+[ -]?)?\d[\d.]*[a-z]?[.):]?\**\s+/u;
/** Words with which a plan may put off a task that it does not strike out. */
const PUT_OFF =
  /\b(?:defer|skip|cancel|dropped|won['’]?t|out of scope|non-goal|not (?:in|now|planned)|later|future|backlog|postpone|on hold|obsolete|superseded)/i;

const isStruck = ({ text }: MdBlock): boolean => saysCut(text) || saysCut(text.replace(ID, ''));
const around = (block: MdBlock): MdBlock[] => [...block.under, ...parentItems(block)];

interface Marks {
  isDone: boolean;
  isCut: boolean;
  /** It has a box that is not ticked. */
  isOpen: boolean;
  /** Its words, or those of what it stands under, may put it off. */
  mayBeCut: boolean;
}

function marksOf(markdown: Markdown, ranges: readonly LineRange[]): Marks {
  const cited = markdown.blocks.filter(({ line }) => ranges.some(({ from, to }) => from <= line && line <= to));
  const tasks = cited.filter(({ kind }) => kind === 'heading' || kind === 'item');
  const outermost = tasks.filter((block) => !around(block).some((one) => tasks.includes(one)));
  // A plan in plain text has neither headings nor items.
  const leads =
    tasks.length > 0 ? outermost : cited.filter(({ kind, text }) => kind === 'paragraph' && !text.includes('\n'));
  const all = (test: (block: MdBlock) => boolean): boolean => leads.length > 0 && leads.every(test);
  const boxes = cited.filter(hasBox);
  const fences = cited.filter(({ kind }) => kind === 'fence');
  const text = ranges.map(({ from, to }) => textOf(markdown, { line: from, end: to }, fences)).join('\n');
  const isMarkedDone =
    all((lead) => saysDone(lead.text) || /^\[x\]/i.test(lead.text)) || (leads.length === 1 && hasDoneStatus(text));
  return {
    isDone: boxes.length > 0 ? boxes.every(isTicked) : isMarkedDone,
    isCut: all(isStruck),
    isOpen: boxes.some((box) => box.box === '' && !isStruck(box)) && !all((lead) => hasBox(lead) && isTicked(lead)),
    mayBeCut: PUT_OFF.test(text) || leads.flatMap(around).some((one) => isStruck(one) || PUT_OFF.test(one.text)),
  };
}

/** `isEnglish`: in another language, the words that put a task off can't be read. */
export function stateProblem(
  state: string,
  ranges: readonly LineRange[],
  markdown: Markdown,
  isEnglish: boolean,
): string | undefined {
  const { isDone, isCut, isOpen, mayBeCut } = marksOf(markdown, ranges);
  if ((state === 'done' && isDone) || (state === 'cut' && (isCut || mayBeCut || !isEnglish))) return undefined;
  if (isCut) return 'its lines are struck out or deferred, so it must have "state": "cut".';
  if (isDone) return 'its lines are marked as finished, so it must have "state": "done".';
  if (isOpen && state !== 'planned')
    return `its lines have a box that is not ticked, so it can't be ${state}. Leave out its state.`;
  return undefined;
}
