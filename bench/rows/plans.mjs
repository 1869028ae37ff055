// Graphs of a usual size. Like imported plans, they have no estimates.
import { setTimeout as sleep } from 'node:timers/promises';
import { mean, times } from '../figures.mjs';
import { plan } from '../graphs.mjs';
import { inWaves, lowerBound } from '../schedules.mjs';
import { TimedRun } from '../timed-run.mjs';

const WIDTH = 5;
const SIZES = [20, 25, 30];
const LIMIT = 1.12;
const STAGGER_MS = 3000;

export async function* plans(sandbox) {
  await sandbox.up();
  // The runs mostly sleep, so they run side by side to save time. That can only make the figures worse.
  const runs = await Promise.all(
    SIZES.map((size, index) =>
      sleep(index * STAGGER_MS).then(() => new TimedRun(sandbox, plan(size, 10), { width: WIDTH }).measure()),
    ),
  );
  const ratios = (secondsOf) => runs.map((run) => secondsOf(run) / lowerBound(run.nodes, WIDTH));
  const text = (values) => `${times(mean(values))} (${values.map((value) => value.toFixed(2)).join(', ')})`;
  const ours = ratios(({ seconds }) => seconds);
  yield {
    work: `Plans of ${SIZES.join(', ')} nodes, skewed times averaging 10 s, five at once`,
    result: `${text(ours)} the lower bound`,
    target: `each at most ${times(LIMIT)}`,
    met: Math.max(...ours) <= LIMIT,
    simulated: `level-by-level waves with no overhead, ${text(ratios(({ nodes }) => inWaves(nodes, WIDTH)))}`,
  };
}
