// A Dumplink plan. Its headings and columns change between revisions, so tables are known by what their columns say.
import { head } from '../../text/excerpt';
import { checksIn } from '../commands';
import { textOutside, type Markdown, type Row, type Table } from '../markdown';
import { newTask, type Format, type Notify, type Task } from '../plan';
import { labelledValues, paragraphs, plain } from '../prose';
import { Ids } from '../references';

const GROUP = String.raw`\bTG[- ]?\d+[a-z]?\b`;
const OPENING = new RegExp(String.raw`^(${GROUP})[ :.–—-]*(.*)`, 'i');
const DUMPED = String.raw`\bT-?\d+[a-z]?\b`;
const ARROW = new RegExp(String.raw`${GROUP}.{0,80}(?:→|->).{0,40}${GROUP}`);

/** A table's rows, with cells found by the title of their column. */
interface Sheet {
  table: Table;
  heading: string;
  titles: string[];
  rows: Row[];
}

export const dumplink: Format = {
  name: 'dumplink',
  label: 'Dumplink',
  expects: 'a "Task groups" table with rows like "| TG1 | Name | T1, T2 | The behaviour that it produces |"',

  recognises({ markdown }) {
    const groups = groupSheets(sheetsOf(markdown));
    const title = markdown.title?.text ?? '';
    return (
      /dumplink plan/i.test(title) ||
      groups.some((sheet) => sheet.rows.some((row) => groupIn(sheet, row)) || /dumplink/i.test(title))
    );
  },

  read({ markdown }, note) {
    const sheets = sheetsOf(markdown);
    const groups = groupSheets(sheets);
    const others = sheets.filter((sheet) => !groups.includes(sheet));
    const dump = others.filter((sheet) => /dump(?!link)/i.test(sheet.heading) || has(sheet, /^task$/));
    const dumped = dumpedTasks(dump);
    const tasks = groups.flatMap((sheet) => sheet.rows.flatMap((row) => taskOf(sheet, row, dumped, note)));
    const ids = new Ids(
      GROUP,
      tasks.map((task) => task.id),
    );
    const byId = new Map(tasks.map((task) => [task.id, task]));
    const named = (text: string, line: number): Task[] =>
      ids.in(text).flatMap((id) => byId.get(id) ?? (note(line, `${id} is not a task group, and is left out.`), []));

    for (const sheet of [...groups, ...others]) {
      for (const row of sheet.rows) {
        const needs = (text: string): Task['needs'] => ids.in(text).map((id) => ({ id, line: row.line }));
        if (has(sheet, /^from\b/) && has(sheet, /^to\b/)) {
          const [earlier, later] = [needs(cell(sheet, row, /^from\b/)), named(cell(sheet, row, /^to\b/), row.line)];
          if (earlier.length === 0 || later.length === 0)
            note(row.line, 'This dependency does not join two task groups, and is left out.');
          for (const task of later) task.needs.push(...earlier);
        } else if (has(sheet, /^(check|proves)/)) {
          addCheck(sheet, row, named(row.cells.join(' | '), row.line), note);
        } else if (!dump.includes(sheet)) {
          for (const task of named(groupIn(sheet, row)?.[1] ?? '', row.line)) {
            task.needs.push(...needs(cell(sheet, row, /depends|blocked by/)));
            task.acceptance.push(
              ...[cell(sheet, row, /exit|done when|acceptance|^stop (when|condition)/)].filter(Boolean),
            );
            task.state = stateOf(sheet, row, note) ?? task.state;
          }
        }
      }
    }
    const drawn = markdown.blocks.find((block) => ARROW.test(block.text));
    if (drawn && tasks.every((task) => task.needs.length === 0))
      note(drawn.line, 'These arrows are not read, so the groups are independent. Put them in a From/To table.');
    for (const { id, line, isUsed } of dumped.entries)
      if (!isUsed) note(line, `${id} is in no task group, so no node does it.`);

    const context = textOutside(
      markdown,
      [...groups, ...dump].map((sheet) => sheet.table),
    );
    addStopConditions(context, tasks, ids);
    return {
      title:
        markdown.title &&
        plain(markdown.title.text)
          .replace(/[ :–—-]{0,3}dumplink( plan)?[ :–—-]{0,3}/i, ' ')
          .trim(),
      outcome: labelledValues(context, /(?:desired |project )?outcome/i)[0],
      context,
      tasks,
      stages: [],
    };
  },
};

const sheetsOf = ({ blocks }: Markdown): Sheet[] =>
  blocks
    .filter((block) => block.kind === 'table')
    .map((table) => ({
      table,
      heading: table.under.at(-1)?.text ?? '',
      titles: table.rows[0]!.cells.map((title) => plain(title).toLowerCase()),
      rows: table.rows.slice(1).filter((row) => row.cells.some(Boolean)),
    }));

