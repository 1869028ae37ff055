// A run's agent calls, checks and setups, as they logged themselves. No record of execgraph's own is trusted.
import { execFileSync } from 'node:child_process';
import type { Trial } from '../support/cli';

export interface Job {
  name: string;
  pid: number;
}

export const namesOf = (jobs: Job[]) => jobs.map(({ name }) => name).sort();

export function startedJobs(trial: Trial): Job[] {
  const commands = trial.lines('commands').map((line) => {
    const [pid, ...words] = line.split(' ');
    return { name: words.join(' '), pid: Number(pid) };
  });
  return [...trial.calls().map(({ name, pid }) => ({ name, pid })), ...commands];
}

/** A pid may be reused in the minutes that these tests take, so the process must also name the trial's folder. */
export function liveJobs(trial: Trial): Job[] {
  const processes = execFileSync('ps', ['-A', '-ww', '-o', 'pid=,args='], { encoding: 'utf8', maxBuffer: Infinity });
  const pids = processes.split('\n').flatMap((line) => (line.includes(trial.dir) ? parseInt(line) : []));
  return startedJobs(trial).filter(({ pid }) => pids.includes(pid));
}
