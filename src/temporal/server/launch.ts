import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { identify } from '../../os/processes';
import { withNewLog } from '../../os/service-logs';
import { ownNamespace } from './api';
import { type Ports, recordServer, serverLog, type ServerRecord } from './record';
import { REGISTRATION, TUNING } from './tuning';

/**
 * Starts a server on the database in `folder`. The process is recorded before it becomes the server: a shell waits
 * for a line from us, and ends if we die first. So no server ever has the database without the record naming it.
 */
export async function launchServer(program: string, folder: string, ports: Ports): Promise<ServerRecord> {
  const child = withNewLog(serverLog(), (log) =>
    spawn('/bin/sh', ['-c', 'read -r go && exec "$@"', 'sh', program, ...argumentsFor(ports)], {
      cwd: folder,
      detached: true,
      stdio: ['pipe', log, log],
    }),
  );
  await once(child, 'spawn');
  child.unref();
  // If the shell has been killed, whoever waits for the server sees that.
  const stdin = child.stdin!.on('error', () => {});
  try {
    const record: ServerRecord = { state: 'starting', process: identify(child.pid!)!, ports };
    await recordServer(record);
    stdin.write('go\n');
    return record;
  } finally {
    stdin.end();
  }
}

const argumentsFor = (ports: Ports): string[] => [
  'server',
  'start-dev',
  '--ip=127.0.0.1',
  `--port=${ports.grpc}`,
  `--ui-port=${ports.ui}`,
  `--http-port=${ports.http}`,
  // Relative, because the server puts the name into a URL as it is.
  '--db-filename=temporal.db',
  '--sqlite-pragma=journal_mode=WAL',
  '--log-level=error',
  `--namespace=${ownNamespace()}`,
  ...REGISTRATION,
  ...TUNING,
];
