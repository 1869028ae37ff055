// Which failures a workflow expects. Any other is a bug, and is thrown on: that fails the workflow task, so the run
// waits for a fixed build with nothing lost, and Temporal shows the error.
import {
  ActivityFailure,
  ApplicationFailure,
  isCancellation,
  rootCause,
  TemporalFailure,
  TerminatedFailure,
} from '@temporalio/workflow';
import { afterInfraError, afterLosingHost } from '../src/policy/work/infra-errors';
import type { Task, Work } from '../src/policy/work/work';
import { isHostLost } from './activity-calls';

/** Why an activity or a child workflow failed. */
export function causeOf(error: unknown): string {
  if (!(error instanceof TemporalFailure)) throw error;
  if (error.cause instanceof TerminatedFailure) return 'A workflow was terminated in Temporal.';
  return rootCause(error) ?? error.message;
}

/** The same for a step of the run itself. Its failure opens a gate, but its cancellation must end the run. */
export function causeUnlessCancelled(error: unknown): string {
  if (isCancellation(error)) throw error;
  return causeOf(error);
}

/** A node's work after a step that failed. What was saved before the step is kept. */
export function afterError(task: Task, work: Work, error: unknown): Work {
  if (isHostLost(error)) return afterLosingHost(task, work);
  return afterInfraError(work, isCancellation(error) ? 'it was cancelled in Temporal' : causeOf(error));
}

/** For a background loop, which ends when its workflow is cancelled. */
export function ignoreCancellation(error: unknown): void {
  if (!isCancellation(error)) throw error;
}

/** For a signal or a cancel request. The server refuses it with an `ApplicationFailure` if its target has closed. */
export function ignoreUndelivered(error: unknown): void {
  if (!(error instanceof ApplicationFailure)) ignoreCancellation(error);
}

export function ignoreActivityFailure(error: unknown): void {
  if (!(error instanceof ActivityFailure)) ignoreCancellation(error);
}
