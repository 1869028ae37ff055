// A plain Markdown list of problems, none of which depends on another.
import { unique } from '../../graph/collections';
import { paragraphs } from '../../text/excerpt';
import {
  detailsOf,
  hasBox,
  isTicked,
  type Item,
  type LineRange,
  type Markdown,
  textOf,
  textOutside,
  titleText,
} from '../markdown';
import type { AddNote } from '../notes';
import { pathsIn } from '../paths';
import { isPhase, phaseFinder } from '../phases';
import { type Format, newTask, type PlanTask } from '../plan';
import { acceptanceIn, plainText, saysCut, saysDone, slug, withoutProgress } from '../prose';
import { isProseHeading } from '../structure';

export const markdownList: Format = {
  name: 'list',
  label: 'Markdown list',
  expects: 'one problem in each top-level bullet',

  recognises({ markdown }) {
    const all = bulletsOf(markdown);
    const problems = problemsOf(markdown);
    if (problems.length === 0 || problems.some(isUnderProse)) return false;
    const isInChapter = (item: Item): boolean => /^\d+\. /.test(item.under.at(-1)?.text ?? '') && !isCalledWork(item);
    if (problems.every(isInChapter)) return false;
    // An essay or a README has bullets too, but is mostly something else.
    const others = markdown.blocks.filter(
      (block) => !block.parent && !['item', 'heading', 'html'].includes(block.kind),
    );
    if (others.length <= Math.min(2, problems.length)) return true;
    if (problems.every(hasBox)) return problems.length >= others.length;
    const size = (ranges: LineRange[]): number =>
      ranges.reduce((sum, range) => sum + textOf(markdown, range).length, 0);
    const isOneList = new Set(all.map((item) => item.under.at(-1))).size === 1;
    return (isOneList || problems.every(isCalledWork)) && size(problems) >= 2 * size(others);
  },

  read({ markdown }, note) {
    const problems = problemsOf(markdown);
    const kept = new Set(problems);
    const remarks = bulletsOf(markdown).filter((item) => !kept.has(item));
    for (const { text, line } of unique(remarks.map((item) => item.under.at(-1)!)))
      note(line, `The bullets under "${plainText(text)}" are not taken as problems; they are kept as shared context.`);
    const locate = phaseFinder(markdown);
    const tasks = problems.map((item) => {
      const goal = withoutProgress(item.text.replace(/^~~([^]*?)~~/, '$1'));
      const details = detailsOf(markdown, item);
      return newTask({
        // Not its position, which would change when a problem is added above it.
        id: slug(goal),
        line: item.line,
        state: stateOf(item, note),
        goal,
        details,
        files: pathsIn(paragraphs(goal, details)),
        acceptance: acceptanceIn(details),
        ...locate(item),
      });
    });
    const ordered =
      markdown.headings.find((one) => isPhase(one) || /^(?:tasks|steps)$/i.test(one.text)) ??
      problems.find((item) => item.number);
    if (ordered)
      note(ordered.line, 'The items of a list are taken as independent. Add depends_on where order matters.');
    return { title: titleText(markdown), context: textOutside(markdown, problems), tasks, stages: [] };
  },
};

const DONE_SECTION = /^\P{L}*(?:done|fixed|completed|resolved)\P{L}*$/iu;
const CUT_SECTION = /^\P{L}*(?:out of scope|non-goals|won['’]?t[- ]?(?:fix|do)|deferred)\P{L}*$/iu;

function stateOf(item: Item, note: AddNote): PlanTask['state'] {
  const isUnder = (section: RegExp): boolean => item.under.some((heading) => section.test(heading.text));
  if (isTicked(item)) return 'done';
  if (item.box === undefined && (saysDone(item.text) || isUnder(DONE_SECTION))) {
    note(item.line, 'This problem is marked as done, or listed with those that are, so it is done.');
    return 'done';
  }
  if (!saysCut(item.text) && !isUnder(CUT_SECTION)) return 'planned';
  note(item.line, 'This problem is struck out, deferred or out of scope, so it is cut.');
  return 'cut';
}

const WORK_SECTION = /\b(?:to[- ]?dos?|tasks?|problems?|bugs?|issues|backlog|to fix|findings|action items)\b/i;
const RELEASE = /^\W*(?:v?\d+\.\d+\.\d|unreleased|change ?log)/i;

const isCalledWork = (item: Item): boolean =>
  hasBox(item) ||
  item.under.some(({ text }) => [WORK_SECTION, DONE_SECTION, CUT_SECTION].some((section) => section.test(text)));

const isUnderProse = (item: Item): boolean =>
  item.under.some((heading) => RELEASE.test(heading.text) || (heading.level > 1 && isProseHeading(heading)));

const bulletsOf = ({ items }: Markdown): Item[] => items.filter((item) => !item.parent);

/** Where some bullets are plainly work, those under a heading such as "Background" or "Notes" are not. */
function problemsOf(markdown: Markdown): Item[] {
  const all = bulletsOf(markdown);
  const rest = all.filter((item) => !isUnderProse(item));
  return rest.some(isInScope) && rest.every(isCalledWork) ? rest : all;
}

const isInScope = (item: Item): boolean => !item.under.some(({ text }) => CUT_SECTION.test(text));
