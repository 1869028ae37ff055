// beads' issues.jsonl: a backlog with one issue on each line. The issues with no children are the work.
import { unique } from '../../graph/collections';
import { paragraphs, shortList } from '../../text/excerpt';
import { isObject, type JsonObject } from '../../text/json';
import { PlanError, withinLimit } from '../errors';
import { asList, asObject, asText, fieldOrSelf, lineOf, parsePlanJson } from '../json';
import type { AddNote } from '../notes';
import {
  type Format,
  type Group,
  idList,
  idsOf,
  newTask,
  type PlanTask,
  type Reference,
  type Selection,
} from '../plan';
import { acceptanceIn, headingsAsLabels, listItems } from '../prose';
import { stateWithNote } from '../status';
import { filesWrittenIn } from '../written-files';

/** Links that say nothing about readiness. */
const INFORMATIVE =
  /^(related|relates-to|discovered-from|duplicates|supersedes|replies-to|caused-by|tracks|validates)$/;

interface Issue extends Group {
  fields: JsonObject;
  parents: Issue[];
  children: Issue[];
  blockers: string[];
  /** The issue whose failure is the only reason to do this one. */
  fallbackFor?: string;
}

export const beads: Format = {
  name: 'beads',
  label: 'beads',
  expects: 'one JSON object on each line, like {"id": "app-1", "title": "…", "status": "open"}',
  options: ['epic', 'label'],

  recognises({ isJson, text }) {
    const isIssue = /^ *\{(?=.*"id" ?:)(?=.*"title" ?:).*\}\s*$/m.test(text) && /^\s*\{.*\}[ \t]*(\n|$)/.test(text);
    return isJson && !/"tasks"\s*:\s*\[/.test(text) && (isIssue || /"issue_type"\s*:/.test(text));
  },

  read({ text }, note, part) {
    const issues = issuesOf(text, note);
    readLinks(issues, note);
    const all = [...issues.values()];
    const isPicked = filterOf(all, part);
    const leaves = all.filter(isLeaf);
    const picked = new Set(leaves.filter(isPicked));
    if (!part.only && !part.group) withinLimit([...picked]);
    const tasks = leaves.map((issue) => {
      const { id, line, title, fields, parents } = issue;
      const above = reachable(issue, 'parents').reverse();
      const description = headingsAsLabels(asText(fields.description));
      const acceptance = [...listItems(asText(fields.acceptance_criteria)), ...acceptanceIn(description)];
      const inherited = above.map(
        (parent) => textOf(parent.fields) && `## About ${parent.id}, as a whole\n\n${textOf(parent.fields)}`,
      );
      const noteIfPicked = picked.has(issue) ? note : () => {};
      return newTask({
        id,
        line,
        kind: kindOf(issue),
        state: stateOf(issue, noteIfPicked),
        goal: title,
        details: paragraphs(textOf(fields), ...inherited),
        needs: needsOf(issue, issues),
        files: filesWrittenIn(paragraphs(title, asText(fields.description), asText(fields.design)), line, noteIfPicked),
        acceptance: acceptance.map((one) => one.replace(/^\[[ x]\] /i, '')),
        group: parents[0],
        headings: above.map((parent) => `${parent.id}: ${parent.title}`),
      });
    });
    if (!part.epic && !part.label) noteEpics(leaves, note);
    return {
      title: part.epic?.[0],
      context: '',
      tasks,
      picked: tasks.filter((_, index) => picked.has(leaves[index]!)),
      stages: [],
    };
  },
};

const isLeaf = (issue: Issue): boolean => issue.children.length === 0;

function kindOf(issue: Issue): PlanTask['kind'] {
  const type = asText(issue.fields.issue_type).toLowerCase();
  if (type === 'milestone') return 'milestone';
  return type === 'gate' || labelsOf(issue).some((label) => /^(needs[-:])?human$/i.test(label)) ? 'person' : 'work';
}

function stateOf(issue: Issue, note: AddNote): PlanTask['state'] {
  const { id, line, fields, fallbackFor } = issue;
  const state = stateWithNote(asText(fields.status), issue, note);
  if (state !== 'planned') return state;
  const isPinned = fields.pinned === true || fields.status === 'pinned';
  if (isPinned) note(line, `${id} is pinned, which means a note and not work, so it is cut.`);
  else if (fallbackFor) note(line, `${id} is to be done only if ${fallbackFor} fails, so it is cut.`);
  else if (fields.issue_type === 'epic') note(line, `${id} is an epic with no children, so it is one node.`);
  return isPinned || fallbackFor ? 'cut' : state;
}

function issuesOf(text: string, note: AddNote): Map<string, Issue> {
  // `bd list --json` prints the same records as one array.
  const records = /^\s*\[/.test(text)
    ? asList(parsePlanJson(text)).map((record) => ({ record, line: lineOf(record) }))
    : text
        .split('\n')
        .flatMap((json, index) => (json.trim() ? [{ record: parsePlanJson(json, index + 1), line: index + 1 }] : []));
  const issues = new Map<string, Issue>();
  for (const { record, line } of records) {
    const fields = asObject(record);
    const [id, title] = [asText(fields.id), asText(fields.title)];
    const earlier = issues.get(id);
    if (!id || !title) note(line, 'This record has no id or no title, and is left out.');
    else issues.set(id, { id, line, title, fields, parents: [], children: [], blockers: [] });
    if (earlier && title) note(earlier.line, `${id} is written again on line ${line}, which replaces this.`);
  }
  return issues;
}

function readLinks(issues: Map<string, Issue>, note: AddNote): void {
  for (const issue of issues.values()) {
    for (const entry of asList(issue.fields.dependencies)) {
      const dependency = isObject(entry) ? entry : { depends_on_id: entry };
      const id = asText(dependency.depends_on_id ?? dependency.id);
      const written = asText(dependency.type ?? dependency.dependency_type);
      const type = written.toLowerCase().replace('_', '-') || 'blocks';
      const other = issues.get(id);
      if (type === 'conditional-blocks') {
        issue.fallbackFor = id;
      } else if (type === 'blocks' || type === 'waits-for') {
        if (other?.fields.status === 'tombstone')
          note(issue.line, `${issue.id} is blocked by ${id}, which was deleted. The link is left out.`);
        else issue.blockers.push(id);
      } else if (!/^parent(-child)?$/.test(type)) {
        if (!INFORMATIVE.test(type))
          note(issue.line, `The "${type}" link from ${issue.id} to ${id} has no equivalent here, and is left out.`);
      } else if (!other || other === issue || (!isLeaf(issue) && reachable(other, 'parents').includes(issue))) {
        const fault = other ? 'also its child' : 'not in the file';
        note(issue.line, `The parent of ${issue.id}, ${id}, is ${fault}. The link is left out.`);
      } else {
        issue.parents.push(other);
        other.children.push(issue);
      }
    }
  }
  // Some epics are tied to their children only by ids like `app-1.2`.
  for (const issue of issues.values()) {
    const parent = issues.get(/^(.+)\.\d+$/.exec(issue.id)?.[1] ?? '');
    if (!parent || issue.parents.length > 0 || reachable(parent, 'parents').includes(issue)) continue;
    issue.parents.push(parent);
    parent.children.push(issue);
  }
}

/** Ancestors or descendants, nearest first. */
function reachable(issue: Issue, direction: 'parents' | 'children'): Issue[] {
  const found = new Set(issue[direction]);
  for (const one of found) for (const next of one[direction]) found.add(next);
  return [...found];
}

/** Children inherit their parents' blockers, and a blocker that is a parent stands for all of its leaves. */
function needsOf(issue: Issue, issues: Map<string, Issue>): Reference[] {
  const above = reachable(issue, 'parents');
  return [issue, ...above].flatMap((blocked) =>
    blocked.blockers.flatMap((id) => {
      const blocker = issues.get(id);
      if (!blocker) return [{ id, line: blocked.line }];
      // A link between a parent and its own child adds nothing.
      if (above.includes(blocker) || reachable(blocker, 'parents').includes(blocked)) return [];
      const leaves = [blocker, ...reachable(blocker, 'children')].filter(isLeaf);
      return leaves.map((leaf) => ({ id: leaf.id, line: blocked.line }));
    }),
  );
}

const labelsOf = (issue: Issue): string[] => asList(issue.fields.labels).map(asText);

function filterOf(issues: Issue[], { epic, label }: Selection): (issue: Issue) => boolean {
  const demand = (wanted: string[] | undefined, kind: string, known: string[]): void => {
    const missing = wanted?.find((one) => !known.includes(one));
    if (missing !== undefined)
      throw new PlanError(`There is no ${kind} "${missing}". The file has: ${shortList(known, 20) || 'none'}.`);
  };
  demand(epic, 'epic', idsOf(issues.filter((issue) => !isLeaf(issue) || issue.fields.issue_type === 'epic')));
  demand(label, 'label', unique(issues.flatMap(labelsOf)));
  return (issue) => {
    const lineage = [issue, ...reachable(issue, 'parents')];
    return (
      (!epic || lineage.some((one) => epic.includes(one.id))) &&
      (!label || lineage.flatMap(labelsOf).some((one) => label.includes(one)))
    );
  };
}

function noteEpics(leaves: Issue[], note: AddNote): void {
  const epics = unique(leaves.filter((leaf) => leaf.fields.status !== 'closed').flatMap((leaf) => leaf.parents));
  if (epics.length > 1)
    note(1, `This is the whole backlog. --epic picks a part (${idList(epics)}), and so does --label.`);
}

function textOf(fields: JsonObject): string {
  const comments = asList(fields.comments).map((comment) => asText(fieldOrSelf(comment, 'text')));
  const sections = Object.entries({
    Design: asText(fields.design),
    Notes: asText(fields.notes),
    Comments: paragraphs(...comments),
  });
  return paragraphs(asText(fields.description), ...sections.map(([name, text]) => text && `${name}:\n${text}`));
}
