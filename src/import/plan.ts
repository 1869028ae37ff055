// What every format is read into, before it is linked and written as a graph.
import type { GraphNode } from '../graph/model';
import { titleOf } from './prose';
import type { Source } from './source';

export interface Format {
  name: string;
  label: string;
  /** What a task looks like, for the message when none is found. */
  expects: string;
  /** The documents that stand beside such a plan, and that its tasks cite. */
  companions?: string;
  /** The options that pick a part of a plan in this format alone. */
  options?: (keyof Part)[];
  recognises(source: Source): boolean;
  read(source: Source, note: Notify, part: Part): Plan;
}

export interface Part {
  tag?: string;
  epic?: string[];
  label?: string[];
  only?: string[];
  group?: 'phase';
}

/** Something that was not understood, dangles or was left out. Lines count from 1. */
export interface Note {
  line: number;
  text: string;
}

export type Notify = (line: number, text: string) => void;

export interface Plan {
  title?: string;
  outcome?: string;
  /** What every agent should know. */
  context: string;
  tasks: Task[];
  /** The tasks that the format's own options picked. Default: all. */
  picked?: Task[];
  /** The order that the format implies: each stage follows those before it. Empty where there is none. */
  stages: Task[][];
}

/** No tick mark or line number gets into the text of a task, so progress does not look like a change to `replan`. */
export interface Task {
  id: string;
  line: number;
  state: GraphNode['state'];
  title: string;
  goal: string;
  details: string;
  /** The dependencies that the plan states. */
  needs: Reference[];
  files: string[];
  acceptance: string[];
  checks: string[];
  returnToPlanningIf: string[];
  commitMessage?: string;
  group?: Group;
  /** The headings that it stands under, below the title. */
  headings: string[];
  /** Ids of its steps that are done already. */
  doneParts: string[];
  landsWith?: Task;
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
}

export function newTask(task: Pick<Task, 'id' | 'line' | 'goal'> & Partial<Task>): Task {
  // A task may be a bare id, with all that it says below it.
  const goal = task.goal || (task.details?.trim().split('\n')[0] ?? '').replace(/^[-*+] /, '');
  return {
    state: 'planned',
    details: '',
    needs: [],
    files: [],
    acceptance: [],
    checks: [],
    returnToPlanningIf: [],
    headings: [],
    doneParts: [],
    ...task,
    goal,
    title: titleOf(task.title || goal) || goal,
  };
}

/** Listed order, in which a task shares a stage with the one before it only where `together` says so. */
export function stagesOf(tasks: Task[], together: (previous: Task, task: Task) => boolean = () => false): Task[][] {
  const stages: Task[][] = [];
  for (const task of tasks) {
    const stage = stages.at(-1);
    if (stage && together(stage.at(-1)!, task)) stage.push(task);
    else stages.push([task]);
  }
  return stages;
}

export const isOpen = (task: Task): boolean => task.state === 'planned';

/** The tasks that cannot run, since nothing would check them. */
export const uncheckedIn = ({ tasks }: Plan, wholeTreeChecks: string[]): Task[] =>
  wholeTreeChecks.length > 0 ? [] : tasks.filter((task) => isOpen(task) && task.checks.length === 0);
