// Starting a background worker, which a command or the watchdog does.
import { type ChildProcess, spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { stateDir } from '../os/paths';
import { withNewLog } from '../os/service-logs';
import type { Repository } from '../store/repository';
import { cliProgram } from './build';
import { workerLog } from './record';

export interface Launch {
  node: string;
  program: string;
  /** Temporal's settings may name files from here. */
  cwd: string;
  env: NodeJS.ProcessEnv;
}

/** How to start a worker like this process. */
export const thisLaunch = (): Launch => ({
  node: process.execPath,
  program: cliProgram(),
  cwd: process.cwd(),
  env: { ...process.env, EXECGRAPH_HOME: stateDir() },
});

export function launchWorker(repo: Repository, { node, program, cwd, env }: Launch): ChildProcess {
  const child = withNewLog(workerLog(repo), (log) =>
    spawn(node, [program, 'worker', `--background=${repo.root}`], {
      cwd: existsSync(cwd) ? cwd : repo.root,
      env,
      detached: true,
      stdio: ['ignore', log, log],
    }),
  );
  // A failure to spawn sets the exit code too.
  child.on('error', () => {}).unref();
  return child;
}

export const hasExited = ({ exitCode, signalCode }: ChildProcess): boolean => exitCode !== null || signalCode !== null;
