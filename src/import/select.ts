// Makes task ids unique, and applies `--only` and `--group phase`.
import { groupBy, unique } from '../graph/collections';
import { head, paragraphs, shortList } from '../text/excerpt';
import { PlanError } from './errors';
import type { AddNote } from './notes';
import {
  type Group,
  idList,
  idsOf,
  isOpen,
  isWork,
  listedOrder,
  newTask,
  type ParsedPlan,
  type PlanTask,
  type Reference,
} from './plan';

/** Within the graph's limit, with room for a suffix. */
const MAX_ID_LENGTH = 80;

/** A reference to a repeated id means its first task. */
export function makeIdsUnique(tasks: PlanTask[], note: AddNote): void {
  const needs = tasks.flatMap((task) => task.needs);
  for (const named of [...tasks, ...needs])
    named.id = head(named.id, MAX_ID_LENGTH).replace(/[\p{Cc}\p{Cs}]|^<<$/gu, '-');
  const written = new Set(idsOf(tasks));
  const uses = new Map([
    // Gates of the run as a whole are named `run/<n>`.
    ['run', 1],
    ['', 1],
  ]);
  for (const task of tasks) {
    const { id } = task;
    let use = uses.get(id) ?? 0;
    do task.id = ++use === 1 ? id : `${id || 'task'}-${id ? use : use - 1}`;
    while (use > 1 && written.has(task.id));
    uses.set(id, use);
    written.add(task.id);
    if (id && task.id !== id) note(task.line, `The id ${id} is taken, so this task is ${task.id}.`);
  }
  const renamed = tasks.find((task) => task.id === 'run-2');
  for (const need of needs) if (need.id === 'run' && renamed) need.id = renamed.id;
}

/** Keeps the picked tasks, and dependencies between them that ran through others. `written` names tasks or phases. */
export function select(plan: ParsedPlan, written: string[] | undefined, note: AddNote): ParsedPlan {
  for (const { id, line, goal } of plan.tasks) if (!goal) note(line, `${id} does not say what to do, and is left out.`);
  const picked = (plan.picked ?? plan.tasks).filter((task) => task.goal);
  const namesOf = (task: PlanTask): string[] => [task.id, task.group?.id ?? task.id].map((id) => id.toLowerCase());
  const names = new Set(picked.flatMap(namesOf));
  const only = written?.flatMap((id) => (names.has(id.toLowerCase()) ? id : (rangeOf(id, picked) ?? id)));
  const unknown = only?.filter((id) => !names.has(id.toLowerCase())) ?? [];
  if (unknown.length > 0) throw new PlanError(`--only names ${shortList(unknown)}, but the ids are ${idList(picked)}.`);
  const wanted = only && new Set(only.map((id) => id.toLowerCase()));
  const kept = new Set(picked.filter((task) => !wanted || namesOf(task).some((name) => wanted.has(name))));
  const leftOut = new Map(plan.tasks.filter((task) => !kept.has(task)).map((task) => [task.id, task]));
  const keptIds = new Set(idsOf([...kept]));

  const needsOf = (task: PlanTask): Reference[] => {
    const needs = new Map(task.needs.map((need) => [need.id, need]));
    for (const need of needs.values()) {
      const other = leftOut.get(need.id);
      if (other && isOpen(other) && isOpen(task) && task.needs.includes(need)) {
        note(need.line, `${task.id} depends on ${other.id}, which is not done and is not in the part you picked.`);
      }
      for (const { id } of other?.needs ?? []) {
        if (!needs.has(id) && (keptIds.has(id) || leftOut.has(id))) needs.set(id, { id, line: need.line });
      }
    }
    return [...needs.values()].filter((need) => !leftOut.has(need.id));
  };
  for (const task of kept) {
    task.needs = needsOf(task);
    const partner = task.landsWith;
    if (!partner || kept.has(partner)) continue;
    note(task.line, `${task.id} may fail its checks without ${partner.id}, which is not in the part you picked.`);
    task.landsWith = undefined;
  }
  noteSkipped(plan, kept, note);
  return { ...plan, tasks: [...kept], stages: plan.stages.map((stage) => stage.filter((task) => kept.has(task))) };
}

