// A worker is killed under a running agent, and replaced at once.
import { setTimeout as sleep } from 'node:timers/promises';
import { medianOf, s, timed } from '../figures.mjs';
import { node } from '../graphs.mjs';
import { Trial } from '../trial.mjs';

const LIMIT = 6;

/** Only a worker that has adopted the first agent's job, and checked and landed its work, starts the second. */
async function untilNextAgent(site) {
  const { worker } = await site.up();
  const trial = new Trial(site, [node('a', 2), node('b', 0, ['a'])], { width: 1 });
  await trial.start();
  while (!trial.when('a', 'started')) await sleep(20);
  await sleep(1000);
  process.kill(worker.pid, 'SIGKILL');
  const replaced = Date.now() / 1000;
  await trial.verify(JSON.parse(await site.cli('watch', '--run', trial.id, '--json')));
  return trial.when('b', 'started') - replaced;
}

export async function* recovery(site) {
  const seconds = await medianOf(3, () => untilNextAgent(site));
  process.kill((await site.up()).worker.pid, 'SIGKILL');
  yield {
    work: "`kill -9` of the worker, then from `watch` to the start of the adopted agent's dependent",
    result: s(seconds),
    target: `at most ${LIMIT} s`,
    met: seconds <= LIMIT,
    measured: `replacing an idle worker, ${s(await timed(() => site.up()))}`,
  };
}
