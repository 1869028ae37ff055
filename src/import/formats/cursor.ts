// A Cursor plan: `todos` in its front matter or, in older ones, checkboxes under a last heading "To-dos".
import { isObject } from '../../text/json';
import { frontMatterOf, frontMatterText } from '../front-matter';
import { asList, asText, idsIn, lineOf, textFields } from '../json';
import { hasBox, type Item, type Markdown, textOutside, titleText } from '../markdown';
import type { AddNote } from '../notes';
import { type Format, listedOrder } from '../plan';
import { slug } from '../prose';
import { addTabledOrder } from '../stated-order';
import { stateWithNote } from '../status';
import { bodyOf, readSteps, type Step } from '../steps';
import { itemStep, readVerification, verificationOf } from '../structure';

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
    return {
      title: asText(matter.name) || titleText(markdown),
      outcome: asText(matter.overview),
      context: textOutside(markdown, items),
      tasks,
      stages: listedOrder(tasks),
      verification: readVerification(verificationOf(markdown, items), note),
    };
  },
};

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
