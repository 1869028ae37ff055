// The Temporal side of an errand: heartbeats, cancellation and failure.
import { ApplicationFailure, Context } from '@temporalio/activity';
import { messageOf } from '../src/errors';
import { head } from '../src/text/excerpt';
import type { Contexts, PlanRef, RunContext } from './context';
import { withRetries, type Underway } from './operations';

const HEARTBEAT_MS = 500;

/** Temporal retries an activity without limit, since adopting a job must cost nothing. A true failure is final. */
const final = (message: string): ApplicationFailure =>
  ApplicationFailure.nonRetryable(head(message, 2000), 'StepFailed');

/** The id of the workflow that scheduled this activity. */
export const caller = (): string => Context.current().info.workflowExecution?.workflowId ?? '';

/** Runs an activity's body for the run's own workflows, and for no other. */
export async function onBehalfOfRun<T>(
  contexts: Contexts,
  on: PlanRef,
  body: (context: RunContext, owner: string) => Promise<T>,
): Promise<T> {
  const activity = Context.current();
  const owner = caller();
  const heartbeat = activity.info.isLocal ? undefined : setInterval(() => activity.heartbeat(), HEARTBEAT_MS);
  let redact = (text: string): string => text;
  try {
    const context = await withRetries(() => contexts.open(on));
    redact = context.redact;
    const { workflowId } = context.plan;
    if (owner !== workflowId && !owner.startsWith(`${workflowId}/`))
      throw new Error('This workflow is not part of that run.');
    return await body(context, owner);
  } catch (error) {
    activity.cancellationSignal.throwIfAborted();
    // An errand that was stopped under another attempt is taken up afresh by the next.
    if ((error as Error).name === 'AbortError') throw error;
    throw final(redact(messageOf(error)));
  } finally {
    clearInterval(heartbeat);
  }
}

/** A timeout and a worker's shutdown raise the same cancellation as a cancel does, but they must not end a job. */
export async function follow<T>(operation: Underway<T>): Promise<T> {
  const activity = Context.current();
  try {
    return await Promise.race([operation.result, activity.cancelled]);
  } catch (error) {
    if (activity.cancellationDetails?.cancelRequested) await operation.stop();
    throw error;
  }
}
