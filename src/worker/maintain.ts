import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { holderOf } from '../os/file-lock';
import { stopProcess } from '../os/processes';
import { capLog } from '../os/service-logs';
import type { Repository } from '../store/repository';
import { lastServer, serverLog } from '../temporal/server/record';
import { workerFile, workerLog } from './record';

const EVERY_MS = 1000;

/** Keeps the logs small. Returns the reason once the worker has nothing left to serve. */
export async function maintainWorker(repo: Repository): Promise<string> {
  let server = lastServer();
  for (;;) {
    const reason = reasonToStop(repo);
    // Wait even with a reason to stop, so that a removal in progress can finish.
    await sleep(EVERY_MS);
    if (reason) {
      // If its record has gone with the state folder, no command could stop the server any more.
      if (server && !lastServer()) await stopProcess(server.process);
      return reason;
    }
    server = lastServer() ?? server;
    for (const file of [workerLog(repo), serverLog()]) capLog(file);
  }
}

function reasonToStop(repo: Repository): string | undefined {
  if (!existsSync(repo.gitDir) || !existsSync(repo.root)) return `the repository ${repo.root} is gone`;
  return holderOf(workerFile(repo, 'lock'))?.pid === process.pid ? undefined : `its state in ${repo.dir} is gone`;
}
