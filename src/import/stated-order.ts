// Dependencies that a plan states outside the dependent task: in sentences, tables and arrows.
import type { MdBlock, Table } from './markdown';
import { idsOf, type PlanTask } from './plan';
import { plainText } from './prose';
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

export function dependencyRows({ rows: [header, ...rows] }: Table): { line: number; task: string; needs: string }[] {
  const column = header!.cells.findIndex((title) => /^(depends|dependencies|deps|blocked by)/i.test(plainText(title)));
  return column < 1 ? [] : rows.map(({ line, cells }) => ({ line, task: cells[0]!, needs: cells[column] ?? '' }));
}
