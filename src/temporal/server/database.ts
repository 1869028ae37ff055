// The embedded server's SQLite database: which version made it, and whether it is damaged.
import { existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readDocumentFile, writeDocumentFile } from '../../os/documents';
import { shellWord } from '../../text/escape';
import { serverFile, serverLog } from './record';

/** As `temporal --version` gives them. conda-forge's build does not know its own, and calls it 0.0.0-DEV. */
export interface Version {
  cli: string;
  server: string;
}

/** What SQLite says of a file that is overwritten, cut short or emptied. */
const DAMAGED = /file is not a database|database disk image is malformed|no such table: \w+/;

export const databaseDir = (): string => serverFile('database');
/** Exists from before a database is created until its first server is ready. */
export const unfinishedMarker = (): string => serverFile('database-unfinished');
const versionFile = (): string => join(databaseDir(), 'made-by.json');

const isMade = (): boolean => existsSync(databaseDir()) && !existsSync(unfinishedMarker());

/** The server never changes the schema of a file that is there, so only this version may open it. */
export const databaseVersion = (): Version | undefined =>
  isMade() ? readDocumentFile<Version>(versionFile()) : undefined;

export const recordVersion = ({ cli, server }: Version): Promise<void> =>
  writeDocumentFile(versionFile(), { cli, server });

/** A server killed in its first start leaves a database without tables, and never repairs it. It has no runs yet. */
export function prepareDatabase(): void {
  if (isMade()) return;
  writeFileSync(unfinishedMarker(), '');
  rmSync(databaseDir(), { recursive: true, force: true });
  mkdirSync(databaseDir(), { mode: 0o700 });
}

/** The commands that give up the database, and go on with what git has. */
export const recoveryCommands = (): string =>
  [
    'execgraph down --all',
    `mv ${shellWord(databaseDir())} ${shellWord(`${databaseDir()}.old-${Math.floor(statSync(databaseDir()).birthtimeMs)}`)}`,
    'execgraph list                    # then, for each run that is open:',
    'execgraph cancel --run <id>',
    'execgraph run --from <id>',
  ]
    .map((command) => `    ${command}`)
    .join('\n');

/** Going by the log of the server that was started last. */
export function damagedDatabaseText(): string | undefined {
  const cause = isMade() && existsSync(serverLog()) ? DAMAGED.exec(readFileSync(serverLog(), 'utf8'))?.[0] : undefined;
  if (cause === undefined) return undefined;
  return `Temporal's database is damaged (${cause}). Your runs' work and records are in git. To go on with a new one:\n${recoveryCommands()}`;
}
