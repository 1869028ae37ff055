// Task Master's tasks.json: `{ tasks }`, or one of those under each tag.
import { paragraphs, shortList } from '../../text/excerpt';
import { isObject, type JsonObject } from '../../text/json';
import { checksIn } from '../commands';
import { PlanError } from '../errors';
import { asList, asObject, asText, idsIn, lineOf, parsePlanJson, textFields } from '../json';
import type { AddNote } from '../notes';
import { type Format, idsOf, newTask, type PlanTask } from '../plan';
import { listItems } from '../prose';
import { stateOf, stateWithNote } from '../status';
import { filesWrittenIn } from '../written-files';

/** Fields that are read by name, and the tracker's own records, which say nothing about the work. */
const UNWANTED =
  /^(id|title|description|details|testStrategy|acceptanceCriteria|status|dependencies|subtasks|priority|complexity\w*|recommendedSubtasks|expansionPrompt|parent(Task)?(Id)?|previousStatus|\w+(At|_at))$/;

export const taskMaster: Format = {
  name: 'taskmaster',
  label: 'Task Master',
  expects: 'JSON like {"master": {"tasks": [{"id": 1, "title": "…"}]}}',
  options: ['tag'],

  recognises: ({ isJson, text }) => isJson && /"tasks"\s*:\s*\[/.test(text),

  read({ text }, note, { tag }) {
    const chosen = pickTag(parsePlanJson(text), tag, note);
    const tasks = asList(chosen.tasks).flatMap((task, index) => {
      if (isObject(task) && (asText(task.title) || asText(task.description))) return [taskOf(task, index, note)];
      const line = lineOf(isObject(task) ? task : chosen);
      note(line, `Entry ${index + 1} of "tasks" has no title or description, and is left out.`);
      return [];
    });
    const ids = new Set(idsOf(tasks));
    for (const task of tasks) {
      for (const need of task.needs) {
        const [parent = ''] = need.id.split('.');
        if (ids.has(need.id) || !ids.has(parent)) continue;
        note(task.line, `${task.id} depends on the subtask ${need.id}, so it waits for all of ${parent}.`);
        need.id = parent;
      }
    }
    const metadata = asObject(chosen.metadata);
    const description = asText(metadata.description).replace(/^Tasks for \S+ context$/, '');
    const sourceFile = asText(metadata.sourceFile);
    return {
      title: asText(metadata.projectName) || tag,
      context: paragraphs(description, sourceFile && `The tasks were drawn from ${sourceFile}.`),
      tasks,
      stages: [],
    };
  },
};

/** Tags stand at the top, or under `tags`. Of two with one name, the first that has tasks counts. */
function tagsOf(root: JsonObject, note: AddNote): Map<string, JsonObject> {
  const tags = new Map<string, JsonObject>();
  const entries = [...Object.entries(root), ...Object.entries(asObject(root.tags))];
  for (const [name, tag] of [...Object.entries({ master: root }), ...entries]) {
    if (!isObject(tag) || !Array.isArray(tag.tasks)) continue;
    if (asList(tags.get(name)?.tasks).length === 0) tags.set(name, tag);
    else if (tag.tasks.length > 0) note(lineOf(tag), `The tag "${name}" is written twice, and this one is left out.`);
  }
  return tags;
}

function pickTag(json: unknown, wanted: string | undefined, note: AddNote): JsonObject {
  const root = asObject(json);
  const tags = tagsOf(root, note);
  const names = [...tags.keys()];
  const name = wanted ?? (tags.has('master') ? 'master' : names[0]);
  if (name === undefined) return {};
  const chosen = tags.get(name);
  if (!chosen) throw new PlanError(`There is no tag "${name}". The tags are: ${shortList(names)}.`);
  const others = [...tags].filter(([other, tag]) => other !== name && asList(tag.tasks).length > 0);
  if (asList(chosen.tasks).length === 0 && others.length > 0) {
    const choices = shortList(others.map(([other]) => other));
    throw new PlanError(`The tag "${name}" has no tasks. Pick another with --tag: ${choices}.`, lineOf(chosen));
  }
  if (wanted === undefined)
    for (const [other, tag] of others) note(lineOf(tag), `The tag "${other}" is left out; --tag picks it.`);
  return chosen;
}

function taskOf(fields: JsonObject, index: number, note: AddNote): PlanTask {
  const [id, line] = [asText(fields.id) || String(index + 1), lineOf(fields)];
  const title = asText(fields.title);
  const strategy = asText(fields.testStrategy);
  const state = stateWithNote(asText(fields.status), { id, line }, note);
  const subtasks = asList(fields.subtasks).map((entry, index) => {
    const subtask = isObject(entry) ? entry : { title: entry };
    const own = asText(subtask.id) || String(index + 1);
    return {
      subtask,
      id: own.includes('.') ? own : `${id}.${own}`,
      state: stateOf(asText(subtask.status)) ?? 'planned',
    };
  });
  const partsIn = (wanted: PlanTask['state']): string[] => idsOf(subtasks.filter((one) => one.state === wanted));
  if (state === 'done' && partsIn('planned').length > 0)
    note(line, `${id} is done, so its open subtasks (${shortList(partsIn('planned'))}) will not be worked on.`);
  if (state === 'planned' && partsIn('cut').length > 0)
    note(line, `The cancelled or deferred subtasks of ${id} (${shortList(partsIn('cut'))}) are left out.`);
  // A subtask names a sibling by its bare number, and a part of another task by its whole id.
  const outside = subtasks
    .flatMap((one) => (one.state === 'cut' ? [] : dependenciesOf(one.subtask)))
    .filter((need) => need.includes('.') && !need.startsWith(`${id}.`));
  const checks = checksIn(strategy);
  const parts = [fields, ...subtasks.filter((one) => one.state !== 'cut').map((one) => one.subtask)];
  const prose = parts.flatMap(({ title, description, details }) => [title, description, details].map(asText));
  return newTask({
    id,
    line,
    state,
    title,
    goal: asText(fields.description) || title,
    details: paragraphs(
      asText(fields.details),
      otherFields(fields, note),
      ...subtasks.filter((one) => one.state !== 'cut').map((one) => subtaskText(one.id, one.subtask, note)),
    ),
    needs: [...dependenciesOf(fields), ...outside].map((need) => ({ id: need, line })),
    files: filesWrittenIn(paragraphs(...prose, otherFields(fields, note)), line, note),
    acceptance: [
      ...listItems(asText(fields.acceptanceCriteria)),
      ...(strategy && checks.length === 0 ? [strategy] : []),
    ],
    checks,
    doneParts: partsIn('done'),
  });
}

const dependenciesOf = (fields: JsonObject): string[] => idsIn(fields.dependencies);

function subtaskText(id: string, subtask: JsonObject, note: AddNote): string {
  const after = dependenciesOf(subtask).join(', ');
  const tests = paragraphs(asText(subtask.testStrategy), asText(subtask.acceptanceCriteria));
  return paragraphs(
    `## Subtask ${id}: ${asText(subtask.title)}${after && ` (after ${after})`}`,
    asText(subtask.description),
    asText(subtask.details),
    otherFields(subtask, note),
    tests && `To verify: ${tests}`,
  );
}

const otherFields = (fields: JsonObject, note: AddNote): string => textFields(fields, UNWANTED, note);
