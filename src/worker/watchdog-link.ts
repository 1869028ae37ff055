// The other side of the watchdog: starting it, telling it what to keep, and stopping it.
import { spawn } from 'node:child_process';
import { tagsIn } from '../jobs/environment';
import { holderOf } from '../os/file-lock';
import { packageFile, stateDir } from '../os/paths';
import { stopProcess } from '../os/processes';
import { waitFor } from '../os/wait';
import type { Repository } from '../store/repository';
import { hasExited, type Launch } from './launch';
import { type RepositoryDir, workerFile } from './record';
import { ask } from './socket';

/** By run. */
export type Environments = Record<string, NodeJS.ProcessEnv>;

/** What must outlive a worker, and may not be written down. */
export interface Kept {
  launch: Launch;
  environments: Environments;
}

export type WatchdogRequest = { kind: 'keep'; kept: Kept } | { kind: 'recall' };

const TIMEOUT_MS = 5000;

export const watchdogLock = (repo: RepositoryDir): string => workerFile(repo, 'watchdog-lock');
export const watchdogSocket = (repo: RepositoryDir): string => workerFile(repo, 'watchdog-socket');

const send = (repo: Repository, request: WatchdogRequest): Promise<string | undefined> =>
  ask(watchdogSocket(repo), request, TIMEOUT_MS).catch(() => undefined);

/** The environments that an earlier worker had. */
export async function recallEnvironments(repo: Repository): Promise<Environments> {
  const text = holderOf(watchdogLock(repo)) && (await send(repo, { kind: 'recall' }));
  return text ? (JSON.parse(text) as Environments) : {};
}

/** Starts a watchdog if there is none. False if none took it: the worker goes on without, and tries again. */
export async function tellWatchdog(repo: Repository, kept: Kept): Promise<boolean> {
  const request: WatchdogRequest = { kind: 'keep', kept };
  if (holderOf(watchdogLock(repo))) return (await send(repo, request)) !== undefined;
  const { LD_LIBRARY_PATH, EXECGRAPH_PROCESS_TABLE } = process.env;
  const child = spawn(process.execPath, [packageFile('dist/watchdog.js'), JSON.stringify(repo)], {
    cwd: '/',
    env: { ...tagsIn(process.env), LD_LIBRARY_PATH, EXECGRAPH_PROCESS_TABLE, EXECGRAPH_HOME: stateDir() },
    detached: true,
    stdio: 'ignore',
  });
  child.on('error', () => {}).unref();
  const outcome = await waitFor(
    async () => (hasExited(child) ? 'exited' : (await send(repo, request)) !== undefined && 'told'),
    TIMEOUT_MS,
  );
  return outcome === 'told';
}

export async function stopWatchdog(repo: RepositoryDir): Promise<void> {
  const watchdog = holderOf(watchdogLock(repo));
  if (watchdog) await stopProcess(watchdog);
}
