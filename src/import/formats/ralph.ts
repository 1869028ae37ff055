// Ralph's prd.json: user stories, done one at a time by priority.
import { paragraphs } from '../../text/excerpt';
import { isObject, type JsonObject } from '../../text/json';
import { isProgram } from '../commands';
import { asList, asObject, asText, idsIn, lineOf, parsePlanJson, textFields } from '../json';
import type { AddNote } from '../notes';
import { type Format, listedOrder } from '../plan';
import { listItems } from '../prose';
import { checksOf } from '../runs';
import { stateWithNote } from '../status';
import { checksSaidIn, readSteps, type Step } from '../steps';
import { filesWrittenIn } from '../written-files';

const STORY_FIELD = /^(id|title|description|acceptance_?criteria|priority|passes|status|depends_?on|dependencies)$/i;
const FILES_FIELD =
  /^(?:(?:new|affected|target)_?)?files(?:_?to_?(?:create|modify|edit|change|update|delete|touch))?$/i;
const PLAN_FIELD = /^(project|title|description|branchName|user_?stories|stories)$/i;

export const ralph: Format = {
  name: 'ralph',
  label: 'Ralph',
  expects: 'JSON like {"userStories": [{"id": "US-001", "title": "…", "passes": false}]}',

  recognises: ({ isJson, text }) =>
    isJson &&
    (/"user(?:S|_s)tories"\s*:\s*\[\s*[{\]]/.test(text) ||
      (/"stories"\s*:\s*\[/.test(text) && /"passes"\s*:/.test(text))),

  read({ text }, note) {
    const root = asObject(parsePlanJson(text));
    const stories = asList(root.userStories ?? root.user_stories ?? root.stories).flatMap((story, index) => {
      if (isObject(story) && (asText(story.title) || asText(story.description))) return [{ story, index }];
      note(lineOf(isObject(story) ? story : root), `Story ${index + 1} has no title or description, and is left out.`);
      return [];
    });
    const priorityOf = ({ story }: { story: JsonObject }): number => Number(asText(story.priority) || NaN);
    const unranked = stories.filter((one) => Number.isNaN(priorityOf(one)));
    if (unranked.length === 0) stories.sort((a, b) => priorityOf(a) - priorityOf(b));
    else if (stories.some(({ story }) => story.priority !== undefined))
      note(
        lineOf(unranked[0]!.story),
        'This story has no number as its priority, so all are taken in the listed order.',
      );
    const tasks = readSteps(
      stories.map(({ story, index }) => stepOf(story, index, note)),
      note,
    );
    return {
      title: asText(root.project) || asText(root.title),
      outcome: asText(root.description),
      context: textFields(root, PLAN_FIELD, note),
      tasks,
      stages: listedOrder(tasks),
    };
  },
};

/** "`npm test` passes", "Typecheck passes (npm run types)" and "Tests pass: pytest -q exits 0". */
function checksOfCriterion(criterion: string, line: number, note: AddNote): string[] {
  const text = criterion.replace(/(?: passes| exits(?: with)? 0)\.?$/, '');
  const [, bracketed, labelled] = /^[\w ]{1,30} pass(?:es)?(?: \((.+)\)\.?|: (.+))$/i.exec(text) ?? [];
  const command = (bracketed ?? labelled)?.replace(/^`([^`]+)`\.?$/, '$1');
  if (!command || !isProgram(command) || command.includes('`')) return checksSaidIn(criterion, line, note);
  const doubt = /,| (?:the|and|with|in|for) /.test(command) ? 'it is not clear where the command ends' : undefined;
  return checksOf([{ line, command, expected: 'unsaid', doubt }], note);
}

function stepOf(story: JsonObject, index: number, note: AddNote): Step {
  const [id, line] = [asText(story.id) || String(index + 1), lineOf(story)];
  const [title, description] = [asText(story.title), asText(story.description)];
  const criteria = story.acceptanceCriteria ?? story.acceptance_criteria;
  const acceptance = Array.isArray(criteria) ? criteria.map(asText) : listItems(asText(criteria));
  if (acceptance.includes('')) note(line, `An acceptance criterion of ${id} is not text, and is left out.`);
  const needs = story.dependsOn ?? story.depends_on ?? story.dependencies;
  const files = Object.entries(story).flatMap(([name, value]) => (FILES_FIELD.test(name) ? asList(value) : []));
  const others = textFields(story, STORY_FIELD, note);
  return {
    id,
    line,
    title,
    goal: description || title,
    state:
      asText(String(story.passes)).toLowerCase() === 'true'
        ? 'done'
        : story.passes === undefined
          ? stateWithNote(asText(story.status), { id, line }, note)
          : 'planned',
    body: { text: others, blocks: [] },
    needs: idsIn(needs).map((need) => ({ id: need, line })),
    hasAllNeeds: Array.isArray(needs),
    // Its criteria are where a story names its files. Its notes are a log of what was done.
    files: filesWrittenIn(paragraphs(title, description, ...acceptance, textFields({ files }, /^$/, note)), line, note),
    acceptance,
    checks: acceptance.flatMap((criterion) => checksOfCriterion(criterion, line, note)),
  };
}