/** "T003-T007" means the tasks listed from T003 to T007. Each dash is tried, since an id may contain one. */
function rangeOf(text: string, tasks: PlanTask[]): string[] | undefined {
  const ids = tasks.map((task) => task.id.toLowerCase());
  for (const { index } of text.matchAll(/-/g)) {
    const from = ids.indexOf(text.slice(0, index).toLowerCase());
    const to = ids.indexOf(text.slice(index + 1).toLowerCase());
    if (from >= 0 && to >= from) return ids.slice(from, to + 1);
  }
  return undefined;
}

/** Warns of open tasks that are left out but listed before a picked one, which may need them without saying so. */
function noteSkipped({ stages }: ParsedPlan, kept: Set<PlanTask>, note: AddNote): void {
  const last = stages.findLastIndex((stage) => stage.some((task) => isOpen(task) && kept.has(task)));
  const skipped = stages
    .slice(0, Math.max(last, 0))
    .flat()
    .filter((task) => isOpen(task) && task.goal && !kept.has(task));
  if (skipped.length === 0) return;
  note(skipped[0]!.line, `Not done, and left out, though listed before a task that you picked: ${idList(skipped, 5)}.`);
}

/** One task for each phase or parent. A task that is in none stays as it is. */
export function byPhase(plan: ParsedPlan, note: AddNote): ParsedPlan {
  const members = groupBy(plan.tasks, (task): Group | PlanTask => task.group ?? task);
  const mergedOf = new Map<PlanTask, PlanTask>();
  const tasks = [...members].map(([key, group]) => {
    const merged = 'goal' in key ? key : merge(key, group, note);
    for (const task of group) mergedOf.set(task, merged);
    return merged;
  });
  const byId = new Map([...mergedOf].map(([task, merged]) => [task.id, merged]));
  makeIdsUnique(tasks, note);
  for (const [task, merged] of mergedOf) {
    const partner = task.landsWith && mergedOf.get(task.landsWith);
    if (partner && partner !== merged) merged.landsWith = partner;
  }
  for (const task of tasks) {
    const outside = task.needs.filter((need) => byId.get(need.id) !== task);
    task.needs = outside.map((need) => ({ ...need, id: byId.get(need.id)?.id ?? need.id }));
  }
  return { ...plan, tasks, stages: plan.stages.length > 0 ? listedOrder(tasks) : [] };
}

function merge(group: Group, tasks: PlanTask[], note: AddNote): PlanTask {
  const { id, title, line } = group;
  const kept = tasks.filter((task) => task.state !== 'cut');
  const all = kept.length > 0 ? kept : tasks;
  const work = all.some(isWork) ? all.filter(isWork) : all;
  const people = all.some(isWork) ? all.filter((task) => task.kind === 'person') : [];
  if (people.length > 0) note(line, `A person confirms ${idList(people)} before ${id} lands.`);
  const state = work.some(isOpen) ? 'planned' : work[0]!.state;
  const cut = tasks.filter((task) => task.state === 'cut');
  if (kept.length > 0 && cut.length > 0) note(line, `${id} leaves out its cut tasks: ${idList(cut)}.`);
  return newTask({
    id,
    line,
    kind: work.some(isWork) ? 'work' : work[0]!.kind,
    state,
    group,
    title,
    goal: `Every task of "${title}" is done.`,
    details: paragraphs(...work.map((task) => task.details && `## ${task.id}: ${task.title}\n\n${task.details}`)),
    needs: all.flatMap((task) => task.needs),
    hasAllNeeds: all.every((task) => task.hasAllNeeds),
    waitsForAll: all.some((task) => task.waitsForAll),
    manualChecks: people.map((task) => ({ manual: task.goal, when: 'landing' })),
    // One task that may write anywhere makes its phase do so.
    files: work.every((task) => task.files.length > 0) ? unique(work.flatMap((task) => task.files)) : [],
    acceptance: work.flatMap((task) => [task.goal, ...task.acceptance].map((text) => `${task.id}: ${text}`)),
    checks: unique(work.flatMap((task) => task.checks)),
    returnToPlanningIf: unique(work.flatMap((task) => task.returnToPlanningIf)),
    doneParts: work.flatMap((task) => (task.state === 'done' ? [task.id] : task.doneParts)),
  });
}
