import { unique } from '../graph/collections';
import { shortList } from '../text/excerpt';
import type { AddNote } from './notes';
import { isOpen, type PlanTask } from './plan';
import { isEnglish, labelled } from './prose';

/** Only English labels are known by their meaning. The user should know which others there were. */
export function noteForeignLabels(tasks: PlanTask[], note: AddNote): void {
  const foreign = tasks.flatMap(({ line, goal, details }) => {
    const prose = details.replace(/^ *```[^]*?^ *```/gm, '');
    const isForeign = !isEnglish(`${goal}\n${prose}`);
    const labels = prose.split('\n').flatMap((one) => (/^\W{0,8}[*_]/.test(one) ? (labelled(one)?.label ?? []) : []));
    return labels
      .filter((label) => /[^\P{L}a-z]/iu.test(label) || (isForeign && !ENGLISH.test(label)))
      .map((label) => ({ line, label }));
  });
  if (foreign.length === 0) return;
  const labels = shortList(unique(foreign.map(({ label }) => label)), 5);
  note(
    foreign[0]!.line,
    `Labels that are not in English are unread, but for the paths, commands and task ids after them: ${labels}. Their text goes to the agent.`,
  );
}

/** Templates keep these in English, whatever language fills them in. */
const ENGLISH = /^(?:files?|step|run|expected|acceptance|AC$|depend|requirements|goal|verif|status|note|test)/i;

/** Verbs tell a file to write from one to read, and an agent's task from a person's. Only English ones are known. */
export function noteForeignPlan(tasks: PlanTask[], note: AddNote): void {
  const open = tasks.find(isOpen);
  const text = tasks.map(({ goal, details }) => `${goal}\n${details.replace(/^ *```[^]*?^ *```/gm, '')}`).join('\n');
  if (open && !isEnglish(text))
    note(
      open.line,
      "This plan does not seem to be in English, so files to read may be taken as files to write, and checks and people's tasks may be missed.",
    );
}
