// The programs that test/forges/install-programs installs, and the environment in which a test finds one of them.
import { existsSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { temporalProgram } from '../../../src/temporal/server/program';
import { shellWord } from '../../../src/text/escape';
import { Repo, tempDir } from '../../support/repo';

export function installed(...path: string[]): string {
  const file = join(__dirname, '../../../node_modules/.cache/forges', ...path);
  if (!existsSync(file)) throw new Error(`${file} is missing. Run test/forges/install-programs.`);
  return file;
}

/**
 * A PATH on which the client starts with these variables, a HOME of its own and a proxy on loopback, so that it reaches
 * nothing else. They are set by a script, since execgraph itself would follow some of them.
 */
export async function pathWith(client: string, proxy: string, variables: Record<string, string>): Promise<string> {
  const folder = tempDir();
  const proxies = { HTTP_PROXY: proxy, HTTPS_PROXY: proxy, NO_PROXY: '', no_proxy: '' };
  const all = Object.entries({ HOME: tempDir(), DO_NOT_TRACK: '1', ...proxies, ...variables });
  const settings = all.map(([name, value]) => `${name}=${shellWord(value)}`).join(' ');
  const script = `#!/bin/sh\n${settings} exec ${shellWord(installed('bin', client))} "$@"\n`;
  writeFileSync(join(folder, client), script, { mode: 0o755 });
  const folders = [folder, dirname(await temporalProgram()), dirname(process.execPath)];
  return [...folders, '/usr/local/bin', '/usr/bin', '/bin'].join(delimiter);
}

/** Git does not pass through the test's own server, which can't answer while a test waits for git. */
export function setOrigin(repoRoot: string, remoteUrl: string, reachedAt: string): void {
  const repo = new Repo(repoRoot);
  if (repo.git('remote').split('\n').includes('origin')) repo.git('remote', 'remove', 'origin');
  repo.git('remote', 'add', 'origin', remoteUrl);
  repo.git('config', `url.${reachedAt}.insteadOf`, remoteUrl);
  repo.git('push', '--quiet', 'origin', 'main');
}
