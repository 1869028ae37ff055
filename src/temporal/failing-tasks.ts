// A workflow whose task keeps failing is still "running" to Temporal, and never moves.
import type { Client } from '@temporalio/client';
import { head, oneLine } from '../text/excerpt';

const TIMEOUT_MS = 5000;
/** One task can fail when a worker stops, and several can time out on a busy machine. */
const ATTEMPTS = { failed: 2, timedOut: 8 };
const EVENTS_READ = 200;

export interface FailingTask {
  workflowId: string;
  cause: string;
}

/** A run's workflow and those below it that are open, each with the attempt of the task that it waits for. */
export async function openWorkflows(
  client: Client,
  workflowId: string,
): Promise<{ workflowId: string; attempt: number }[]> {
  const { status, raw } = await client.withDeadline(Date.now() + TIMEOUT_MS, () =>
    client.workflow.getHandle(workflowId).describe(),
  );
  if (status.name !== 'RUNNING') return [];
  // A child that is only now being started is not there yet.
  const children = (raw.pendingChildren ?? []).filter(({ runId }) => runId);
  const below = await Promise.all(children.map((child) => openWorkflows(client, child.workflowId ?? '')));
  return [{ workflowId, attempt: raw.pendingWorkflowTask?.attempt ?? 0 }, ...below.flat()];
}

/** Only the first of a task's failures is in the history. The later attempts are left to time out. */
async function causeOf(client: Client, workflowId: string, attempt: number): Promise<string | undefined> {
  const { history } = await client.withDeadline(Date.now() + TIMEOUT_MS, () =>
    client.workflowService.getWorkflowExecutionHistoryReverse({
      namespace: client.options.namespace,
      execution: { workflowId },
      maximumPageSize: EVENTS_READ,
    }),
  );
  for (const event of history?.events ?? []) {
    if (event.workflowTaskCompletedEventAttributes) break;
    const message = event.workflowTaskFailedEventAttributes?.failure?.message;
    if (message) return head(oneLine(message), 500);
  }
  return attempt >= ATTEMPTS.timedOut ? 'it times out' : undefined;
}

/** A signal starts the count of attempts again. So with `wasFailing`, any task that is still open is looked at. */
export async function findFailingTask(
  client: Client,
  runWorkflowId: string,
  wasFailing: boolean,
): Promise<FailingTask | undefined> {
  for (const { workflowId, attempt } of await openWorkflows(client, runWorkflowId)) {
    const cause = attempt > (wasFailing ? 0 : ATTEMPTS.failed) ? await causeOf(client, workflowId, attempt) : undefined;
    if (cause !== undefined) return { workflowId, cause };
  }
  return undefined;
}
