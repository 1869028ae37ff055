import { MAX_NODES } from '../graph/load';

/** Why a plan cannot be imported, with the fix. `importPlan` adds the file's name. */
export class PlanError extends Error {
  constructor(
    message: string,
    readonly line?: number,
  ) {
    super(message);
  }
}

/** Refuses more tasks than a graph can hold, before any time is spent on ordering them. */
export function withinLimit<T>(tasks: T[]): T[] {
  if (tasks.length <= MAX_NODES) return tasks;
  throw new PlanError(`It has ${tasks.length} tasks, and the limit is 2,000. Import a smaller part.`);
}
