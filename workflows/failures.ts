import { isCancellation, rootCause, TemporalFailure, TerminatedFailure } from '@temporalio/workflow';
import { afterLosingHost, afterTrouble } from '../src/policy/work/trouble';
import type { Task, Work } from '../src/policy/work/work';
import { isHostLost } from './hosts';

/** Why an activity or a child failed. A bug of ours is thrown on, so that the workflow waits for a mended build. */
export function causeOf(error: unknown): string {
  if (!(error instanceof TemporalFailure)) throw error;
  if (error.cause instanceof TerminatedFailure) return 'A workflow was terminated in Temporal.';
  return rootCause(error) ?? error.message;
}

/** The work after a step that did not come back with a result. Nothing that was saved is lost. */
export function afterError(task: Task, work: Work, error: unknown): Work {
  if (isHostLost(error)) return afterLosingHost(task, work);
  return afterTrouble(work, isCancellation(error) ? 'it was cancelled in Temporal' : causeOf(error));
}

export const ignore = (): void => {};
