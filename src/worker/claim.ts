import { failed } from '../errors';
import { tryLock, withLock } from '../os/file-lock';
import { stopProcess, thisProcess } from '../os/processes';
import { waitFor } from '../os/wait';
import { type Repository, workerLock } from '../store/repository';
import { externalServer } from '../temporal/connection';
import { buildAge, currentBuild } from './build';
import { lastWorker, recordWorker, runningWorker, serverName, startLock, type WorkerRecord } from './record';
import { whyNotReplace } from './replacing';

/** Makes this process the repository's one worker until it ends. `undefined` if there is another. */
export async function claimIfFree(repo: Repository, mode: WorkerRecord['mode']): Promise<WorkerRecord | undefined> {
  const server = serverName(await externalServer());
  const build = currentBuild();
  if (!tryLock(workerLock(repo))) return undefined;
  const remotes = lastWorker(repo)?.remotes ?? [];
  const record: WorkerRecord = {
    state: 'starting',
    process: thisProcess(),
    mode,
    build,
    age: buildAge(),
    server,
    remotes,
  };
  await recordWorker(repo, record);
  return record;
}

/** The user's own worker takes the place of a background one. */
export async function claimForForeground(repo: Repository): Promise<WorkerRecord> {
  const claim = await withLock(startLock(repo), () =>
    waitFor(async () => {
      const other = runningWorker(repo);
      if (other?.mode === 'foreground') {
        throw failed(
          `A worker (pid ${other.process.pid}) already serves this repository. \`execgraph down\` stops it.`,
        );
      }
      const why = other && (await whyNotReplace(repo, other, serverName(await externalServer())));
      if (why) throw failed(`The background worker stays: ${why}. To replace it anyway, run \`execgraph down\` first.`);
      if (other) await stopProcess(other.process);
      return claimIfFree(repo, 'foreground');
    }),
  );
  return claim!;
}
