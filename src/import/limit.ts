import { MAX_NODES } from '../graph/load';
import { Unreadable } from './unreadable';

/** Refuses more tasks than a graph can hold, before any time is spent on ordering them. */
export function withinLimit<T>(tasks: T[]): T[] {
  if (tasks.length <= MAX_NODES) return tasks;
  throw new Unreadable(undefined, `It has ${tasks.length} tasks, and the limit is 2,000. Import a smaller part.`);
}
