// A Dumplink plan. Its headings and columns change between revisions, so tables are recognised by their column titles.
import { head, paragraphs } from '../../text/excerpt';
import { checksIn } from '../commands';
import { type Markdown, type Row, type Table, textOutside, titleText } from '../markdown';
import type { AddNote } from '../notes';
import { type Format, newTask, type PlanTask } from '../plan';
import { labelValues, plainText } from '../prose';
import { IdMatcher } from '../references';

const GROUP = String.raw`\bTG[- ]?\d+[a-z]?\b`;
const ID_PREFIX = new RegExp(String.raw`^(${GROUP})[ :.–—-]*(.*)`, 'i');
const DUMPED = String.raw`\bT-?\d+[a-z]?\b`;
const ARROW = new RegExp(String.raw`${GROUP}.{0,80}(?:→|->).{0,40}${GROUP}`);

/** `titles`: the table's column titles, in lower case. */
type TitledRow = Row & { titles: string[] };

interface TitledTable extends Table {
  heading: string;
  titles: string[];
  rows: TitledRow[];
}

export const dumplink: Format = {
  name: 'dumplink',
  label: 'Dumplink',
  expects: 'a "Task groups" table with rows like "| TG1 | Name | T1, T2 | The behaviour that it produces |"',

  recognises({ markdown }) {
    const groups = groupTables(tablesOf(markdown));
    const title = markdown.title?.text ?? '';
    return /dumplink plan/i.test(title) || groups.some((table) => table.rows.some(groupIn) || /dumplink/i.test(title));
  },

  read({ markdown }, note) {
    const tables = tablesOf(markdown);
    const groups = groupTables(tables);
    const others = tables.filter((table) => !groups.includes(table));
    const dump = others.filter((table) => /dump(?!link)/i.test(table.heading) || has(table, /^task$/));
    const dumpRows = new Set(rowsOf(dump));
    const dumped = dumpedTasks([...dumpRows]);
    const tasks = rowsOf(groups).flatMap((row) => taskOf(row, dumped, note));
    const ids = new IdMatcher(GROUP, tasks);
    const byId = new Map(tasks.map((task) => [task.id, task]));
    const named = (text: string, line: number): PlanTask[] =>
      ids.in(text).flatMap((id) => byId.get(id) ?? (note(line, `${id} is not a task group, and is left out.`), []));

    for (const row of rowsOf([...groups, ...others])) {
      const needs = (text: string): PlanTask['needs'] => ids.in(text).map((id) => ({ id, line: row.line }));
      if (has(row, /^from\b/) && has(row, /^to\b/)) {
        const [earlier, later] = [needs(cell(row, /^from\b/)), named(cell(row, /^to\b/), row.line)];
        if (earlier.length === 0 || later.length === 0)
          note(row.line, 'This dependency does not join two task groups, and is left out.');
        for (const task of later) task.needs.push(...earlier);
      } else if (has(row, /^(check|proves)/)) {
        addCheck(row, named(row.cells.join(' | '), row.line), note);
      } else if (!dumpRows.has(row)) {
        for (const task of named(groupIn(row)?.[1] ?? '', row.line)) {
          task.needs.push(...needs(cell(row, /depends|blocked by/)));
          const exitCondition = cell(row, /exit|done when|acceptance|^stop (when|condition)/);
          if (exitCondition) task.acceptance.push(exitCondition);
          task.state = stateOf(row, note) ?? task.state;
        }
      }
    }
    const drawn = markdown.blocks.find((block) => ARROW.test(block.text));
    if (drawn && tasks.every((task) => task.needs.length === 0))
      note(drawn.line, 'These arrows are not read, so the groups are independent. Put them in a From/To table.');
    for (const { id, line, isUsed } of dumped.entries)
      if (!isUsed) note(line, `${id} is in no task group, so no node does it.`);

    const context = textOutside(markdown, [...groups, ...dump]);
    addStopConditions(context, tasks, ids);
    return {
      title: titleText(markdown)
        .replace(/[ :–—-]{0,3}dumplink( plan)?[ :–—-]{0,3}/i, ' ')
        .trim(),
      outcome: labelValues(context, /(?:desired |project )?outcome/i)[0],
      context,
      tasks,
      stages: [],
    };
  },
};

const tablesOf = ({ blocks }: Markdown): TitledTable[] =>
  blocks
    .filter((block) => block.kind === 'table')
    .map((table) => {
      const titles = table.rows[0]!.cells.map((title) => plainText(title).toLowerCase());
      const rows = table.rows.slice(1).flatMap((row) => (row.cells.some(Boolean) ? { ...row, titles } : []));
      return { ...table, heading: table.under.at(-1)?.text ?? '', titles, rows };
    });

