// Bringing a run to the point at which its scenario leaves it.
import { isDeepStrictEqual } from 'node:util';
import { type Trial, until } from '../support/cli';
import { liveJobs, namesOf, startedJobs } from './jobs';
import type { Scenario } from './scenarios/scenario';

/** A status in one line, such as `running, a active fix, b planned` or `waiting, a blocked, gate a/1 question`. */
function summaryOf({ state, step, nodes, gates, waits, excused_checks }: any): string {
  const words = (...parts: (string | null)[]) => parts.filter(Boolean).join(' ');
  return [
    words(state, step),
    ...nodes.map((node) => words(node.id, node.state, node.step)),
    ...gates.map(({ id, kind }) => `gate ${id} ${kind}`),
    ...waits.map(({ agent }) => `wait for ${agent}`),
    ...excused_checks.map((name) => `excused ${name}`),
  ].join(', ');
}

async function jobsWithNoEnd(trial: Trial, nodes: string[]): Promise<number> {
  const logs = await Promise.all(['run', ...nodes].map((node) => trial.cli('logs', node, '--json')));
  return logs.flatMap(({ json }) => json.jobs).filter(({ end }) => end === null).length;
}

/** Starts the run, and returns once nothing more happens in it, so that two builds can read the same state. */
export async function leave(trial: Trial, { graph, flags = [], prepare, leftAt, jobs }: Scenario): Promise<void> {
  await trial.start(...flags);
  await prepare?.(trial);

  const { before = [], during = [] } = jobs;
  const expected = { run: trial.id, at: leftAt, started: [...before, ...during].sort(), live: during.toSorted() };
  const look = async () => ({
    run: trial.id,
    at: summaryOf(await trial.status()),
    started: namesOf(startedJobs(trial)),
    live: namesOf(liveJobs(trial)),
  });
  try {
    await until(async () => isDeepStrictEqual(await look(), expected));
  } catch {
    // This says how the run differs, where `until` could only say that it gave up.
    expect(await look()).toEqual(expected);
  }
  // Beside a live job, another's end may be recorded a moment after its process is gone.
  if (during.length > 0)
    await until(async () => (await jobsWithNoEnd(trial, Object.keys(graph.nodes))) === during.length);
}
