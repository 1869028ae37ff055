// Many instant nodes with no checks, so that only the orchestration is left.
import { setTimeout as sleep } from 'node:timers/promises';
import { ms, times } from '../figures.mjs';
import { chain, wide } from '../graphs.mjs';
import { withSandbox } from '../sandbox.mjs';
import { TimedRun } from '../timed-run.mjs';
import { cpuOf, historiesOn, peakMemory } from '../usage.mjs';

const SIZES = [100, 1000, 2000];
/** The worker's children count towards its CPU time only once they have exited, so wait for any that are idle. */
const CHILDREN_EXIT_MS = 3500;
const LIMITS = { growth: 1.5, memory: 700, longest: 10_240, payload: 512 * 1024 };

async function measure(sandbox, nodes) {
  const { server, worker } = await sandbox.up();
  const run = new TimedRun(
    sandbox,
    nodes.map((one) => ({ ...one, verification: { required_checks: [] } })),
    { width: 5 },
  );
  const memory = await peakMemory(worker, () => run.measure());
  await sleep(CHILDREN_EXIT_MS);
  const cpu = { worker: cpuOf(worker), server: cpuOf(server) };
  return { each: run.seconds / nodes.length, memory, cpu, ...(await historiesOn(server)) };
}

const cpuText = ({ worker, server }, count) =>
  worker
    ? `; CPU a node: worker ${ms(worker.own / count)}, git and jobs ${ms(worker.children / count)}, server ${ms(server.own / count)}`
    : '';

/** A row for each size. The smallest is the baseline of the others, and is measured once for all of them. */
function rowsOf(shape, description) {
  let smallest;
  const row = (count) =>
    async function* (sandbox) {
      smallest ??= await withSandbox((other) => measure(other, shape(SIZES[0], 0)));
      const { each, memory, cpu, events, longest, payload } =
        count === SIZES[0] ? smallest : await measure(sandbox, shape(count, 0));
      const reached = { growth: each / smallest.each, memory, longest, payload };
      yield {
        work: `${count} nodes, ${description}`,
        result:
          `${ms(each)} a node, ${times(reached.growth)}; ${Math.round(memory)} MB; longest history ${longest} events; ` +
          `largest payload ${Math.ceil(payload / 1024)} KiB; ${Math.round(events / count)} events a node${cpuText(cpu, count)}`,
        target: `${times(LIMITS.growth)}; ${LIMITS.memory} MB; ${LIMITS.longest} events; ${LIMITS.payload / 1024} KiB`,
        met: Object.entries(LIMITS).every(([key, limit]) => reached[key] <= limit),
        measured: `${SIZES[0]} nodes, ${ms(smallest.each)} a node`,
      };
    };
  return SIZES.map((count) => [`${shape.name}-${count}`, row(count)]);
}

export const scale = Object.fromEntries([...rowsOf(wide, 'wide, five at once'), ...rowsOf(chain, 'one chain')]);
