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
  /** False while only another worker is known to fail at it, as after a person has gone back to an earlier build. */
  failsHere: boolean;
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
async function failureOf(
  client: Client,
  workflowId: string,
  attempt: number,
): Promise<{ cause: string; worker?: string | null } | undefined> {
  const { history } = await client.withDeadline(Date.now() + TIMEOUT_MS, () =>
    client.workflowService.getWorkflowExecutionHistoryReverse({
      namespace: client.options.namespace,
      execution: { workflowId },
      maximumPageSize: EVENTS_READ,
    }),
  );
  for (const event of history?.events ?? []) {
    if (event.workflowTaskCompletedEventAttributes) break;
    const { failure, identity } = event.workflowTaskFailedEventAttributes ?? {};
    if (failure?.message) return { cause: head(oneLine(failure.message), 500), worker: identity };
  }
  return attempt >= ATTEMPTS.timedOut ? { cause: 'it times out' } : undefined;
}

/** For a worker, whose client has its identity. */
export class FailingTasks {
  /** By run: the task that was found last, and its attempt when it was first found. */
  private readonly found = new Map<string, { workflowId: string; firstAttempt: number; failsHere: boolean }>();

  constructor(private readonly client: Client) {}

  async find(runWorkflowId: string): Promise<FailingTask | undefined> {
    const { client, found } = this;
    const last = found.get(runWorkflowId);
    for (const { workflowId, attempt } of await openWorkflows(client, runWorkflowId)) {
      const known = last?.workflowId === workflowId ? last : undefined;
      // A signal starts the count of attempts again, so a task that was failing is looked at whatever its count.
      const failure = attempt > (known ? 0 : ATTEMPTS.failed) && (await failureOf(client, workflowId, attempt));
      if (!failure) continue;
      const firstAttempt = known?.firstAttempt ?? attempt;
      // That attempt may be a dead worker's. The one after it was this worker's, and has failed once a third has begun.
      const failsHere = known?.failsHere || failure.worker === client.options.identity || attempt >= firstAttempt + 2;
      found.set(runWorkflowId, { workflowId, firstAttempt, failsHere });
      return { workflowId, cause: failure.cause, failsHere };
    }
    found.delete(runWorkflowId);
    return undefined;
  }
}
