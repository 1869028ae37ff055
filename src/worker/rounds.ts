// The worker's rounds: once a second it looks in on each run, for what no workflow can notice about itself.
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasEnded } from '../policy/status';
import { type KnownRun, KnownRuns } from '../store/known-runs';
import { findRecords } from '../store/records-commit';
import { forcedMarker, localStatus, type Run, workspacesDir } from '../store/runs';
import { noteStall } from '../store/stalls';
import { closedAs, terminateRun } from '../temporal/closed-workflows';
import { type FailingTask, findFailingTask } from '../temporal/failing-tasks';
import { shellWord } from '../text/escape';
import type { WorkerMemory } from './memory';
import { closeOrphanedRun, stopOrphanedJobs } from './orphans';

const ROUND_MS = 1000;
/** A run whose status is newer than this is moving, so nobody waits to hear why not. */
const QUIET_MS = 2000;

function failingText({ id }: Run, { workflowId, cause }: FailingTask): string {
  const run = shellWord(id);
  return (
    `The run is stuck: a task of its workflow ${workflowId} keeps failing (${cause}). Nothing is lost.\n` +
    'If execgraph was upgraded, go back to the build that ran it, and run `execgraph down`. ' +
    `Or end it with \`execgraph cancel --force --run ${run}\`, then go on with \`execgraph run --from ${run}\`.`
  );
}

export async function makeRounds(memory: WorkerMemory, signal: AbortSignal): Promise<void> {
  const { client, repo } = memory;
  const [runs, recorded, terminated] = [new KnownRuns(repo), new Set<string>(), new Set<string>()];

  /** What an earlier release, or a worker that was killed, had only in the state folder. */
  async function commitRecordsOnce({ run, state }: KnownRun): Promise<void> {
    if (recorded.has(run.id)) return;
    recorded.add(run.id);
    if (!hasEnded({ state }) || !(await findRecords(run.refs))) await memory.storeOf(run).commitRecords();
  }

  async function visit(known: KnownRun): Promise<void> {
    const { run, changedAt } = known;
    if (existsSync(forcedMarker(run))) {
      // `cancel --force` may not have reached the server.
      const status = terminated.has(run.id) ? undefined : localStatus(run);
      if (status) await terminateRun(client, status).then(() => terminated.add(run.id));
    }
    if (earlier.has(run.id)) await commitRecordsOnce(known);
    if (hasEnded(known) && !existsSync(workspacesDir(run))) return memory.forget(run.id);
    const closed = await closedAs(client, run.record.workflowId);
    if (closed) return closeOrphanedRun(memory, run, closed);
    await stopOrphanedJobs(memory, run);
    const failing =
      Date.now() - changedAt > QUIET_MS ? await findFailingTask(client, run.record.workflowId) : undefined;
    await noteStall(run, 'workflow', failing && failingText(run, failing));
  }

  const earlier = new Set(runs.all().map(({ run }) => run.id));
  while (!signal.aborted) {
    // Whatever fails is tried again in the next round.
    await Promise.allSettled(runs.all().map(visit));
    await sleep(ROUND_MS, undefined, { signal }).catch(() => {});
  }
}
