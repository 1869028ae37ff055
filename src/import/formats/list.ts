// A plain Markdown list of problems, none of which depends on another.
import { detailsOf, isTicked, textOutside, type Item, type Markdown } from '../markdown';
import { pathsIn } from '../paths';
import { placer } from '../phases';
import { newTask, type Format } from '../plan';
import { acceptanceIn, paragraphs, plain, slug, titleOf, withoutProgress } from '../prose';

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
    return (
      problems.length > 0 && (problems.length >= others.length || problems.every((item) => item.box !== undefined))
    );
  },

  read({ markdown }, note) {
    const problems = problemsOf(markdown);
    const place = placer(markdown);
    const tasks = problems.flatMap((item) => {
      const struck = /^~~([^]*)~~$/.exec(item.text)?.[1];
      const goal = withoutProgress(struck ?? item.text);
      const details = detailsOf(markdown, item);
      if (!goal) note(item.line, 'This bullet does not start with a sentence, and is left out.');
      if (struck && !isTicked(item)) note(item.line, 'This problem is struck out, so it is cut.');
      const task = newTask({
        // Not its position, which would change when a problem is added above it.
        id: slug(goal),
        line: item.line,
        state: isTicked(item) ? 'done' : struck ? 'cut' : 'planned',
        goal,
        title: titleOf(goal),
        details,
        files: pathsIn(paragraphs(goal, details)),
        acceptance: acceptanceIn(details),
        ...place(item),
      });
      return goal ? [task] : [];
    });
    return {
      title: markdown.title && plain(markdown.title.text),
      context: textOutside(markdown, problems),
      tasks,
      stages: [],
    };
  },
};

const problemsOf = ({ items }: Markdown): Item[] => items.filter((item) => !item.parent);
