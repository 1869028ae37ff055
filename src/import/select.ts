// Settling which tasks there are: their ids, the part that was asked for, and phases as single tasks.
import { head, someOf } from '../text/excerpt';
import { isOpen, newTask, stagesOf, type Group, type Notify, type Plan, type Reference, type Task } from './plan';
import { paragraphs, unique } from './prose';
import { Unreadable } from './unreadable';

/** Within the graph's limit, with room for a suffix. */
const MAX_ID_LENGTH = 80;

/** Gives each task an id of its own. A reference to a repeated id means its first task. */
export function settleIds(tasks: Task[], note: Notify): void {
  const needs = tasks.flatMap((task) => task.needs);
  for (const named of [...tasks, ...needs])
    named.id = head(named.id, MAX_ID_LENGTH).replace(/[\p{Cc}\p{Cs}]|^<<$/gu, '-');
  const written = new Set(tasks.map((task) => task.id));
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

/** Keeps the picked tasks, in the order that held among them. `only` has ids of tasks or of phases. */
export function select(plan: Plan, written: string[] | undefined, note: Notify): Plan {
  for (const { id, line, goal } of plan.tasks) if (!goal) note(line, `${id} does not say what to do, and is left out.`);
  const picked = (plan.picked ?? plan.tasks).filter((task) => task.goal);
  const namesOf = (task: Task): string[] => [task.id, task.group?.id ?? task.id].map((id) => id.toLowerCase());
  const names = new Set(picked.flatMap(namesOf));
  const only = written?.flatMap((id) => (names.has(id.toLowerCase()) ? id : (rangeOf(id, picked) ?? id)));
  const unknown = only?.filter((id) => !names.has(id.toLowerCase())) ?? [];
  if (unknown.length > 0) {
    const ids = someOf(picked.map((task) => task.id));
    throw new Unreadable(undefined, `--only names ${someOf(unknown)}, but the ids are ${ids}.`);
  }
  const wanted = only && new Set(only.map((id) => id.toLowerCase()));
  const kept = new Set(picked.filter((task) => !wanted || namesOf(task).some((name) => wanted.has(name))));
  const leftOut = new Map(plan.tasks.filter((task) => !kept.has(task)).map((task) => [task.id, task]));
  const keptIds = new Set([...kept].map((task) => task.id));

  const needsOf = (task: Task): Reference[] => {
    const needs = new Map(task.needs.map((need) => [need.id, need]));
    for (const need of needs.values()) {
      const other = leftOut.get(need.id);
      if (other?.state === 'planned' && task.state === 'planned' && task.needs.includes(need)) {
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
    if (!task.landsWith || kept.has(task.landsWith)) continue;
    note(
      task.line,
      `${task.id} may fail its checks without ${task.landsWith.id}, which is not in the part you picked.`,
    );
    task.landsWith = undefined;
  }
  noteSkipped(plan, kept, note);
  return { ...plan, tasks: [...kept], stages: plan.stages.map((stage) => stage.filter((task) => kept.has(task))) };
}

/** "T003-T007" is the tasks listed from the one to the other. An id may hold a dash too. */
function rangeOf(text: string, tasks: Task[]): string[] | undefined {
  const ids = tasks.map((task) => task.id.toLowerCase());
  for (const { index } of text.matchAll(/-/g)) {
    const [from = -1, to = -1] = [text.slice(0, index), text.slice(index + 1)].map((id) =>
      ids.indexOf(id.toLowerCase()),
    );
    if (from >= 0 && to >= from) return ids.slice(from, to + 1);
  }
  return undefined;
}

/** Work that the listed order puts before the part may be missed, though no task says that it needs it. */
function noteSkipped({ stages }: Plan, kept: Set<Task>, note: Notify): void {
  const last = stages.findLastIndex((stage) => stage.some((task) => isOpen(task) && kept.has(task)));
  const skipped = stages
    .slice(0, Math.max(last, 0))
    .flat()
    .filter((task) => isOpen(task) && task.goal && !kept.has(task));
  if (skipped.length === 0) return;
  const ids = someOf(
    skipped.map((task) => task.id),
    5,
  );
  note(skipped[0]!.line, `Not done, and left out, though listed before a task that you picked: ${ids}.`);
}

/** One task for each phase or parent. A task that is in none stays as it is. */
export function byPhase(plan: Plan, note: Notify): Plan {
  const members = new Map<Group | Task, Task[]>();
  for (const task of plan.tasks) {
    const key = task.group ?? task;
    if (!members.get(key)?.push(task)) members.set(key, [task]);
  }
  const mergedOf = new Map<Task, Task>();
  const tasks = [...members].map(([key, group]) => {
    const merged = 'goal' in key ? key : merge(key, group, note);
    for (const task of group) mergedOf.set(task, merged);
    return merged;
  });
  const byId = new Map([...mergedOf].map(([task, merged]) => [task.id, merged]));
  settleIds(tasks, note);
  for (const [task, merged] of mergedOf) {
    const partner = task.landsWith && mergedOf.get(task.landsWith);
    if (partner && partner !== merged) merged.landsWith = partner;
  }
  for (const task of tasks) {
    const outside = task.needs.filter((need) => byId.get(need.id) !== task);
    task.needs = outside.map((need) => ({ ...need, id: byId.get(need.id)?.id ?? need.id }));
  }
  return { ...plan, tasks, stages: plan.stages.length > 0 ? stagesOf(tasks) : [] };
}

function merge({ id, title, line }: Group, tasks: Task[], note: Notify): Task {
  const kept = tasks.filter((task) => task.state !== 'cut');
  const work = kept.length > 0 ? kept : tasks;
  const state = work.some((task) => task.state === 'planned') ? 'planned' : work[0]!.state;
  const cut = tasks.filter((task) => task.state === 'cut').map((task) => task.id);
  if (kept.length > 0 && cut.length > 0) note(line, `${id} leaves out its cut tasks: ${someOf(cut)}.`);
  return newTask({
    id,
    line,
    state,
    title,
    goal: `Every task of "${title}" is done.`,
    details: paragraphs(...work.map((task) => task.details && `## ${task.id}: ${task.title}\n\n${task.details}`)),
    needs: work.flatMap((task) => task.needs),
    // One task that may write anywhere makes its phase do so.
    files: work.every((task) => task.files.length > 0) ? unique(work.flatMap((task) => task.files)) : [],
    acceptance: work.flatMap((task) => [task.goal, ...task.acceptance].map((text) => `${task.id}: ${text}`)),
    checks: unique(work.flatMap((task) => task.checks)),
    returnToPlanningIf: unique(work.flatMap((task) => task.returnToPlanningIf)),
    doneParts: work.flatMap((task) => (task.state === 'done' ? [task.id] : task.doneParts)),
  });
}
