import { ResourceLocks } from '../../src/jobs/resource-locks';
import { runJob } from '../../src/jobs/job';
import { atDesk } from '../../activities/steps/prepare-workspace';
import { awaitFile, isRunning, until, useSandbox } from './support';

const box = useSandbox();

test('a check that is given up holds its resource until it has ended', async () => {
  const [turns, dropped] = [new ResourceLocks(), new AbortController()];
  const job = box.job(`echo $$ > pid; ${awaitFile('never')}`);
  const need = (dir) => ({ dir, holder: dir, holds: [], resources: ['db'] });
  const first = turns.during(need(job.dir), dropped.signal, () => runJob(job, dropped.signal)).catch(() => {});
  const pid = await box.pid('pid');
  const overlapped = turns.during(need(box.path('jobs/next')), new AbortController().signal, async () =>
    isRunning(pid),
  );
  dropped.abort();
  expect(await overlapped).toBe(false);
  await first;
});

test('a step that is stopped does not wait for a desk, and does nothing there later', async () => {
  const desk: any = { pool: { dir: box.root }, holder: 'a' };
  const [stop, work] = [new AbortController(), jest.fn()];
  let finish;
  const setup = atDesk(desk, () => new Promise((resolve) => (finish = resolve)));
  const step = atDesk(desk, work, stop.signal);
  stop.abort('cancelled');
  await expect(step).rejects.toBe('cancelled');
  (await until(() => finish))();
  await Promise.all([setup, atDesk(desk, async () => {})]);
  expect(work).not.toHaveBeenCalled();
});
