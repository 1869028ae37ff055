// Starting a run's workflow, and asking it what it has received.
import type { WorkflowStartOptions } from '@temporalio/client';
import type { Received } from '../../workflows/messages';
import type { RunInput } from '../../workflows/run';
import { fenced } from '../policy/prompts/parts';
import type { Status } from '../policy/status';
import { readPlan } from '../store/records';
import type { Run } from '../store/runs';
import { hasSearchAttributes, withClient } from '../temporal/connect';
import type { Server } from '../temporal/connection';
import { runQueue } from '../temporal/queues';
import { head, paragraphs } from '../text/excerpt';
import { PANE_WIDTH, uiMarkdown } from '../text/temporal-ui';
import { planText } from '../views/plan-text';
import { startThroughWorker } from '../worker/control';

/** The server takes 20,000 bytes of details, and a character may take several. */
const DETAILS_BYTES = 18_000;

/** Temporal keeps the details that a workflow was started with. */
const FIRST_PLAN_NOTE = 'The plan that the run began with. If it changes, Current Details has the new one.';

/**
 * A workflow task that a killed worker or server held is retried after this long. It must not be so short that a busy
 * machine reaches it: if a task times out during a local activity, the SDK can answer the next task with the commands
 * of that one, and the history never replays. Child workflows use the run's timeout.
 */
const taskTimeoutMs = (nodes: number): number => 10_000 + 10 * nodes;

export const isErrorNamed = (error: unknown, name: string): boolean => (error as Error | undefined)?.name === name;

function cutToFit(whole: string): string {
  let text = whole;
  while (Buffer.byteLength(JSON.stringify(text)) > DETAILS_BYTES) text = head(text, Math.floor(text.length * 0.8));
  return text;
}

async function startOptions(run: Run, status: Status, searchable: boolean): Promise<WorkflowStartOptions> {
  const [{ graph, analysis }, taskQueue] = await Promise.all([
    readPlan(run, status.plan),
    runQueue(run.repo, run.record.remote),
  ]);
  const input: RunInput = { run: run.id, plan: status.plan, startedAt: Date.parse(status.started_at), searchable };
  return {
    workflowId: run.record.workflowId,
    workflowIdReusePolicy: 'REJECT_DUPLICATE',
    taskQueue,
    workflowTaskTimeout: taskTimeoutMs(graph.nodes.length),
    args: [input],
    staticSummary: uiMarkdown(`${run.id}: ${graph.project.outcome ?? graph.project.id}`),
    staticDetails: paragraphs(FIRST_PLAN_NOTE, fenced(cutToFit(planText(graph, analysis, PANE_WIDTH)))),
  };
}

/** Starts the workflow of a run that has been recorded. Doing so twice is harmless. */
export async function startWorkflow(server: Server, run: Run, status: Status): Promise<void> {
  // The embedded server has our search attributes. Any other must be asked, and that takes a client.
  if (server.pid !== null && (await startThroughWorker(run.repo, await startOptions(run, status, true)))) return;
  await withClient(server, async (client) => {
    const options = await startOptions(run, status, await hasSearchAttributes(client, server));
    await client.workflow.start('run', options).catch((error: unknown) => {
      if (!isErrorNamed(error, 'WorkflowExecutionAlreadyStartedError')) throw error;
    });
  });
}

/** Whether the run has received a signal or a cancel that this status does not show yet, as when no worker was up. */
export const isOutdated = (server: Server, run: Run, status: Status, signal: AbortSignal): Promise<boolean> =>
  withClient(server, (client) =>
    client.withAbortSignal(signal, async () => {
      const workflow = client.workflow.getHandle(run.record.workflowId);
      if ((await workflow.describe()).status.name !== 'RUNNING') return true;
      const { signals, cancel } = await workflow.query<Received>('received');
      return cancel || signals > status.signals;
    }),
  );
