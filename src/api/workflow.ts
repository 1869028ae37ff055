// A run's workflow, from the outside.
import type { Client, WorkflowStartOptions } from '@temporalio/client';
import { sharedId } from '../git/refs';
import type { Received } from '../../workflows/messages';
import type { RunInput } from '../../workflows/run';
import { fenced } from '../policy/prompts/parts';
import type { Status } from '../policy/status';
import { connect, hasSearchAttributes, type Server } from '../temporal/connection';
import { readPlan } from '../store/records';
import { hostQueue, type Repository, sharedQueue } from '../store/repository';
import type { Run } from '../store/runs';
import { startThroughWorker } from '../worker/control';
import { head, plural } from '../text/excerpt';
import { PANE_WIDTH, uiWords } from '../text/temporal-ui';
import { planText } from '../views/plan-text';

/** The server takes 20,000 bytes of details, and a character may take several. */
const DETAILS_BYTES = 18_000;

/**
 * A task that a killed worker or server had in hand is lost for this long, and by default that is 10 s. A task that
 * truly needs longer is only tried again, and the server gives later tries more time. Children take the run's.
 */
const taskTimeoutMs = (nodes: number): number => 3000 + 10 * nodes;

export const queueOf = async (repo: Repository, remote: string | undefined): Promise<string> =>
  remote === undefined ? hostQueue(repo) : sharedQueue(await sharedId(repo.root, remote));

/** The queue is unique to the repository, so the id is too. */
export const workflowIdOf = (run: string, queue: string): string => `${run}@${queue.replace(/^execgraph-/, '')}`;

export async function withClient<T>(server: Server, use: (client: Client) => Promise<T>): Promise<T> {
  const { client, close } = await connect(server);
  try {
    return await use(client);
  } finally {
    await close();
  }
}

export const isNamed = (error: unknown, name: string): boolean => (error as Error | undefined)?.name === name;

function fitted(whole: string): string {
  let text = whole;
  while (Buffer.byteLength(JSON.stringify(text)) > DETAILS_BYTES) text = head(text, Math.floor(text.length * 0.8));
  return text;
}

async function startOptions(run: Run, status: Status, searchable: boolean): Promise<WorkflowStartOptions> {
  const [{ graph, analysis }, taskQueue] = await Promise.all([
    readPlan(run, status.plan),
    queueOf(run.repo, run.record.remote),
  ]);
  const input: RunInput = { run: run.id, plan: status.plan, startedAt: Date.parse(status.started_at), searchable };
  return {
    workflowId: run.record.workflowId,
    workflowIdReusePolicy: 'REJECT_DUPLICATE',
    taskQueue,
    workflowTaskTimeout: taskTimeoutMs(graph.nodes.length),
    args: [input],
    staticSummary: uiWords(`${run.id}: ${graph.project.outcome ?? plural(graph.nodes.length, 'node')}`),
    staticDetails: fenced(fitted(planText(graph, analysis, PANE_WIDTH))),
  };
}

/** Starts the workflow of a run that has been recorded. Doing so twice is harmless. */
export async function startWorkflow(server: Server, run: Run, status: Status): Promise<void> {
  // The embedded server has our search attributes. Any other must be asked, and that takes a client.
  if (server.pid !== null && (await startThroughWorker(run.repo, await startOptions(run, status, true)))) return;
  await withClient(server, async (client) => {
    const options = await startOptions(run, status, await hasSearchAttributes(client, server));
    await client.workflow.start('run', options).catch((error: unknown) => {
      if (!isNamed(error, 'WorkflowExecutionAlreadyStartedError')) throw error;
    });
  });
}

/** Whether the run has been told something that this status does not show, as while no worker was up. */
export const isOutdated = (server: Server, run: Run, status: Status, signal: AbortSignal): Promise<boolean> =>
  withClient(server, (client) =>
    client.withAbortSignal(signal, async () => {
      const workflow = client.workflow.getHandle(run.record.workflowId);
      if ((await workflow.describe()).status.name !== 'RUNNING') return true;
      const { signals, cancel } = await workflow.query<Received>('received');
      return cancel || signals > status.signals;
    }),
  );
