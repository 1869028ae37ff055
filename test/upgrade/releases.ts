// The released builds, made from git's history. See docs/upgrading.md.
import { execFileSync, spawnSync } from 'node:child_process';
import { appendFileSync, existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { exec } from '../support/cli';

export const RELEASES = ['bd63d10'];

/** The folder of the current build. A release's folder has the same layout. */
export const CURRENT = resolve(__dirname, '../..');

/** A first build downloads all of the release's dependencies. */
export const BUILD_MS = 900_000;

/** Outside the repository, so that no tool scans it and every clone shares it. */
const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'execgraph', 'test-releases');

export const cliOf = (build: string) => join(build, 'dist/cli.js');

export const git = (...args: string[]) => execFileSync('git', args, { cwd: CURRENT, encoding: 'utf8' }).trimEnd();

export function commitOf(release: string): string {
  const args = ['rev-parse', '--verify', '--quiet', `${release}^{commit}`];
  const { status, stdout } = spawnSync('git', args, { cwd: CURRENT, encoding: 'utf8' });
  if (status === 0) return stdout.trim();
  throw new Error(
    `This clone lacks the released commit ${release}, which the upgrade tests need. ` +
      'If the clone is shallow, run `git fetch --unshallow`.',
  );
}

/** Returns the folder of the release, which is built on first use. */
export async function buildRelease(release: string): Promise<string> {
  const commit = commitOf(release);
  const folder = join(CACHE, commit);
  if (existsSync(folder)) return folder;

  // The folder gets its name last, so an interrupted build is never taken for a whole one.
  mkdirSync(CACHE, { recursive: true });
  const draft = mkdtempSync(join(CACHE, 'draft-'));
  try {
    await buildIn(draft, commit);
    renameSync(draft, folder);
  } catch (error) {
    // A test in another clone may have finished the same build first.
    if (!existsSync(folder)) throw error;
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  return folder;
}

async function buildIn(folder: string, commit: string): Promise<void> {
  const archive = join(folder, 'source.tar');
  git('archive', '--output', archive, commit);
  execFileSync('tar', ['-xf', archive], { cwd: folder });
  rmSync(archive);

  // The release's own `prepare` script builds it.
  const install = ['ci', '--include=dev', '--ignore-scripts=false', '--prefer-offline', '--no-audit', '--no-fund'];
  const { code, stdout, stderr } = await exec('npm', install, { cwd: folder, env: process.env });
  if (code !== 0) throw new Error(`\`npm ci\` failed for the released commit ${commit}:\n${stdout}${stderr}`);

  // Just after a release the two builds have the same hash, and without this no worker would be replaced.
  appendFileSync(cliOf(folder), '\n// A released build, under test.\n');
}
