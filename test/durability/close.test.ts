// Closing a run from a command, beside whoever else may be closing it.
import fs from 'node:fs';
import { join } from 'node:path';
import { closeWithoutWorker, removeLeftovers } from '../../src/api/clean';
import { acquireLock, tryLock } from '../../src/os/file-lock';
import { jobsDir, localStatus, workspacesDir } from '../../src/store/runs';
import { until } from '../support/cli';
import { recordedRun } from '../views/recorded';

afterEach(() => jest.restoreAllMocks());

async function runWithLeftovers() {
  const { run } = await recordedRun();
  for (const dir of [workspacesDir(run), jobsDir(run)]) fs.mkdirSync(dir, { recursive: true });
  return { run, lock: join(run.dir, 'close-lock') };
}

test('a run is closed only once its lock is free', async () => {
  const { run, lock } = await runWithLeftovers();
  const release = tryLock(lock)!;
  const reads = jest.spyOn(fs, 'readFileSync');
  const closing = closeWithoutWorker(run, 'By the test.');
  await until(() => reads.mock.calls.filter(([file]) => String(file).startsWith(lock)).length > 3);
  expect([localStatus(run)!.ended_at, fs.existsSync(workspacesDir(run))]).toEqual([null, true]);
  release();
  expect([(await closing).state, fs.existsSync(workspacesDir(run))]).toEqual(['cancelled', false]);
});

test('a wait for a lock that has a limit ends by naming the holder', async () => {
  const { lock } = await runWithLeftovers();
  tryLock(lock);
  await expect(acquireLock(lock, 0)).rejects.toThrow(`Process ${process.pid} has held`);
});

test('clean frees space on a disk that is too full for a lock', async () => {
  const { run, lock } = await runWithLeftovers();
  const { writeFileSync } = fs;
  const writes = jest.spyOn(fs, 'writeFileSync').mockImplementation((file, ...rest) => {
    if (String(file).startsWith(lock)) throw Object.assign(new Error('No space left.'), { code: 'ENOSPC' });
    writeFileSync(file, ...rest);
  });
  await removeLeftovers(run, { unlanded: false });
  expect(writes.mock.results).toContainEqual(expect.objectContaining({ type: 'throw' }));
  expect([workspacesDir(run), jobsDir(run)].filter(fs.existsSync)).toEqual([]);
});
