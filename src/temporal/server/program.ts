// Getting Temporal's own program: from PATH, from the cache, or once from the network.
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { failed, messageOf } from '../../errors';
import { holderOf, withLock } from '../../os/file-lock';
import { cacheDir } from '../../os/paths';
import { findProgram, probe } from '../../os/programs';
import type { Tell } from '../../os/tell';
import { oneLine, tail } from '../../text/excerpt';
import { databaseVersion, recoveryCommands, type Version } from './database';
import { FETCH_LIMIT_MS, condaForge, officialDownload } from './download';

/** What is fetched for a new database. */
const PINNED: Version = { cli: '1.7.0', server: '1.31.0' };
const REMINDER_MS = 10_000;

const run = promisify(execFile);
const onPath = (name: string): string | undefined => findProgram(name, '.', process.env.PATH);
const cached = ({ cli }: Version): string => join(cacheDir(), `temporal-${cli}`, 'temporal');
const isNumbered = ({ cli }: Version): boolean => /^\d+\.\d+\.\d+$/.test(cli);

export async function versionOf(program: string): Promise<Version | undefined> {
  const { stdout } = await probe({ command: [program], cwd: '/', env: process.env }, '--version');
  const [, cli, server] = /version (\S+) \(Server ([^\s,)]+)/.exec(stdout) ?? [];
  return cli && server ? { cli, server } : undefined;
}

/** The program, if this machine has it already. */
export const installedProgram = (): string | undefined =>
  onPath('temporal') ?? (existsSync(cached(PINNED)) ? cached(PINNED) : undefined);

/** The first that is there. For a database that exists, the first of the version that made it. */
export async function temporalProgram(tell: Tell = () => {}): Promise<string> {
  const needed = databaseVersion();
  if (!needed) return installedProgram() ?? fetchOnce(PINNED, tell);
  const wanted = needed.server === PINNED.server ? PINNED : needed;
  for (const program of [onPath('temporal') ?? [], cached(wanted)].flat().filter(existsSync)) {
    if (program === cached(wanted) || (await versionOf(program))?.server === needed.server) return program;
  }
  const problem = `Temporal's database was made by server ${needed.server}, and no other may open it.`;
  const orElse = `Or give it up, and go on with what git has:\n${recoveryCommands()}`;
  if (!isNumbered(wanted)) throw failed(`${problem} Put a \`temporal\` with that server on PATH. ${orElse}`);
  tell(problem);
  return fetchOnce(wanted, tell).catch((error: unknown) => {
    throw failed(`${problem} ${messageOf(error)}\n${orElse}`);
  });
}

function fetchOnce(version: Version, tell: Tell): Promise<string> {
  const lock = join(dirname(cached(version)), 'lock');
  if (holderOf(lock)) tell("Waiting for another command, which is getting Temporal's server…");
  const get = async (): Promise<string> => (existsSync(cached(version)) ? cached(version) : install(version, tell));
  return withLock(lock, get, { limitMs: 2 * FETCH_LIMIT_MS });
}

async function install(version: Version, tell: Tell): Promise<string> {
  const folder = dirname(cached(version));
  const managers = ['micromamba', 'mamba', 'conda'].flatMap((name) => onPath(name) ?? []);
  const failures: string[] = [];
  for (const source of [
    ...managers.slice(0, 1).map((manager) => condaForge(manager, version.cli)),
    officialDownload(version.cli, tell),
  ]) {
    tell(`Getting Temporal's server ${version.cli} from ${source.name}. This happens once.`);
    const reminder = setInterval(() => tell("Still getting Temporal's server…"), REMINDER_MS);
    try {
      const program = await source.fetchInto(await mkdtemp(join(folder, 'draft-')));
      await run(program, ['--version']);
      await rename(program, cached(version));
      tell(`It is kept in ${folder}.`);
      return cached(version);
    } catch (error) {
      const { cause = error } = error as Error;
      failures.push(`  ${source.name}: ${tail(oneLine(messageOf(cause)), 300)}`);
    } finally {
      clearInterval(reminder);
      // This also removes the drafts of earlier installs that were killed.
      const drafts = (await readdir(folder)).filter((name) => name.startsWith('draft-'));
      for (const draft of drafts) await rm(join(folder, draft), { recursive: true, force: true });
    }
  }
  throw failed(
    `Could not get Temporal's server:\n${failures.join('\n')}\n` +
      'Put the `temporal` program on PATH (`brew install temporal`, or see https://docs.temporal.io/cli), ' +
      'or set TEMPORAL_ADDRESS to a server that you have.',
  );
}
