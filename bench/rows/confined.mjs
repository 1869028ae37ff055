// What `sandbox: true` adds to a job: the time from one command to the next in a series, with it and without.
import { median, ms } from '../figures.mjs';
import { chain } from '../graphs.mjs';
import { TimedRun } from '../timed-run.mjs';

const COUNT = 22;
const LIMIT = 0.15;
const CACHES = ['.npm', '.cargo/registry', 'go/pkg', '.m2/repository'];

/** Each writes to a cache, and prints when it ran. */
const commands = Array.from({ length: COUNT }, (_, number) => `touch ~/.npm/${number}; date +%s.%N`);

async function gapsOf(sandbox, isConfined) {
  const nodes = chain(1, 0).map((node) => ({
    ...node,
    verification: { required_checks: commands.map((run, stage) => ({ run, stage })) },
  }));
  const rest = { workspace: { setup: commands }, verification: { required_checks: ['true'] } };
  const run = await new TimedRun(sandbox, nodes, { width: 1, isConfined, ...rest }).measure();
  const jobs = async (node) => JSON.parse(await sandbox.cli('logs', node, '--run', run.id, '--json')).jobs;
  const gap = (all, kind) => {
    const times = all.filter((job) => job.kind === kind).map(({ lines }) => Number(lines[0]));
    return median(times.slice(1, COUNT).map((time, index) => time - times[index]));
  };
  // The base's setup runs alone, while a node's two run side by side.
  return { check: gap(await jobs(nodes[0].id), 'check'), setup: gap(await jobs('run'), 'setup') };
}

export async function* confined(sandbox) {
  sandbox.write(Object.fromEntries(CACHES.map((folder) => [`${folder}/package`, 'cached\n'])));
  await sandbox.up();
  const [without, within] = [await gapsOf(sandbox, false), await gapsOf(sandbox, true)];
  for (const kind of ['check', 'setup']) {
    yield {
      work: `From one ${kind} command to the next, in a sandbox with ${CACHES.length} package caches`,
      result: `${ms(within[kind] - without[kind])} more`,
      target: `at most ${ms(LIMIT)} more`,
      met: within[kind] - without[kind] <= LIMIT,
      measured: `with no sandbox, ${ms(without[kind])}`,
    };
  }
}
