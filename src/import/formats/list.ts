// A plain Markdown list of problems, none of which depends on another.
import { detailsOf, isTicked, textOf, textOutside, type Item, type Markdown, type Span } from '../markdown';
import { pathsIn } from '../paths';
import { isPhase, placer } from '../phases';
import { newTask, type Format } from '../plan';
import { acceptanceIn, paragraphs, plain, slug, withoutProgress } from '../prose';

export const list: Format = {
  name: 'list',
  label: 'Markdown list',
  expects: 'one problem in each top-level bullet',

  // An essay or a README has bullets too, but is mostly something else.
  recognises({ markdown }) {
    const problems = problemsOf(markdown);
    const others = markdown.blocks.filter(
      (block) => !block.parent && !['item', 'heading', 'html'].includes(block.kind),
    );
    const size = (spans: Span[]): number => spans.reduce((sum, span) => sum + textOf(markdown, span).length, 0);
    const isIntroduced = others.length <= Math.min(2, problems.length);
    const isChecklist = problems.every((item) => item.box !== undefined) && problems.length >= others.length;
    return problems.length > 0 && (isIntroduced || isChecklist || size(problems) >= 2 * size(others));
  },

  read({ markdown }, note) {
    const problems = problemsOf(markdown);
    const place = placer(markdown);
    const tasks = problems.map((item) => {
      const struck = /^~~([^]*)~~$/.exec(item.text)?.[1];
      const goal = withoutProgress(struck ?? item.text);
      const details = detailsOf(markdown, item);

      if (struck && !isTicked(item)) note(item.line, 'This problem is struck out, so it is cut.');
      return newTask({
        // Not its position, which would change when a problem is added above it.
        id: slug(goal),
        line: item.line,
        state: isTicked(item) ? 'done' : struck ? 'cut' : 'planned',
        goal,
        details,
        files: pathsIn(paragraphs(goal, details)),
        acceptance: acceptanceIn(details),
        ...place(item),
      });
    });
    const phase = markdown.headings.find(isPhase);
    if (phase) note(phase.line, 'The items of a list are taken as independent. Add depends_on where order matters.');
    return {
      title: markdown.title && plain(markdown.title.text),
      context: textOutside(markdown, problems),
      tasks,
      stages: [],
    };
  },
};

const problemsOf = ({ items }: Markdown): Item[] => items.filter((item) => !item.parent);
