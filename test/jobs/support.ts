import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { readJobRecord } from '../../src/jobs/folder';
import { liveJobs, stopJob, type JobSpec } from '../../src/jobs/job';
import { outputLines } from '../../src/jobs/output';

export async function until(condition) {
  for (;;) {
    const value = condition();
    if (value) return value;
    await sleep(10);
  }
}

/** Shell code that waits for the test to create a file. */
export const awaitFile = (name) => `until [ -e ${name} ]; do sleep 0.02; done`;

/** Asks `ps`, so as not to depend on the code under test. */
export const isRunning = (pid) =>
  /^\s*[^Z\s]/.test(spawnSync('ps', ['-o', 'state=', '-p', String(pid)], { encoding: 'utf8' }).stdout);

export const supervisorOf = (dir) => readJobRecord(dir, 'claim')!.supervisor.pid;

export async function killSupervisor(dir) {
  await until(() => readJobRecord(dir, 'program'));
  process.kill(supervisorOf(dir), 'SIGKILL');
  await until(() => !isRunning(supervisorOf(dir)));
}

export async function linesOf(dir, options?) {
  const lines: string[] = [];
  for await (const line of outputLines(dir, 'stdout', options)) lines.push(line);
  return lines;
}

/** Gives each test a folder and a home of its own, and stops its jobs afterwards. */
export function useSandbox() {
  const box = {
    root: '',
    path: (...names) => join(box.root, ...names),
    read: (name) => readFileSync(box.path(name), 'utf8'),
    /** The pid that a job has written to this file, once it has. */
    pid: (name): Promise<number> => until(() => existsSync(box.path(name)) && Number(box.read(name))),
    job: (script, more: Partial<JobSpec> = {}, key = 'job'): JobSpec => ({
      dir: box.path('jobs', key),
      argv: ['sh', '-c', script],
      cwd: box.root,
      env: { PATH: process.env.PATH!, NODE: process.execPath },
      timeoutMs: 100_000,
      label: { node: key, kind: 'check', title: key, owner: 'workflow' },
      ...more,
    }),
  };
  beforeEach(() => {
    box.root = realpathSync(mkdtempSync(join(tmpdir(), 'execgraph jobs ')));
    process.env.EXECGRAPH_HOME = box.path('home');
  });
  afterEach(async () => {
    await Promise.all(liveJobs(box.path('jobs')).map(({ dir }) => stopJob(dir)));
    rmSync(box.root, { recursive: true, force: true });
  });
  return box;
}
