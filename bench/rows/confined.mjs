// What `sandbox: true` adds to a job: the time from one command to the next in a series, with it and without.
import { median, ms } from '../figures.mjs';
import { chain } from '../graphs.mjs';
import { TimedRun } from '../timed-run.mjs';

const COUNT = 22;
const LIMIT = 0.15;
const CACHES = ['.npm', '.cargo/registry', 'go/pkg', '.m2/repository'];

/** Each writes to a cache, and prints when it ran. */
const commands = Array.from({ length: COUNT }, (_, number) => `touch ~/.npm/${number}; date +%s.%N`);

/** A check's writes are dropped. Those of `autofix` are kept, as an agent's and a setup's are. */
async function gapsOf(sandbox, isConfined) {
  const verification = { autofix: commands, required_checks: commands.map((run, stage) => ({ run, stage })) };
  const [node] = chain(1, 0);
  const run = await new TimedRun(sandbox, [{ ...node, verification }], { width: 1, isConfined }).measure();
  const { jobs } = JSON.parse(await sandbox.cli('logs', node.id, '--run', run.id, '--json'));
  const gap = (kind) => {
    const times = jobs.filter((job) => job.kind === kind).map(({ lines }) => Number(lines[0]));
    return median(times.slice(1).map((time, index) => time - times[index]));
  };
  return { check: gap('check'), autofix: gap('autofix') };
}

export async function* confined(sandbox) {
  sandbox.write(Object.fromEntries(CACHES.map((folder) => [`${folder}/package`, 'cached\n'])));
  await sandbox.up();
  const [without, within] = [await gapsOf(sandbox, false), await gapsOf(sandbox, true)];
  for (const kind of ['check', 'autofix']) {
    yield {
      work: `From one ${kind} command to the next, in a sandbox with ${CACHES.length} package caches`,
      result: `${ms(within[kind] - without[kind])} more`,
      target: `at most ${ms(LIMIT)} more`,
      met: within[kind] - without[kind] <= LIMIT,
      measured: `with no sandbox, ${ms(without[kind])}`,
    };
  }
}
