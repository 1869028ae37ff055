// One attempt of an activity, as Temporal sees it: heartbeats, cancellation and failure.
import { existsSync } from 'node:fs';
import { ApplicationFailure, Context } from '@temporalio/activity';
import { isAbort, messageOf } from '../src/errors';
import { forcedMarker } from '../src/store/runs';
import { head } from '../src/text/excerpt';
import type { RunContext } from './context';
import type { RunningOperation } from './operations';
import { withRetries } from './retries';

const HEARTBEATS_PER_TIMEOUT = 5;

export const callingWorkflow = (): string => Context.current().info.workflowExecution?.workflowId ?? '';

/** Runs `body` with heartbeats, if the calling workflow belongs to the run that `open` gives. */
export async function runAttempt<T>(
  open: () => Promise<RunContext>,
  body: (context: RunContext) => Promise<T>,
): Promise<T> {
  const activity = Context.current();
  const everyMs = (activity.info.heartbeatTimeoutMs ?? 0) / HEARTBEATS_PER_TIMEOUT;
  const heartbeat = everyMs > 0 ? setInterval(() => activity.heartbeat(), everyMs) : undefined;
  let redact = (text: string): string => text;
  try {
    const context = await withRetries(open);
    redact = context.redact;
    if (!`${callingWorkflow()}/`.startsWith(`${context.plan.workflowId}/`))
      throw new Error('This workflow is not part of that run.');
    if (existsSync(forcedMarker(context.run))) throw new Error('The run was ended by force.');
    return await body(context);
  } catch (error) {
    activity.cancellationSignal.throwIfAborted();
    // The operation was stopped by something other than this attempt. Temporal's retry starts it again.
    if (isAbort(error)) throw error;
    // Temporal retries without limit, so that a lost worker costs nothing. A real failure must therefore be final.
    throw ApplicationFailure.nonRetryable(head(redact(messageOf(error)), 2000), 'StepFailed');
  } finally {
    clearInterval(heartbeat);
  }
}

/** A timeout and a worker's shutdown cancel the attempt too, but only a requested cancel may stop its jobs. */
export async function awaitOperation<T>(operation: RunningOperation<T>): Promise<T> {
  const activity = Context.current();
  try {
    return await Promise.race([operation.result, activity.cancelled]);
  } catch (error) {
    if (activity.cancellationDetails?.cancelRequested) await operation.stop();
    throw error;
  }
}
