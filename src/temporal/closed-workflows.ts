import type { Client } from '@temporalio/client';
import { phaseWorkflowId } from '../policy/outline';
import type { Status } from '../policy/status';

const TIMEOUT_MS = 5000;

/** How a workflow closed, if the server confirms that it has. A server that does not answer confirms nothing. */
export async function closedAs(client: Client, workflowId: string): Promise<string | undefined> {
  const described = client.withDeadline(Date.now() + TIMEOUT_MS, () =>
    client.workflow.getHandle(workflowId).describe(),
  );
  const name = (await described.catch(() => undefined))?.status.name;
  return name && ['COMPLETED', 'FAILED', 'CANCELLED', 'TERMINATED', 'TIMED_OUT'].includes(name) ? name : undefined;
}

/**
 * For a run that has ended. After a reset, a phase of the earlier history has no parent, and would keep running. So
 * would a node that had finished, which is among the `working` workflows.
 */
export async function terminateStrays(
  client: Client,
  { workflow_id, nodes }: Status,
  working: string[] = [],
): Promise<void> {
  const phases = nodes.flatMap(({ state, phase }) => (state === 'done' ? [] : (phase ?? [])));
  const strays = new Set([...phases.map((phase) => phaseWorkflowId(workflow_id, phase)), ...working]);
  strays.delete(workflow_id);
  const terminate = (id: string): Promise<unknown> => client.workflow.getHandle(id).terminate('Its run has ended.');
  // Nearly always there is no such workflow, and the call fails.
  await client.withDeadline(Date.now() + TIMEOUT_MS, () => Promise.allSettled([...strays].map(terminate)));
}

/** Throws if the server does not answer. A workflow that has closed, or that it does not know, needs nothing. */
export async function terminateRun(client: Client, status: Status): Promise<void> {
  await client
    .withDeadline(Date.now() + TIMEOUT_MS, () =>
      client.workflow.getHandle(status.workflow_id).terminate('It was cancelled by force.'),
    )
    .catch(ignoreClosed);
  await terminateStrays(client, status);
}

const isNamed = (error: unknown, name: string): boolean => (error as Error | undefined)?.name === name;

export const isNotFound = (error: unknown): boolean => isNamed(error, 'WorkflowNotFoundError');

/** For a start that may be a repeat. Its workflow may be open or closed. */
export function ignoreAlreadyStarted(error: unknown): void {
  if (!isNamed(error, 'WorkflowExecutionAlreadyStartedError')) throw error;
}

/** A workflow that has just closed refuses messages. Its last status will say how it ended. */
export function ignoreClosed(error: unknown): void {
  if (!isNotFound(error)) throw error;
}
