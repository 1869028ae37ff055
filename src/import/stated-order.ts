// Dependencies that a plan states outside the dependent task: in sentences, tables and arrows.
import type { MdBlock, Table } from './markdown';
import type { AddNote } from './notes';
import { idsOf, type PlanTask } from './plan';
import { plainText, slug } from './prose';
import type { IdMatcher } from './references';

const VERBS = '(?:(depends? on|requires?|after)|blocks?|before|must (?:be )?completed? before)';

/** Adds to the tasks' needs. `blocks` are those that belong to no task. */
export function addStatedOrder(blocks: MdBlock[], ids: IdMatcher, stages: PlanTask[][]): void {
  const tasks = stages.flat();
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const add = (later: string[], earlier: string[], line: number): void => {
    for (const id of later) byId.get(id)?.needs.push(...earlier.map((other) => ({ id: other, line })));
  };
  const stageOf = new Map(stages.map(idsOf).flatMap((stage) => stage.map((id) => [id, stage])));
  const sentence = new RegExp(
    String.raw`(${ids.list})\)?(?: \([^()]{0,60}\))?:? \(?${VERBS}:? (?:[a-z]+ \()?(${ids.list})`,
    'gi',
  );
  const arrow = new RegExp(String.raw`(${ids.list}) ?(?:→|--?>) ?(?=(${ids.list}))`, 'gi');

  for (const task of tasks) add(ids.blockedBy(`${task.goal}; ${task.details}`), [task.id], task.line);
  for (const block of blocks) {
    const { kind, text, line } = block;
    if (kind === 'table') for (const row of dependencyRows(block)) add(ids.in(row.task), ids.in(row.needs), row.line);
    for (const [, left = '', needs, right = ''] of kind === 'fence' ? [] : plainText(text).matchAll(sentence)) {
      add(ids.in(needs ? left : right), ids.in(needs ? right : left), line);
    }
    // An arrow can mean "then" or "needs", so it counts only where it keeps tasks in their listed order.
    for (const [, left = '', right = ''] of text.matchAll(arrow)) {
      const earlier = new Set(ids.in(left));
      for (const id of ids.in(right)) {
        const beside = stageOf.get(id) ?? [];
        const listedBefore = beside.slice(0, beside.indexOf(id)).filter((other) => earlier.has(other));
        add([id], listedBefore, line);
      }
    }
  }
}

/** The same for a table whose ids have no one pattern. "2" also stands for 2.1 and 2.2, and "api" for api-read. */
export function addTabledOrder(blocks: MdBlock[], noun: string, tasks: PlanTask[], note: AddNote): void {
  const prefix = new RegExp(String.raw`^(?:${noun}) (?=\w)|^#`, 'i');
  const withId = (name: string): PlanTask[] => {
    const id = name.toLowerCase().replace(prefix, '');
    const exact = tasks.filter((task) => task.id.toLowerCase() === id);
    return exact.length > 0
      ? exact
      : tasks.filter((task) => ['-', '.'].some((mark) => task.id.toLowerCase().startsWith(id + mark)));
  };
  const named = (name: string): PlanTask[] => {
    const own = withId(name.replace(/[.:] .*| \(.*/, ''));
    const [from, to] = (/^(.*\d) ?[-–] ?(\d.*)$/.exec(name)?.slice(1) ?? []).map(withId);
    if (own.length > 0 || !from?.[0] || !to?.[0]) return own;
    return tasks.slice(tasks.indexOf(from[0]), tasks.indexOf(to.at(-1)!) + 1);
  };
  for (const table of blocks.filter((block) => block.kind === 'table')) {
    // Rows about whole phases are read with the other statements on phases.
    const rows = dependencyRows(table)
      .filter((row) => !tasks.some(({ group }) => group?.id === slug(row.task, 2)))
      .map((row) => ({ ...row, later: named(plainText(row.task)) }));
    if (rows.length > 0 && rows.every(({ later }) => later.length === 0)) {
      note(table.line, "This table's dependencies are not read, since its first column has no task's id.");
      continue;
    }
    for (const { line, task, needs, later } of rows) {
      const names = plainText(needs)
        .replace(/ ?\([^()]*\)/g, '')
        .split(/ ?[,;+&、] ?(?:and )?| and /)
        .filter((name) => !/^(?:\W*|none|n\/a)$/i.test(name));
      for (const name of names) {
        const earlier = named(name);
        for (const one of later) one.needs.push(...earlier.filter((on) => on !== one).map(({ id }) => ({ id, line })));
        if (later.length > 0 && earlier.length > 0) continue;
        const [own, unknown] = [plainText(task), later.length > 0 ? name : plainText(task)];
        note(line, `${own} depends on ${name}, but ${unknown} is not a task here. The dependency is left out.`);
      }
    }
  }
}

export function dependencyRows({ rows: [header, ...rows] }: Table): { line: number; task: string; needs: string }[] {
  const column = header!.cells.findIndex((title) => /^(depends|dependencies|deps|blocked by)/i.test(plainText(title)));
  return column < 1 ? [] : rows.map(({ line, cells }) => ({ line, task: cells[0]!, needs: cells[column] ?? '' }));
}
