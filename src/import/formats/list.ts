// A plain Markdown list of problems, none of which depends on another.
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
import { acceptanceIn, saysCut, saysDone, slug, withoutProgress } from '../prose';

export const markdownList: Format = {
  name: 'list',
  label: 'Markdown list',
  expects: 'one problem in each top-level bullet',

  // An essay or a README has bullets too, but is mostly something else.
  recognises({ markdown }) {
    const problems = problemsOf(markdown);
    const others = markdown.blocks.filter(
      (block) => !block.parent && !['item', 'heading', 'html'].includes(block.kind),
    );
    const size = (ranges: LineRange[]): number =>
      ranges.reduce((sum, range) => sum + textOf(markdown, range).length, 0);
    const isIntroduced = others.length <= Math.min(2, problems.length);
    const isChecklist = problems.every(hasBox) && problems.length >= others.length;
    return problems.length > 0 && (isIntroduced || isChecklist || size(problems) >= 2 * size(others));
  },

  read({ markdown }, note) {
    const problems = problemsOf(markdown);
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
    const phase = markdown.headings.find(isPhase);
    if (phase) note(phase.line, 'The items of a list are taken as independent. Add depends_on where order matters.');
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

const problemsOf = ({ items }: Markdown): Item[] => items.filter((item) => !item.parent);
