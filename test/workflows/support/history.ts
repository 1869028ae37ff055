// Reading what Temporal has recorded of a workflow.
import type { WorkflowHandle } from '@temporalio/client';
import { client } from './worker';

export type HistoryEvent = Awaited<ReturnType<WorkflowHandle['fetchHistory']>>['events'][number];

/** The events of a workflow and of all its descendants. */
export async function eventsUnder(workflow: WorkflowHandle): Promise<HistoryEvent[]> {
  const { events } = await workflow.fetchHistory();
  const children = events.flatMap(
    (event) => event.childWorkflowExecutionStartedEventAttributes?.workflowExecution ?? [],
  );
  const below = children.map(({ workflowId, runId }) => eventsUnder(client().workflow.getHandle(workflowId, runId)));
  return [...events, ...(await Promise.all(below)).flat()];
}

/** Follows a workflow's history until `pick` finds something in an event. */
export async function firstInHistory<T>({ workflowId }: WorkflowHandle, pick: (event: HistoryEvent) => T): Promise<T> {
  const request = { namespace: client().options.namespace, execution: { workflowId }, waitNewEvent: true };
  let nextPageToken: Uint8Array | undefined;
  do {
    const page = await client().workflowService.getWorkflowExecutionHistory({ ...request, nextPageToken });
    const found = page.history?.events.map(pick).find(Boolean);
    if (found) return found;
    ({ nextPageToken } = page);
  } while (nextPageToken?.length);
  throw new Error(`${workflowId} closed with no such event.`);
}

/** The error that failed a workflow task. The server also fails one that a signal overtook, which is harmless. */
export function taskFailure({ workflowTaskFailedEventAttributes: failed }: HistoryEvent) {
  return failed?.failure && failed.failure.message !== 'UnhandledCommand' ? failed.failure : undefined;
}
