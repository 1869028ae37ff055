// What every format is read into, before it is linked and written as a graph.
import type { GraphNode, ManualCheck } from '../graph/model';
import { shortList } from '../text/excerpt';
import type { AddNote } from './notes';
import type { PlanText } from './plan-text';
import { titleOf } from './prose';

export interface Format {
  name: string;
  label: string;
  /** What a task looks like, for the message when none is found. */
  expects: string;
  /** The documents next to such a plan, which its tasks cite. */
  companions?: string;
  /** The options that only this format takes. */
  options?: (keyof Selection)[];
  recognises(source: PlanText): boolean;
  read(source: PlanText, note: AddNote, part: Selection): ParsedPlan;
}

export interface Selection {
  tag?: string;
  epic?: string[];
  label?: string[];
  only?: string[];
  group?: 'phase';
}

export interface ParsedPlan {
  title?: string;
  outcome?: string;
  /** What every agent should know. */
  context: string;
  tasks: PlanTask[];
  /** The tasks that the format's own options picked. Default: all. */
  picked?: PlanTask[];
  /** The order that the format implies: each stage follows those before it. Empty where there is none. */
  stages: PlanTask[][];
  /** The lines that look like work and are in no task. */
  unread?: number[];
  /** The commands that hold once the whole plan is done. */
  verification?: { line: number; checks: string[] };
}

/** Its text has no checkboxes or line numbers, or `replan` would take progress for a change. */
export interface PlanTask {
  id: string;
  line: number;
  /** Only `work` becomes a node. The others pass their order on, and what follows a `person` waits for them. */
  kind: 'work' | 'person' | 'milestone';
  state: GraphNode['state'];
  title: string;
  goal: string;
  details: string;
  /** The dependencies that the plan states. */
  needs: Reference[];
  /** The plan says that these are all that it waits for, so the listed order does not bind it. */
  hasAllNeeds?: boolean;
  /** It has the plan's verification, so it follows all other work. */
  waitsForAll?: boolean;
  /** Its place, where the plan states the order of its tasks as waves. */
  wave?: number;
  files: string[];
  /** Its files are those of a list that its text lacks, so the paths in that text are no others to write. */
  hasListedFiles?: boolean;
  acceptance: string[];
  checks: string[];
  returnToPlanningIf: string[];
  commitMessage?: string;
  group?: Group;
  /** The headings above it, without the plan's title. */
  headings: string[];
  /** Ids of its steps that are done already. */
  doneParts: string[];
  landsWith?: PlanTask;
  /** A test that leaves its place for the one just before `landsWith`: beside that task's stage, or after the rest of it. */
  moved?: 'beside' | 'after';
  /** What a person confirms. */
  manualChecks: Pick<ManualCheck, 'manual' | 'when'>[];
  /** The people's tasks that come directly before it. */
  awaits: PlanTask[];
}

export interface Reference {
  id: string;
  line: number;
}

/** A phase or a parent. Its tasks share one object. */
export interface Group {
  id: string;
  title: string;
  line: number;
  /** The earlier groups that the plan says it depends on. */
  needs?: Set<Group>;
  /** The earlier groups that the plan says it need not wait for. */
  independentOf?: Set<Group>;
}

export function newTask(task: Pick<PlanTask, 'id' | 'line' | 'goal'> & Partial<PlanTask>): PlanTask {
  // A task may be a bare id, with its text on the lines below.
  const goal = task.goal || (task.details?.trim().split('\n')[0] ?? '').replace(/^[-*+] /, '');
  return {
    kind: 'work',
    state: 'planned',
    details: '',
    needs: [],
    files: [],
    acceptance: [],
    checks: [],
    returnToPlanningIf: [],
    headings: [],
    doneParts: [],
    manualChecks: [],
    awaits: [],
    ...task,
    goal,
    title: titleOf(task.title || goal) || goal,
  };
}

/** One stage per task, except that neighbours which `parallel` maps to the same parent share one. */
export function listedOrder(tasks: PlanTask[], parallel = new Map<PlanTask, unknown>()): PlanTask[][] {
  const together = (a: PlanTask, b: PlanTask): boolean =>
    parallel.has(a) && parallel.has(b) && parallel.get(a) === parallel.get(b);
  const stages: PlanTask[][] = [];
  for (const task of tasks) {
    const stage = stages.at(-1);
    if (stage && together(stage.at(-1)!, task)) stage.push(task);
    else stages.push([task]);
  }
  return stages;
}

export const idsOf = (items: { id: string }[]): string[] => items.map(({ id }) => id);
export const idList = (items: { id: string }[], limit?: number): string => shortList(idsOf(items), limit);

export const isOpen = (task: PlanTask): boolean => task.state === 'planned';
export const isWork = (task: PlanTask): boolean => task.kind === 'work';

/** The tasks that cannot run, since nothing would check them. */
export const uncheckedIn = ({ tasks }: ParsedPlan, wholeTreeChecks: string[]): PlanTask[] =>
  wholeTreeChecks.length > 0 ? [] : tasks.filter((task) => isOpen(task) && task.checks.length === 0);
