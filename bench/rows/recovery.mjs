// The worker is killed while an agent runs, and `watch` replaces it at once.
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../../harness/wait.mjs';
import { medianOf, s, timed } from '../figures.mjs';
import { node } from '../graphs.mjs';
import { TimedRun } from '../timed-run.mjs';

const LIMIT = 6;

/** Seconds from the kill until `b` starts. By then the new worker has adopted `a`'s job, checked it and landed it. */
async function untilNextAgent(sandbox) {
  const { worker } = await sandbox.up();
  const run = new TimedRun(sandbox, [node('a', 2), node('b', 0, ['a'])], { width: 1 });
  await run.start();
  await until(() => run.when('a', 'started'), 20);
  await sleep(1000);
  process.kill(worker.pid, 'SIGKILL');
  const killedAt = Date.now() / 1000;
  run.verify(JSON.parse(await sandbox.cli('watch', '--run', run.id, '--json')));
  return run.when('b', 'started') - killedAt;
}

export async function* recovery(sandbox) {
  const seconds = await medianOf(3, () => untilNextAgent(sandbox));
  process.kill((await sandbox.up()).worker.pid, 'SIGKILL');
  yield {
    work: "`kill -9` of the worker, then from `watch` to the start of the adopted agent's dependent",
    result: s(seconds),
    target: `at most ${LIMIT} s`,
    met: seconds <= LIMIT,
    measured: `replacing an idle worker, ${s(await timed(() => sandbox.up()))}`,
  };
}
