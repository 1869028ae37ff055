// Starting and stopping the embedded server: Temporal's own, on a SQLite file, one for each state folder.
import { existsSync, rmSync } from 'node:fs';
import { failed } from '../../errors';
import { withLock } from '../../os/file-lock';
import { isAlive, stopProcess } from '../../os/processes';
import { logExcerpt } from '../../os/service-logs';
import type { Tell } from '../../os/tell';
import { waitFor } from '../../os/wait';
import { embeddedServer, type Server } from '../connection';
import { extendRetention, isServing } from './api';
import {
  databaseVersion,
  prepareDatabase,
  databaseDir,
  recordVersion,
  damagedDatabaseText,
  unfinishedMarker,
} from './database';
import { launchServer } from './launch';
import { choosePorts, USUAL_PORTS } from './ports';
import { temporalProgram, versionOf } from './program';
import { lastServer, recordServer, runningServer, serverFile, serverLog, type ServerRecord } from './record';

const ATTEMPTS = 4;
const START_LIMIT_MS = 60_000;

export async function ensureServer(tell?: Tell): Promise<Server> {
  const running = runningServer();
  if (running?.state === 'ready') return embeddedServer(running);
  const program = await temporalProgram(tell);
  const onWait = (pid?: number): void => tell?.(`Waiting for process ${pid}, which is starting Temporal's server…`);
  const startOnce = async (): Promise<Server> => {
    // Another command has started one meanwhile, or was killed while it did.
    const found = runningServer();
    return embeddedServer((found && (await becomeReady(found))) ?? (await start(program)));
  };
  return withLock(serverFile('lock'), startOnce, { onWait });
}

/** Returns the pid that it stopped. `isNeeded` is asked once nobody can be starting a server. */
export async function stopServer(isNeeded: () => boolean): Promise<number | undefined> {
  if (!runningServer()) return undefined;
  return withLock(serverFile('lock'), async () => {
    const server = runningServer();
    if (!server || isNeeded()) return undefined;
    await stopProcess(server.process);
    return server.process.pid;
  });
}

async function start(program: string): Promise<ServerRecord> {
  const known = lastServer()?.ports ?? USUAL_PORTS;
  const asking = databaseVersion() ? undefined : versionOf(program);
  for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
    prepareDatabase();
    // A server that loses a race for a port exits, and so may the other. So a retry lets the system choose the ports.
    const ports = await choosePorts(attempt === 1 ? known : {});
    const server = await becomeReady(await launchServer(program, databaseDir(), ports));
    const version = server && (await asking);
    if (version) await recordVersion(version);
    if (server) return server;
    const damaged = damagedDatabaseText();
    if (damaged) throw failed(damaged);
  }
  throw failed(`The Temporal server (${program}) exits as it starts:\n${logExcerpt(serverLog())}`);
}

/** `undefined` if it exits first. */
async function becomeReady(server: ServerRecord): Promise<ServerRecord | undefined> {
  if (server.state === 'ready') return server;
  const { process, ports } = server;
  const isSetUp = async (): Promise<boolean> =>
    (await isServing(ports)) && (!existsSync(unfinishedMarker()) || (await extendRetention(ports)));
  if (!(await waitFor(async () => !isAlive(process) || (await isSetUp()), START_LIMIT_MS))) {
    await stopProcess(process);
    throw failed(
      damagedDatabaseText() ?? `The Temporal server did not get ready, and was stopped:\n${logExcerpt(serverLog())}`,
    );
  }
  if (!isAlive(process)) return undefined;
  rmSync(unfinishedMarker(), { force: true });
  const ready: ServerRecord = { ...server, state: 'ready' };
  await recordServer(ready);
  return ready;
}
