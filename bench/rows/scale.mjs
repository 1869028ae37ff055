// Many instant nodes, each with a check, so that only the orchestration is left.
import { ms, times } from '../figures.mjs';
import { chain, wide } from '../graphs.mjs';
import { withSite } from '../site.mjs';
import { Trial } from '../trial.mjs';
import { cpuOf, historiesOn, peakMemory } from '../usage.mjs';

const SIZES = [100, 1000, 2000];
const LIMITS = { growth: 1.5, memory: 700, longest: 10_240, payload: 512 * 1024 };

async function measure(site, nodes) {
  const { server, worker } = await site.up();
  const trial = new Trial(site, nodes, { width: 5 });
  const memory = await peakMemory(worker, () => trial.run());
  const cpu = { worker: cpuOf(worker), server: cpuOf(server) };
  return { seconds: trial.seconds, memory, cpu, ...(await historiesOn(server)) };
}

const cpuText = ({ worker, server }, count) =>
  worker
    ? `; CPU a node: worker ${ms(worker.own / count)}, git and jobs ${ms(worker.children / count)}, server ${ms(server.own / count)}`
    : '';

const scale = (name, shape) =>
  async function* () {
    let first;
    for (const count of SIZES) {
      // Each size has a new server and worker, so that memory, CPU and histories are its own.
      const { seconds, memory, cpu, events, longest, payload } = await withSite((site) =>
        measure(site, shape(count, 0)),
      );
      const each = seconds / count;
      first ??= each;
      const reached = { growth: each / first, memory, longest, payload };
      yield {
        work: `${count} nodes, ${name}`,
        result:
          `${ms(each)} a node, ${times(reached.growth)}; ${Math.round(memory)} MB; longest history ${longest} events; ` +
          `largest payload ${Math.ceil(payload / 1024)} KiB; ${Math.round(events / count)} events a node${cpuText(cpu, count)}`,
        target: `${times(LIMITS.growth)}; ${LIMITS.memory} MB; ${LIMITS.longest} events; ${LIMITS.payload / 1024} KiB`,
        met: Object.entries(LIMITS).every(([key, limit]) => reached[key] <= limit),
        measured: `${SIZES[0]} nodes, ${ms(first)} a node`,
      };
    }
  };

export const scaleWide = scale('wide, five at once', wide);
export const scaleChain = scale('one chain', chain);
