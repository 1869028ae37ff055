// A Cursor plan: `todos` in its front matter or, in older ones, checkboxes under a last heading "To-dos".
import { head, shortList } from '../../text/excerpt';
import { isObject } from '../../text/json';
import { frontMatterOf, frontMatterText } from '../front-matter';
import { asList, asText, idsIn, lineOf, textFields } from '../json';
import { hasBox, type Item, type Markdown, textOutside, titleText } from '../markdown';
import type { AddNote } from '../notes';
import { type Format, isOpen, listedOrder, type PlanTask } from '../plan';
import { slug } from '../prose';
import { checksOf, runsIn } from '../runs';
import { addTabledOrder } from '../stated-order';
import { stateWithNote } from '../status';
import { bodyOf, readSteps, type Step } from '../steps';
import { itemStep, readVerification, verificationOf } from '../structure';
import { filesWrittenIn, isAmong } from '../written-files';

export const cursor: Format = {
  name: 'cursor',
  label: 'Cursor',
  expects: 'front matter with "todos:", each with an id and a content',

  // With no to-dos, its body may still have steps.
  recognises: ({ text, markdown }) =>
    /^todos: *(?:\n\s*-|\[\s*\{)/im.test(frontMatterText(text)) || listedTodos(markdown).length > 0,

  read({ text, markdown }, note) {
    const matter = frontMatterOf(text);
    const todos = asList(matter.todos);
    const items = todos.length > 0 ? [] : listedTodos(markdown);
    const steps = [
      ...todos.map((todo) => stepOf(todo, note)),
      ...items.map((item) => itemStep(markdown, item, slug(item.text), item.text, note)),
    ];
    const tasks = readSteps(steps, note);
    addTabledOrder(markdown.blocks, 'tasks?', tasks, note);
    const context = textOutside(markdown, items);
    const verification = readVerification(verificationOf(markdown, items), note);
    noteBody(markdown, context, tasks, verification?.checks ?? [], note);
    return {
      title: asText(matter.name) || titleText(markdown),
      outcome: asText(matter.overview),
      context,
      tasks,
      stages: listedOrder(tasks),
      verification,
    };
  },
};

/** The body often has the detail, but nothing says which to-do a part of it belongs to. */
function noteBody(markdown: Markdown, body: string, tasks: PlanTask[], verifying: string[], note: AddNote): void {
  const [first] = markdown.blocks;
  if (!first || !tasks.some(isOpen)) return;
  const own = tasks.flatMap((task) => task.files);
  const files = filesWrittenIn(body, first.line, () => {}).filter(
    (path) => !isAmong(own, path) && !own.some((file) => isAmong([path], file)),
  );
  if (files.length > 0) note(first.line, `The body names files that no to-do has: ${shortList(files, 3)}.`);
  const taken = new Set([...verifying, ...tasks.flatMap((task) => task.checks)]);
  const checks = checksOf(runsIn(markdown.blocks, true), () => {}).filter((command) => !taken.has(command));
  if (checks.length > 0)
    note(
      first.line,
      `The body names commands that are not taken as checks: ${shortList(
        checks.map((command) => `\`${head(command, 80)}\``),
        3,
      )}.`,
    );
}

function listedTodos({ headings, items }: Markdown): Item[] {
  const last = headings.at(-1);
  if (last?.level !== 3 || !/^to-dos$/i.test(last.text) || headings.length < 2) return [];
  return items.filter((item) => hasBox(item) && !item.parent && item.line > last.line);
}

function stepOf(todo: unknown, note: AddNote): Step {
  const fields = isObject(todo) ? todo : { content: todo };
  const goal = asText(fields.content);
  const [id, line] = [asText(fields.id) || slug(goal), lineOf(fields)];
  return {
    id,
    line,
    goal,
    state: stateWithNote(asText(fields.status), { id, line }, note),
    body: bodyOf(textFields(fields, /^(id|content|status|dependencies)$/, note), line),
    needs: idsIn(fields.dependencies).map((need) => ({ id: need, line })),
    hasAllNeeds: Array.isArray(fields.dependencies),
  };
}
