// Steering an open run. Each call starts what is missing, and returns once its signal has taken effect.
import { randomBytes } from 'node:crypto';
import { userInfo } from 'node:os';
import type { Client } from '@temporalio/client';
import { badInput, failed } from '../errors';
import type { Tell } from '../os/tell';
import type { Decision, Payloads } from '../policy/run/signals';
import { hasEnded, type Status } from '../policy/status';
import { followStatus, readStatus } from '../store/records';
import type { Run } from '../store/runs';
import { withClient } from '../temporal/connect';
import { shellWord } from '../text/escape';
import { sendEnvironment } from '../worker/control';
import { ensureServices } from './services';
import { isErrorNamed, isOutdated, startWorkflow } from './workflow';

const REVIVE_EVERY_MS = 3000;

/** Starts missing services, and the workflow of a run whose `run` command died before it could. */
async function withRunClient<T>(
  run: Run,
  tell: Tell | undefined,
  use: (client: Client, known: boolean) => Promise<T>,
): Promise<T> {
  const { server } = await ensureServices(run.repo, { remote: run.record.remote, tell });
  return withClient(server, async (client) => {
    const described = client.workflow.getHandle(run.record.workflowId).describe();
    const missing = await described.then(
      () => false,
      (error: unknown) => isErrorNamed(error, 'WorkflowNotFoundError'),
    );
    const status = missing ? await readStatus(run) : undefined;
    const neverStarted = status !== undefined && status.updated_at === status.started_at;
    if (neverStarted) await startWorkflow(server, run, status);
    return use(client, !missing || neverStarted);
  });
}

const unknownToServer = ({ id }: Run): Error =>
  failed(
    `The Temporal server does not know the run ${id}. Set the TEMPORAL_* variables that it was started with, or close it with \`execgraph cancel --run ${shellWord(id)}\` and go on with \`execgraph run --from ${shellWord(id)}\`.`,
  );

/** Starts whatever the run needs to make progress. If its workflow was terminated, the worker then closes the run. */
export const revive = (run: Run, tell?: Tell): Promise<void> =>
  withRunClient(run, tell, (_, known) => (known ? Promise.resolve() : Promise.reject(unknownToServer(run))));

/** Whether the status shows all that the run has received. True if Temporal can't be asked. */
export const isCurrent = (run: Run, status: Status, signal: AbortSignal): Promise<boolean> =>
  ensureServices(run.repo, { remote: run.record.remote })
    .then(({ server }) => isOutdated(server, run, status, signal))
    .then(
      (outdated) => !outdated,
      () => true,
    );

/** A run's agent must not approve its own work by accident. */
export function refuseInsideRun(): void {
  if (process.env.EXECGRAPH_NODE === undefined) return;
  throw badInput(
    "EXECGRAPH_NODE is set, so this is a run's own agent or check. Only a person steers a run: report what you need instead.",
  );
}

export async function openStatus(run: Run): Promise<Status> {
  refuseInsideRun();
  const status = await readStatus(run);
  if (hasEnded(status)) throw failed(`The run ${run.id} has ended: it is ${status.state}.`);
  return status;
}

async function waitForStatus(
  run: Run,
  reached: (status: Status) => boolean,
  whileWaiting: () => Promise<unknown>,
): Promise<Status> {
  let revivedAt = Date.now();
  for await (const status of followStatus(run)) {
    if (reached(status) || hasEnded(status)) return status;
    if (Date.now() - revivedAt < REVIVE_EVERY_MS) continue;
    await whileWaiting();
    revivedAt = Date.now();
  }
  return readStatus(run);
}

function userName(): string {
  try {
    return userInfo().username;
  } catch {
    // In a container the user may have no name.
    return `uid ${process.getuid?.()}`;
  }
}

export interface SignalOptions {
  by?: string;
  tell?: Tell;
}

/** Sends a signal, and throws if the run ignored it. A new plan that must wait for active work counts as accepted. */
export async function signal<Name extends keyof Payloads>(
  run: Run,
  name: Name,
  payload: Payloads[Name],
  { by = userName(), tell }: SignalOptions = {},
): Promise<Status> {
  await openStatus(run);
  const id = randomBytes(8).toString('hex');
  await withRunClient(run, tell, async (client, known) => {
    if (!known) throw unknownToServer(run);
    // A retry often follows a login or a new key, which this shell has and the first one had not.
    if ('action' in payload && payload.action === 'retry') await sendEnvironment(run.repo, run.id);
    await client.workflow
      .getHandle(run.record.workflowId)
      .signal(name, { ...payload, id, by })
      .catch(ignoreClosed);
  });
  const isWaiting = ({ next_plan, nodes }: Status): boolean =>
    'plan' in payload && next_plan === payload.plan && nodes.some(({ state }) => state === 'active');
  const status = await waitForStatus(
    run,
    (now) => isWaiting(now) || now.decisions.some((one) => one.id === id),
    () => revive(run, tell),
  );
  const receipt = status.decisions.find((one) => one.id === id);
  if (receipt?.ignored !== undefined) throw failed(`It had no effect. ${receipt.ignored}`);
  if (!receipt && hasEnded(status))
    throw failed(`It had no effect. The run ${run.id} ended first: it is ${status.state}.`);
  return status;
}

/** A workflow that has just closed refuses messages. Its last status will say how it ended. */
function ignoreClosed(error: unknown): void {
  if (!isErrorNamed(error, 'WorkflowNotFoundError')) throw error;
}

export const decide = (run: Run, decision: Decision, options?: SignalOptions): Promise<Status> =>
  signal(run, 'decide', decision, options);

export const activate = (run: Run, nodes: string[] | 'all', options?: SignalOptions): Promise<Status> =>
  signal(run, 'activate', nodes === 'all' ? { all: true } : { nodes }, options);

/** Returns once the run's agents have been stopped and its unlanded work is saved. */
export async function cancel(run: Run, tell?: Tell): Promise<Status> {
  await openStatus(run);
  const known = await withRunClient(run, tell, async (client, known) => {
    if (known) await client.workflow.getHandle(run.record.workflowId).cancel().catch(ignoreClosed);
    return known;
  });
  if (!known)
    return (await import('./clean')).closeWithoutWorker(run, 'It was cancelled while Temporal did not know of it.');
  return waitForStatus(run, hasEnded, () => revive(run, tell));
}
