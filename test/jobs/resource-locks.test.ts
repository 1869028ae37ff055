import { WorkspaceLease } from '../../activities/steps/leases';
import { runJob } from '../../src/jobs/job';
import { ResourceLocks } from '../../src/jobs/resource-locks';
import { PoolLocks } from '../../src/workspaces/pool-locks';
import { awaitFile, isRunning, until, useSandbox } from './support';

const box = useSandbox();

test('a check that is given up holds its resource until it has ended', async () => {
  const [locks, dropped] = [new ResourceLocks(), new AbortController()];
  const job = box.job(`echo $$ > pid; ${awaitFile('never')}`);
  const request = (dir) => ({ dir, title: dir, holder: dir, holds: [], resources: ['db'] });
  const first = locks.withLock(request(job.dir), dropped.signal, () => runJob(job, dropped.signal)).catch(() => {});
  const pid = await box.pid('pid');
  const overlapped = locks.withLock(request(box.path('jobs/next')), new AbortController().signal, async () =>
    isRunning(pid),
  );
  dropped.abort();
  expect((await overlapped).result).toBe(false);
  await first;
});

test('a step that is stopped does not wait for a workspace, and does nothing there later', async () => {
  const lease = new WorkspaceLease({ locks: new PoolLocks() } as any, 'a', 'a');
  const [stop, work] = [new AbortController(), jest.fn()];
  let finish;
  const setup = lease.use(() => new Promise((resolve) => (finish = resolve)));
  const step = lease.use(work, stop.signal);
  stop.abort('cancelled');
  await expect(step).rejects.toBe('cancelled');
  (await until(() => finish))();
  await Promise.all([setup, lease.use(async () => {})]);
  expect(work).not.toHaveBeenCalled();
});
