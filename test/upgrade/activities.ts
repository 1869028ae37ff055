// Asking Temporal who works on what. Nothing that execgraph prints tells when a new worker has adopted a job.
import { Connection } from '@temporalio/client';

/** For each pending activity of these workflows and their descendants, the identity of the worker that took it last. */
export async function workersOfActivities(address: string, workflowIds: string[]): Promise<string[]> {
  const connection = await Connection.connect({ address });
  async function workersUnder(workflowId: string): Promise<string[]> {
    const { pendingActivities, pendingChildren } = await connection.workflowService.describeWorkflowExecution({
      namespace: 'default',
      execution: { workflowId },
    });
    const below = await Promise.all(pendingChildren.map((child) => workersUnder(child.workflowId)));
    return [...pendingActivities.map(({ lastWorkerIdentity }) => lastWorkerIdentity), ...below.flat()];
  }
  try {
    return (await Promise.all(workflowIds.map(workersUnder))).flat();
  } finally {
    await connection.close();
  }
}
