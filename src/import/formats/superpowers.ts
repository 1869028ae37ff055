// A superpowers plan: `### Task N: name` sections, done one after another.
import { classify } from '../commands';
import { withinLimit } from '../errors';
import { hasBox, type Heading, type Markdown, noteUnread, textOf, textOutside, titleText } from '../markdown';
import { isPhase, phaseFinder } from '../phases';
import { type Format, listedOrder, type PlanTask } from '../plan';
import { labelValues, textAfter } from '../prose';
import { runsIn } from '../runs';
import { readSteps, type Step } from '../steps';
import { type Section, sectionStep, strayBoxes } from '../structure';

const ID = String.raw`[A-Z]?\d+(?:\.\d+)*[a-z]?\b`;
const ID_PREFIX = new RegExp(
  String.raw`^(?:\[.\] )?[^\p{L}\p{N}]{0,6}(?:task|任务) ?#?(${ID})(?:\*\*)?\s*[:.：)–—-]?\s*`,
  'iu',
);

export const superpowers: Format = {
  name: 'superpowers',
  label: 'superpowers',
  expects: 'headings like "### Task 1: Add the parser"',

  recognises({ markdown: { headings, items }, text }) {
    // Kiro's numbered checkboxes are sometimes under such headings too.
    const isKiro = items.some((item) => hasBox(item) && /^\d+\.\d/.test(item.text)) && !/\*\*files/i.test(text);
    return (headings.some((heading) => ID_PREFIX.test(heading.text)) && !isKiro) || text.includes('REQUIRED SUB-SKILL');
  },

  read({ markdown }, note) {
    const sections = withinLimit(sectionsOf(markdown));
    // Other headings don't count: tasks are often nested under an unrelated section, such as the constraints.
    const locate = phaseFinder(markdown, (heading) => isPhase(heading) || ID_PREFIX.test(heading.text));
    const steps = sections.map((section) => ({ ...sectionStep(markdown, section, note), ...locate(section.heading) }));
    const tasks = readSteps(steps, note, { id: ID, noun: 'tasks?|任务' });
    tieUnfinished(tasks, steps);
    const ranges = sections.map(({ range }) => range);
    const headed = markdown.headings.flatMap((heading) => idOf(heading.text) ?? []);
    noteUnread(markdown, (line) => idOf(/^#+ ?(.*)/.exec(line)?.[1] ?? ''), headed, note);

    // Drop the instruction to run the whole plan with a skill: each agent has one task.
    const skillNotes = markdown.blocks.filter(
      (block) => block.kind === 'paragraph' && block.text.includes('REQUIRED SUB-SKILL'),
    );
    const context = textOutside(markdown, [...ranges, ...skillNotes]);
    return {
      title: titleText(markdown).replace(/[ :–—-]{0,3}implementation plan$/i, ''),
      outcome: labelValues(context, /goal/i)[0],
      context,
      tasks,
      stages: listedOrder(tasks),
      unread: strayBoxes(markdown, ranges, note),
    };
  },
};

const idOf = (heading: string): string | undefined => ID_PREFIX.exec(heading)?.[1];

/** A task with subtasks and no steps is only their phase. A "Step" heading at a task's own level extends that task. */
function sectionsOf(markdown: Markdown): Section[] {
  const { headings } = markdown;
  const firstChildren = new Map<Heading, Heading>();
  for (const child of headings.filter(({ text }) => idOf(text)).reverse())
    for (const parent of child.under) firstChildren.set(parent, child);
  const sections: Section[] = [];
  for (const heading of headings) {
    const previous = sections.at(-1)?.range;
    const child = firstChildren.get(heading);
    const range = { line: heading.line, end: child ? child.line - 1 : heading.end };
    const id = idOf(heading.text);
    if (id && (!child || /\*\*step \d/i.test(textOf(markdown, range))))
      sections.push({ id, heading, range, goal: textAfter(ID_PREFIX, heading.text) });
    else if (previous?.end === heading.line - 1 && /^\W*(step \d|files\b)/i.test(heading.text))
      previous.end = range.end;
  }
  return sections;
}

/** A task that ends with a failing check lands with the first in which that command passes, or else with the next. */
function tieUnfinished(tasks: PlanTask[], steps: Step[]): void {
  for (const [index, task] of tasks.entries()) {
    const last = runsIn(steps[index]!.body.blocks).findLast((run) => classify(run.command).kind === 'check');
    if (last?.expected !== 'fail') continue;
    const later = tasks.slice(index + 1).filter((other) => other.state !== 'cut');
    task.landsWith = later.find((other) => other.checks.includes(last.command)) ?? later[0];
  }
}
