// What is known of this state folder's embedded server.
import { join } from 'node:path';
import { readDocumentFile, writeDocumentFile } from '../../os/documents';
import { stateDir } from '../../os/paths';
import { isAlive, type ProcessId } from '../../os/processes';

export const SEARCH_ATTRIBUTES = { ExecgraphProject: 'Keyword', ExecgraphState: 'Keyword', ExecgraphWaiting: 'Bool' };

export interface Ports {
  grpc: number;
  ui: number;
  http: number;
}

export interface ServerRecord {
  /** Until it is `ready`, its ports may turn out to be another program's. */
  state: 'starting' | 'ready';
  process: ProcessId;
  ports: Ports;
}

export const serverFile = (name: string): string => join(stateDir(), 'server', name);
export const serverLog = (): string => serverFile('server.log');

/** The server that was started last, alive or not. */
export const lastServer = (): ServerRecord | undefined => readDocumentFile<ServerRecord>(serverFile('server.json'));
export const recordServer = (record: ServerRecord): Promise<void> =>
  writeDocumentFile(serverFile('server.json'), record);

export function runningServer(): ServerRecord | undefined {
  const record = lastServer();
  return record && isAlive(record.process) ? record : undefined;
}
