// The worker's rounds: once a second it looks in on each run, for what no workflow can notice about itself.
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../errors';
import { hasEnded } from '../policy/status';
import { type KnownRun, KnownRuns } from '../store/known-runs';
import { findRecords } from '../store/records-commit';
import { forcedMarker, localStatus, type Run, workspacesDir } from '../store/runs';
import { notedStalls, noteStall } from '../store/stalls';
import { closedAs, isNotFound, terminateRun } from '../temporal/closed-workflows';
import { type FailingTask, FailingTasks } from '../temporal/failing-tasks';
import { shellWord } from '../text/escape';
import { head, oneLine } from '../text/excerpt';
import type { WorkerMemory } from './memory';
import { closeOrphanedRun, stopOrphanedJobs } from './orphans';
import { PullRounds } from './pull-rounds';
import { noteRound } from './record';

const ROUND_MS = 1000;
/** A run whose status is newer than this is moving, so nobody waits to hear why not. */
const QUIET_MS = 2000;

/** Longer than the server takes to be started again. */
const UNANSWERED_MS = 4000;

function unansweredText({ id }: Run, error: unknown): string {
  const run = shellWord(id);
  if (isNotFound(error))
    return `The Temporal server does not know the run. \`execgraph watch --run ${run}\` starts it if it never was, or says how to go on.`;
  const { cause = error } = error as Error;
  return `The worker gets no answer from Temporal (${head(oneLine(messageOf(cause)), 200)}). The run goes on when it does. \`execgraph doctor\` checks the server, and \`execgraph down\` then \`execgraph watch --run ${run}\` restarts the services.`;
}

const retryText = ({ workflowId, cause }: FailingTask): string =>
  `A task of the workflow ${workflowId} has failed (${cause}). The run waits for Temporal to give it to this worker, which can take ten minutes.`;

function failingText({ id }: Run, { workflowId, cause }: FailingTask): string {
  const run = shellWord(id);
  return (
    `The run ${id} is stuck: a task of its workflow ${workflowId} keeps failing (${cause}). Nothing is lost.\n` +
    'If execgraph was upgraded, go back to the build that ran it, and run `execgraph down`. ' +
    `Or end it with \`execgraph cancel --force --run ${run}\`, then go on with \`execgraph run --from ${run}\`.`
  );
}

export async function makeRounds(memory: WorkerMemory, signal: AbortSignal): Promise<void> {
  const { client, repo } = memory;
  const runs = new KnownRuns(repo);
  /** An earlier release, or a worker that was killed, may have had their records only in the state folder. */
  const uncommitted = new Set(runs.all().map(({ run }) => run.id));
  const failingTasks = new FailingTasks(client);
  const terminated = new Set<string>();
  const unansweredSince = new Map<string, number>();

  async function commitRecords({ run, state }: KnownRun): Promise<void> {
    if (!hasEnded({ state }) || !(await findRecords(run.refs))) await memory.storeOf(run).commitRecords();
  }

  async function visit(known: KnownRun): Promise<void> {
    const { run, changedAt } = known;
    if (existsSync(forcedMarker(run))) {
      // `cancel --force` may not have reached the server.
      const status = terminated.has(run.id) ? undefined : localStatus(run);
      if (status) await terminateRun(client, status).then(() => terminated.add(run.id));
    }
    if (uncommitted.delete(run.id)) await commitRecords(known);
    if (hasEnded(known) && !existsSync(workspacesDir(run))) return memory.forget(run.id);
    const closed = await closedAs(client, run.record.workflowId);
    if (closed) return closeOrphanedRun(memory, run, closed);
    await stopOrphanedJobs(memory, run);
    if (Date.now() - changedAt > QUIET_MS || notedStalls(run).length > 0) await lookForStalls(run);
    else unansweredSince.delete(run.id);
  }

  async function lookForStalls(run: Run): Promise<void> {
    try {
      const failing = await failingTasks.find(run.record.workflowId);
      unansweredSince.delete(run.id);
      await noteStall(run, 'connection', undefined);
      await noteStall(run, 'workflow', failing?.failsHere ? failingText(run, failing) : undefined);
      await noteStall(run, 'retry', failing?.failsHere === false ? retryText(failing) : undefined);
    } catch (error) {
      const since = unansweredSince.get(run.id) ?? Date.now();
      unansweredSince.set(run.id, since);
      if (Date.now() - since > UNANSWERED_MS) await noteStall(run, 'connection', unansweredText(run, error));
    }
  }

  const visiting = new Set<string>();
  const pulls = new PullRounds(memory);
  while (!signal.aborted) {
    await noteRound(repo);
    const all = runs.all();
    void pulls.make(all.filter(hasEnded).length);
    for (const known of all.filter(({ run }) => !visiting.has(run.id))) {
      const { id } = known.run;
      visiting.add(id);
      // Whatever fails is tried again in the next round, and a slow visit holds up no other run's.
      void Promise.allSettled([visit(known)]).then(() => visiting.delete(id));
    }
    await sleep(ROUND_MS, undefined, { signal }).catch(() => {});
  }
}