const rowsOf = (tables: TitledTable[]): TitledRow[] => tables.flatMap(({ rows }) => rows);

const has = ({ titles }: { titles: string[] }, title: RegExp): boolean => titles.some((one) => title.test(one));

const cell = (row: TitledRow, title: RegExp): string =>
  (row.cells[row.titles.findIndex((one) => title.test(one))] ?? '').replace(/^[-–—]$/, '').replace(/<br ?\/?>/g, ' ');

/** The task group that a row is about: its id, and any name after it. */
const groupIn = (row: TitledRow): RegExpExecArray | null =>
  ID_PREFIX.exec(plainText(cell(row, /^(id|(task[- ])?group( id)?|tg)$/) || (row.cells[0] ?? '')));

/** The tables that define the groups, as opposed to those that order them or track their state. */
function groupTables(tables: TitledTable[]): TitledTable[] {
  const candidates = tables.filter((table) => !has(table, /^(from|order)\b/));
  const defining = candidates.filter(
    (table) =>
      has(table, /tasks|behaviou?r/) &&
      (/task groups/i.test(table.heading) || table.rows.some((row) => ID_PREFIX.test(plainText(row.cells[0] ?? '')))),
  );
  return defining.length > 0 ? defining : candidates.filter((table) => table.rows.some(groupIn)).slice(0, 1);
}

/** "Done for the inventory, but…" is not done. */
function stateOf(row: TitledRow, note: AddNote): 'done' | 'cut' | undefined {
  const written = plainText(cell(row, /state|status/));
  const word = written.toLowerCase().replace(/\([^()]*\)|[^a-z]/g, '');
  if (word === 'done' || word === 'cut') return word;
  if (/^\W*(done|cut|completed?)\b/i.test(written))
    note(row.line, `The state "${head(written, 60)}" is not plainly done or cut, so this group is still to do.`);
  return undefined;
}

/** Dumplink's "task dump": the small tasks that task groups include by id. */
interface Dump {
  ids: IdMatcher;
  entries: { id: string; line: number; text: string; isUsed: boolean }[];
}

function dumpedTasks(rows: TitledRow[]): Dump {
  const entries = rows.map((row) => {
    const notes = cell(row, /notes/);
    const text = cell(row, /^task$|description/) + (notes && ` (${notes})`);
    return { id: plainText(cell(row, /\bid$/) || row.cells[0]!), line: row.line, text, isUsed: false };
  });
  return { entries, ids: new IdMatcher(DUMPED, entries) };
}

function taskOf(row: TitledRow, dump: Dump, note: AddNote): PlanTask[] {
  const [, written, nameAfterId] = groupIn(row) ?? [];
  const name =
    cell(row, /name|title/) || nameAfterId || cell(row, /^(vertical )?(task )?group$/).replace(ID_PREFIX, '$2');
  const goal = cell(row, /behaviou?r|result|outcome|produce/) || name;
  if (!written || !goal) {
    note(row.line, `This row has no ${written ? 'name or behaviour' : 'id like TG1'}, and is left out.`);
    return [];
  }
  const included = cell(row, /tasks/);
  const lines = dump.ids.in(included).map((id) => {
    const entry = dump.entries.find((one) => one.id === id);
    if (entry) entry.isUsed = true;
    else note(row.line, `${written} includes ${id}, which is not in the task dump.`);
    return `- ${id}${entry ? `: ${entry.text}` : ''}`;
  });
  const isOnlyIds = !/\p{L}{4}/u.test(included);
  const details = paragraphs(
    included && ['Tasks:', ...(isOnlyIds && lines.length > 0 ? [] : [included]), ...lines].join('\n'),
    cell(row, /notes/),
  );
  return [newTask({ id: written.replace(' ', '').replace(/^tg/i, 'TG'), line: row.line, goal, title: name, details })];
}

function addCheck(row: TitledRow, tasks: PlanTask[], note: AddNote): void {
  const how = cell(row, /verif/);
  const text = [cell(row, /^(proves|check$)/), how].filter(Boolean).join(': ');
  if (tasks.length === 0) note(row.line, 'This acceptance check names no task group; it is kept as shared context.');
  for (const task of tasks) {
    task.acceptance.push(text);
    task.checks.push(...checksIn(how));
  }
}

/** The stop conditions of the plan's "handoff packet" apply to the groups that it names, or else to all. */
function addStopConditions(context: string, tasks: PlanTask[], ids: IdMatcher): void {
  const handed = ids.in(labelValues(context, /(?:active |included )?task groups?(?: to implement)?/i).join(' '));
  const conditions = labelValues(context, /stop conditions?/i);
  for (const task of tasks) if (handed.length === 0 || handed.includes(task.id)) task.returnToPlanningIf = conditions;
}
