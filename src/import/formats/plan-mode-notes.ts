// Notes on what a free plan holds besides its steps, where that may be work too.
import { head, shortList } from '../../text/excerpt';
import { coveredBy, type Heading, type Item, type LineRange, type Markdown, type MdBlock, textOf } from '../markdown';
import type { AddNote } from '../notes';
import type { PlanTask } from '../plan';
import { plainText } from '../prose';
import { isProseHeading, wordsOf } from '../structure';
import { filesWrittenIn } from '../written-files';
import {
  type Entry,
  NOT_THE_WORK,
  NUMBERED,
  numberedHeadings,
  outermost,
  STEP_WORD,
  STEPS_HEADING,
} from './plan-mode-entries';

/** Such a list holds files that are not to be written. */
const TO_READ =
  /^(?:critical|key|relevant|reference) files$|\b(?:not (?:to )?(?:be )?(?:touch|chang|modif)|untouched|unchanged)/i;

/** Returns the lines that look like steps, and so count as unread. */
export function notePassedOver(
  markdown: Markdown,
  steps: Entry[],
  verification: MdBlock[],
  tasks: PlanTask[],
  note: AddNote,
): number[] {
  const blocks = steps.map(({ block }) => block);
  const numbered = noteNumbered(markdown, steps, verification, note);
  const stray = strayHeadings(markdown, blocks, note);
  noteLooseWork(markdown, [...blocks, ...numbered.all], stray, tasks, note);
  return [...numbered.unread, ...stray];
}

const namesOf = (blocks: MdBlock[]): string =>
  shortList(
    blocks.map(({ text }) => `"${head(plainText(text), 60)}"`),
    5,
  );

/** Notes the numbered entries that are not among the steps. Those with the word of a step count as unread. */
function noteNumbered(
  markdown: Markdown,
  steps: Entry[],
  verification: MdBlock[],
  note: AddNote,
): { all: (Heading | Item)[]; unread: number[] } {
  const blocks = steps.map(({ block }) => block);
  const isRead = coveredBy(markdown, [...blocks, ...verification]);
  const holders = new Set<MdBlock>(blocks.flatMap(({ under }) => under));
  const isSetAside = ({ under }: MdBlock): boolean =>
    under.some(({ text, level }) => level > 1 && NOT_THE_WORK.test(text));
  const items = markdown.items
    .filter(
      (item) => !item.parent && item.number && isSetAside(item) && STEPS_HEADING.test(wordsOf(item.under.at(-1)!)),
    )
    .map((block): Entry => ({ block, id: '', word: '', goal: block.text }));
  const left = outermost(
    [...numberedHeadings(markdown), ...items].filter(({ block }) => !isRead(block.line) && !holders.has(block)),
  ).sort((a, b) => a.block.line - b.block.line);
  const all = left.map(({ block }) => block);
  if (all[0]) note(all[0].line, `Numbered, but not taken as steps, so kept as shared context: ${namesOf(all)}.`);
  const isLikeStep = ({ word }: Entry): boolean => !word || word === steps[0]?.word || STEP_WORD.test(word);
  return {
    all,
    unread: left.filter((entry) => isSetAside(entry.block) && isLikeStep(entry)).map(({ block }) => block.line),
  };
}

/** Notes the sections outside `read` that name files to write, other than those whose lines are `noted`. */
function noteLooseWork(markdown: Markdown, read: LineRange[], noted: number[], tasks: PlanTask[], note: AddNote): void {
  const isRead = coveredBy(markdown, read);
  const known = new Set(tasks.flatMap((task) => task.files.flatMap((file) => [file, file.split('/').at(-1)!])));
  for (const [index, heading] of markdown.headings.entries()) {
    if (isRead(heading.line) || noted.includes(heading.line)) continue;
    const end = (markdown.headings[index + 1]?.line ?? heading.end + 1) - 1;
    const isAfter = heading.line > (tasks[0]?.line ?? 0);
    const isProse = heading === markdown.title || isProseHeading(heading) || /^files?\b/i.test(wordsOf(heading));
    if ((isProse && !isAfter) || TO_READ.test(wordsOf(heading))) continue;
    const written = filesWrittenIn(textOf(markdown, { line: heading.line, end }, read), heading.line, () => {});
    // A summary repeats the files of the steps.
    const files = isAfter && !isProse ? written : written.filter((file) => /[./]/.test(file) && !known.has(file));
    if (files.length > 0)
      note(
        heading.line,
        `${namesOf([heading])} names files to write (${shortList(files, 3)}), but is not a step. It is kept as shared context.`,
      );
  }
}

/** Notes the headings that stand among the steps and are none. Returns their lines. */
function strayHeadings({ headings }: Markdown, steps: (Heading | Item)[], note: AddNote): number[] {
  const [first, last] = [steps[0], steps.at(-1)];
  if (first?.kind !== 'heading' || !last) return [];
  const own = new Set<LineRange>(steps.flatMap((step) => [step, ...step.under]));
  const parent = first.under.at(-1);
  const end = parent && parent.level > 1 ? Math.max(parent.end, last.end) : last.end;
  const stray = headings.filter(
    (heading) =>
      heading.level === first.level &&
      heading.line > first.line &&
      heading.line <= end &&
      !own.has(heading) &&
      !isProseHeading(heading),
  );
  const unnumbered = stray.filter(({ text }) => !NUMBERED.test(text));
  if (unnumbered[0])
    note(unnumbered[0].line, `Not numbered as a step, so kept as shared context: ${namesOf(unnumbered)}.`);
  return stray.map(({ line }) => line);
}
