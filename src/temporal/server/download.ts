// Where Temporal's program can be fetched from.
import { execFile } from 'node:child_process';
import { readFile, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { sha256 } from '../../os/hash';
import type { Tell } from '../../os/tell';

export interface DownloadSource {
  name: string;
  /** Puts the program somewhere in an empty folder, and says where. */
  fetchInto: (folder: string) => Promise<string>;
}

export const FETCH_LIMIT_MS = 15 * 60_000;
const RELEASES = 'https://github.com/temporalio/cli/releases/download';

const run = promisify(execFile);

export const condaForge = (manager: string, version: string): DownloadSource => ({
  name: `conda-forge, with ${basename(manager)}`,
  async fetchInto(folder) {
    const prefix = join(folder, 'env');
    const from = ['--override-channels', '-c', 'conda-forge', `temporalio-cli=${version}`];
    // The environment is about to be removed, so it stays out of the user's list.
    const env = { ...process.env, CONDA_REGISTER_ENVS: 'false', MAMBA_REGISTER_ENVS: 'false' };
    await run(manager, ['create', '--yes', '--quiet', '--prefix', prefix, ...from], { env, timeout: FETCH_LIMIT_MS });
    return join(prefix, 'bin', 'temporal');
  },
});

/** Node's own `fetch` ignores `HTTPS_PROXY`. */
async function download(url: string, file: string): Promise<void> {
  const [{ Agent, fetch, ProxyAgent }, { getProxyForUrl }] = await Promise.all([
    import('undici'),
    import('proxy-from-env'),
  ]);
  const proxy = getProxyForUrl(url);
  const dispatcher = proxy ? new ProxyAgent(proxy) : new Agent();
  try {
    const response = await fetch(url, { dispatcher, signal: AbortSignal.timeout(FETCH_LIMIT_MS) });
    if (!response.ok || !response.body) throw new Error(`HTTP status ${response.status}`);
    await writeFile(file, response.body);
  } finally {
    await dispatcher.destroy();
  }
}

export function officialDownload(version: string, tell: Tell): DownloadSource {
  const mirror = process.env.EXECGRAPH_DOWNLOAD_URL?.replace(/\/+$/, '');
  const arch = process.arch === 'x64' ? 'amd64' : process.arch;
  const name = `temporal_cli_${version}_${process.platform}_${arch}.tar.gz`;
  const release = mirror ? `${mirror}/cli/archive/v${version}` : `${RELEASES}/v${version}`;
  return {
    name: mirror || RELEASES,
    async fetchInto(folder) {
      const [archive, sums] = [join(folder, name), join(folder, 'checksums.txt')];
      await download(mirror ? `${release}?platform=${process.platform}&arch=${arch}` : `${release}/${name}`, archive);
      // A mirror is the user's own, and need not have the sums.
      const listed = await download(`${release}/checksums.txt`, sums).then(
        () => readFile(sums, 'utf8'),
        (error: unknown) => (mirror ? '' : Promise.reject(error as Error)),
      );
      const expected = [...listed.matchAll(/^([0-9a-f]{64}) +\*?(\S+)/gm)].find(([, , file]) => file === name)?.[1];
      if (mirror && expected === undefined)
        tell(`Warning: ${release}/checksums.txt does not list ${name}, so it is not checked.`);
      else if (sha256(await readFile(archive)) !== expected)
        throw new Error(`${name} does not have the checksum that the release lists`);
      await run('tar', ['-xzf', name, 'temporal'], { cwd: folder });
      return join(folder, 'temporal');
    },
  };
}
