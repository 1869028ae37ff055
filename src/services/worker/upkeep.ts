import { existsSync } from 'node:fs';
import { setInterval } from 'node:timers/promises';
import { holderOf } from '../lock';
import { capLog } from '../log';
import { stopProcess } from '../processes';
import type { Repository } from '../repository';
import { lastServer, serverFile, serverLog } from '../server/record';
import { workerFile, workerLog } from './record';

const EVERY_MS = 1000;

/** Keeps the logs small. Returns the reason once the worker has nothing left to serve. */
export async function keepHouse(repo: Repository): Promise<string> {
  let server = lastServer();
  for await (const _ of setInterval(EVERY_MS)) {
    if (!existsSync(repo.gitDir) || !existsSync(repo.root)) return `the repository ${repo.root} is gone`;
    if (holderOf(workerFile(repo, 'lock'))?.pid !== process.pid) break;
    server = lastServer() ?? server;
    for (const file of [workerLog(repo), serverLog()]) capLog(file);
  }
  // Its record has gone with the home, so no command could stop it any more.
  if (server && !existsSync(serverFile('server.json'))) await stopProcess(server.process);
  return `its state in ${repo.dir} is gone`;
}