const has = (sheet: Sheet, title: RegExp): boolean => sheet.titles.some((one) => title.test(one));

const cell = (sheet: Sheet, row: Row, title: RegExp): string =>
  (row.cells[sheet.titles.findIndex((one) => title.test(one))] ?? '').replace(/^[-–—]$/, '').replace(/<br ?\/?>/g, ' ');

/** The task group that a row is about: its id, and any name after it. */
const groupIn = (sheet: Sheet, row: Row): RegExpExecArray | null =>
  OPENING.exec(plain(cell(sheet, row, /^(id|(task[- ])?group( id)?|tg)$/) || (row.cells[0] ?? '')));

/** The tables that define the groups, as opposed to those that order them or track their state. */
function groupSheets(sheets: Sheet[]): Sheet[] {
  const candidates = sheets.filter((sheet) => !has(sheet, /^(from|order)\b/));
  const defining = candidates.filter(
    (sheet) =>
      has(sheet, /tasks|behaviou?r/) &&
      (/task groups/i.test(sheet.heading) || sheet.rows.some((row) => OPENING.test(plain(row.cells[0] ?? '')))),
  );
  return defining.length > 0
    ? defining
    : candidates.filter((sheet) => sheet.rows.some((row) => groupIn(sheet, row))).slice(0, 1);
}

/** "Done for the inventory, but…" is not done. */
function stateOf(sheet: Sheet, row: Row, note: Notify): 'done' | 'cut' | undefined {
  const written = plain(cell(sheet, row, /state|status/));
  const word = written.toLowerCase().replace(/\([^()]*\)|[^a-z]/g, '');
  if (word === 'done' || word === 'cut') return word;
  if (/^\W*(done|cut|completed?)\b/i.test(written))
    note(row.line, `The state "${head(written, 60)}" is not plainly done or cut, so this group is still to do.`);
  return undefined;
}

interface Dump {
  ids: Ids;
  entries: { id: string; line: number; text: string; isUsed: boolean }[];
}

function dumpedTasks(sheets: Sheet[]): Dump {
  const entries = sheets.flatMap((sheet) =>
    sheet.rows.map((row) => {
      const notes = cell(sheet, row, /notes/);
      const text = cell(sheet, row, /^task$|description/) + (notes && ` (${notes})`);
      return { id: plain(cell(sheet, row, /\bid$/) || row.cells[0]!), line: row.line, text, isUsed: false };
    }),
  );
  return {
    entries,
    ids: new Ids(
      DUMPED,
      entries.map((entry) => entry.id),
    ),
  };
}

function taskOf(sheet: Sheet, row: Row, dump: Dump, note: Notify): Task[] {
  const [, written, nameAfterId] = groupIn(sheet, row) ?? [];
  const name =
    cell(sheet, row, /name|title/) ||
    nameAfterId ||
    cell(sheet, row, /^(vertical )?(task )?group$/).replace(OPENING, '$2');
  const goal = cell(sheet, row, /behaviou?r|result|outcome|produce/) || name;
  if (!written || !goal) {
    note(row.line, `This row has no ${written ? 'name or behaviour' : 'id like TG1'}, and is left out.`);
    return [];
  }
  const included = cell(sheet, row, /tasks/);
  const lines = dump.ids.in(included).map((id) => {
    const entry = dump.entries.find((one) => one.id === id);
    if (entry) entry.isUsed = true;
    else note(row.line, `${written} includes ${id}, which is not in the task dump.`);
    return `- ${id}${entry ? `: ${entry.text}` : ''}`;
  });
  const isOnlyIds = !/\p{L}{4}/u.test(included);
  const details = paragraphs(
    included && ['Tasks:', ...(isOnlyIds && lines.length > 0 ? [] : [included]), ...lines].join('\n'),
    cell(sheet, row, /notes/),
  );
  return [
    newTask({
      id: written.replace(' ', '').replace(/^tg/i, 'TG'),
      line: row.line,
      goal,
      title: name,
      details,
    }),
  ];
}

function addCheck(sheet: Sheet, row: Row, tasks: Task[], note: Notify): void {
  const how = cell(sheet, row, /verif/);
  const text = [cell(sheet, row, /^(proves|check$)/), how].filter(Boolean).join(': ');
  if (tasks.length === 0) note(row.line, 'This acceptance check names no task group; it is kept as shared context.');
  for (const task of tasks) {
    task.acceptance.push(text);
    task.checks.push(...checksIn(how));
  }
}

/** The handoff packet's stop condition binds the group that it hands off, or all if it names none. */
function addStopConditions(context: string, tasks: Task[], ids: Ids): void {
  const handed = ids.in(labelledValues(context, /(?:active |included )?task groups?(?: to implement)?/i).join(' '));
  const conditions = labelledValues(context, /stop conditions?/i);
  for (const task of tasks) if (handed.length === 0 || handed.includes(task.id)) task.returnToPlanningIf = conditions;
}
