// Getting Temporal's own program: from PATH, from the cache, or once from the network.
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdtemp, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { failed, messageOf } from '../../errors';
import { holderOf, withLock } from '../../os/file-lock';
import { cacheDir } from '../../os/paths';
import { findProgram } from '../../os/programs';
import type { Tell } from '../../os/tell';
import { oneLine, tail } from '../../text/excerpt';

interface DownloadSource {
  name: string;
  /** Puts the program somewhere in an empty folder, and says where. */
  fetchInto: (folder: string) => Promise<string>;
}

/** Pinned, because the server never upgrades the schema of its SQLite file. */
const VERSION = '1.7.0';
const FETCH_LIMIT_MS = 15 * 60_000;
const REMINDER_MS = 10_000;

const run = promisify(execFile);
const onPath = (name: string): string | undefined => findProgram(name, '.', process.env.PATH);
const cached = (): string => join(cacheDir(), `temporal-${VERSION}`, 'temporal');

/** The program, if this machine has it already. */
export const installedProgram = (): string | undefined =>
  onPath('temporal') ?? (existsSync(cached()) ? cached() : undefined);

export async function temporalProgram(tell: Tell = () => {}): Promise<string> {
  const installed = installedProgram();
  if (installed) return installed;
  const lock = join(dirname(cached()), 'lock');
  if (holderOf(lock)) tell("Waiting for another command, which is getting Temporal's server…");
  return withLock(lock, async () => installedProgram() ?? (await install(tell)));
}

async function install(tell: Tell): Promise<string> {
  const folder = dirname(cached());
  const managers = ['micromamba', 'mamba', 'conda'].flatMap((name) => onPath(name) ?? []);
  const failures: string[] = [];
  for (const source of [...managers.slice(0, 1).map(condaForge), officialDownload()]) {
    tell(`Getting Temporal's server ${VERSION} from ${source.name}. This happens once.`);
    const reminder = setInterval(() => tell("Still getting Temporal's server…"), REMINDER_MS);
    try {
      const program = await source.fetchInto(await mkdtemp(join(folder, 'draft-')));
      await run(program, ['--version']);
      await rename(program, cached());
      tell(`It is kept in ${folder}.`);
      return cached();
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

const condaForge = (manager: string): DownloadSource => ({
  name: `conda-forge, with ${basename(manager)}`,
  async fetchInto(folder) {
    const prefix = join(folder, 'env');
    const from = ['--override-channels', '-c', 'conda-forge', `temporalio-cli=${VERSION}`];
    // The environment is about to be removed, so it stays out of the user's list.
    const env = { ...process.env, CONDA_REGISTER_ENVS: 'false', MAMBA_REGISTER_ENVS: 'false' };
    await run(manager, ['create', '--yes', '--quiet', '--prefix', prefix, ...from], { env, timeout: FETCH_LIMIT_MS });
    return join(prefix, 'bin', 'temporal');
  },
});

function officialDownload(): DownloadSource {
  const site = process.env.EXECGRAPH_DOWNLOAD_URL?.replace(/\/+$/, '') || 'https://temporal.download';
  const arch = process.arch === 'x64' ? 'amd64' : process.arch;
  return {
    name: site,
    async fetchInto(folder) {
      const url = `${site}/cli/archive/v${VERSION}?platform=${process.platform}&arch=${arch}`;
      const response = await fetch(url, { signal: AbortSignal.timeout(FETCH_LIMIT_MS) });
      if (!response.ok || !response.body) throw new Error(`HTTP status ${response.status}`);
      await writeFile(join(folder, 'temporal.tar.gz'), response.body);
      await run('tar', ['-xzf', 'temporal.tar.gz', 'temporal'], { cwd: folder });
      return join(folder, 'temporal');
    },
  };
}
