// Steering an open run. Each call starts what is missing, and returns once its signal has taken effect.
import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import type { Client } from '@temporalio/client';
import { badInput, failed, isUserError, messageOf } from '../errors';
import type { Tell } from '../os/tell';
import type { Decision, Payloads } from '../policy/run/signals';
import { hasEnded, type Status } from '../policy/status';
import { followStatus, readStatus } from '../store/records';
import { forcedMarker, isElsewhere, keptDir, type Run } from '../store/runs';
import { isNotFound, ignoreClosed } from '../temporal/closed-workflows';
import { withClient } from '../temporal/connect';
import type { Server } from '../temporal/connection';
import { damagedDatabaseText } from '../temporal/server/database';
import { shellWord } from '../text/escape';
import { sendEnvironment } from '../worker/control';
import { signerOf } from './identity';
import { ensureServices, serviceIsDown } from './services';
import { elsewhereText, lastingStall, stallsOf } from './stalls';
import { isOutdated, startWorkflow } from './workflow';

const REVIVE_EVERY_MS = 3000;
/** A command waits this long for a run that shows no sign of moving, and for Temporal to take a message. */
const GIVE_UP_MS = 45_000;
const SERVER_LIMIT_MS = 30_000;

const wayOut = ({ id }: Run): string =>
  `\`execgraph doctor\` checks the services, and \`execgraph down\` then \`execgraph watch\` restarts them. \`execgraph cancel --force --run ${shellWord(id)}\` ends the run and saves its work.`;

/** Starts missing services, and the workflow of a run whose `run` command died before it could. */
async function withRunClient<T>(
  run: Run,
  tell: Tell | undefined,
  use: (client: Client, known: boolean) => Promise<T>,
): Promise<T> {
  if (isElsewhere(run)) throw failed(elsewhereText(run));
  // Services that must first be started say so themselves, if that takes long.
  const say = (): void => tell?.("Waiting for the worker and Temporal's server to answer…");
  const notice = serviceIsDown(run.repo) ? undefined : setTimeout(say, REVIVE_EVERY_MS);
  const ask = async (server: Server, client: Client): Promise<T> => {
    const described = client.workflow.getHandle(run.record.workflowId).describe();
    const missing = await described.then(() => false, isNotFound);
    const status = missing ? await readStatus(run) : undefined;
    const neverStarted = status !== undefined && status.updated_at === status.started_at;
    if (neverStarted) await startWorkflow(server, run, status);
    return use(client, !missing || neverStarted);
  };
  try {
    const { server } = await ensureServices(run.repo, { remote: run.record.remote, run: run.id, tell });
    return await withClient(server, (client) =>
      client.withDeadline(Date.now() + SERVER_LIMIT_MS, () => ask(server, client)),
    );
  } catch (error) {
    if (isUserError(error)) throw error;
    throw failed(damagedDatabaseText() ?? `${messageOf(error)}\n${wayOut(run)}`);
  } finally {
    clearTimeout(notice);
  }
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
  const further = status.state === 'done' ? ' `execgraph followup -m` asks for more.' : '';
  if (hasEnded(status)) throw failed(`The run ${run.id} has ended: it is ${status.state}.${further}`);
  return status;
}

/** `what` completes "Waiting for the run to". The request stays with Temporal if this gives up. */
export async function waitForStatus(
  run: Run,
  what: string,
  reached: (status: Status) => boolean,
  tell?: Tell,
): Promise<Status> {
  let [lookedAt, waitedMs, signals] = [Date.now(), 0, -1];
  for await (const status of followStatus(run)) {
    if (reached(status) || hasEnded(status)) return status;
    if (Date.now() - lookedAt < REVIVE_EVERY_MS) continue;
    if (signals < 0) tell?.(`Waiting for the run to ${what}…`);
    // Counted in looks, so that a laptop's sleep uses up none of it.
    waitedMs = status.signals > signals ? 0 : waitedMs + REVIVE_EVERY_MS;
    signals = status.signals;
    const stall = lastingStall(run, status);
    if (stall ?? waitedMs >= GIVE_UP_MS) {
      const reasons = stallsOf(run, status).map(({ reason }) => reason);
      throw failed(
        [
          `Gave up waiting for the run to ${what}. It still will if it moves again.`,
          ...reasons,
          ...(stall ? [] : [wayOut(run)]),
        ].join('\n'),
      );
    }
    await revive(run, tell);
    lookedAt = Date.now();
  }
  return readStatus(run);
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
  { by: given, tell }: SignalOptions = {},
): Promise<Status> {
  await openStatus(run);
  const by = given ?? (await signerOf(run.repo));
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
    `apply \`${'action' in payload ? payload.action : name}\``,
    (now) => isWaiting(now) || now.decisions.some((one) => one.id === id),
    tell,
  );
  const receipt = status.decisions.find((one) => one.id === id);
  if (receipt?.ignored !== undefined) throw failed(`It had no effect. ${receipt.ignored}`);
  if (!receipt && hasEnded(status))
    throw failed(`It had no effect. The run ${run.id} ended first: it is ${status.state}.`);
  return status;
}

/** An approval holds for the commit that its gate shows, and for nothing that a person has changed since. */
async function passedOverWarning(run: Run, { action, gate }: Decision): Promise<string | undefined> {
  if (action !== 'approve') return undefined;
  const status = await openStatus(run);
  const { node, commit } = status.gates.find(({ id }) => id === gate) ?? {};
  // Loaded only here, since it brings much of the worker's code with it.
  if (!node || !commit || !(await (await import('./workspace')).hasEditsSince(run, status, node, commit)))
    return undefined;
  return `Warning: the workspace of ${node} has edits that are not in the approved commit. When that lands, they are kept in ${keptDir(run)}, and the report names the folder.`;
}

/** `warn` gets the warnings alone, for a caller that shows no progress. */
export async function decide(
  run: Run,
  decision: Decision,
  options: SignalOptions & { warn?: Tell } = {},
): Promise<Status> {
  const { warn = options.tell } = options;
  const warning = warn && (await passedOverWarning(run, decision));
  const status = await signal(run, 'decide', decision, options);
  if (warning) warn?.(warning);
  return status;
}

export const activate = (run: Run, nodes: string[] | 'all', options?: SignalOptions): Promise<Status> =>
  signal(run, 'activate', nodes === 'all' ? { all: true } : { nodes }, options);

/** Returns once the run's agents have been stopped and its unlanded work is saved. With `force` it needs no service. */
export async function cancel(run: Run, tell?: Tell, { force = false } = {}): Promise<Status> {
  await openStatus(run);
  const byForce = async (reason: string): Promise<Status> =>
    (await import('./force-cancel')).forceCancel(run, reason, tell);
  if (isElsewhere(run)) return byForce('It was cancelled, away from where it was started.');
  if (force || existsSync(forcedMarker(run))) return byForce('It was cancelled by force.');
  const known = await withRunClient(run, tell, async (client, known) => {
    if (known) await client.workflow.getHandle(run.record.workflowId).cancel().catch(ignoreClosed);
    return known;
  });
  if (!known)
    return (await import('./clean')).closeWithoutWorker(run, 'It was cancelled while Temporal did not know of it.');
  return waitForStatus(run, 'stop its agents and save their work', hasEnded, tell);
}
