// Every command loads this, `status` too: it stays light, with one git process.
import { execFile } from 'node:child_process';
import { createHash, randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { badInput, failed, hasCode } from '../errors';
import { createOnce } from '../os/create-once';
import { homeDir } from '../os/paths';

export interface Repository {
  /** The top of the checkout that it was opened from. */
  root: string;
  /** The git folder that all its worktrees share. */
  gitDir: string;
  /** Its name in paths, workflow ids and task queues: the same from every worktree, and different in every state folder. */
  key: string;
  /** Where its state is kept. Whoever first writes there makes the folder. */
  dir: string;
}

export const repositoriesDir = (): string => join(homeDir(), 'repos');

const remotesDir = (repo: Repository): string => join(repo.dir, 'shared');

/** From now on, commands look for runs on this remote too. */
export function rememberRemote(repo: Repository, remote: string): void {
  mkdirSync(remotesDir(repo), { recursive: true, mode: 0o700 });
  writeFileSync(join(remotesDir(repo), encodeURIComponent(remote)), '');
}

export const rememberedRemotes = (repo: Repository): string[] =>
  existsSync(remotesDir(repo)) ? readdirSync(remotesDir(repo)).map(decodeURIComponent) : [];

export async function openRepository(cwd = process.cwd()): Promise<Repository> {
  const repo = await repositoryIfAny(cwd);
  if (repo) return repo;
  throw badInput(`${cwd} is not in a git repository. Go to one, or make one with \`git init\` and commit to it.`);
}

/** For commands that also work outside a repository. */
export async function repositoryIfAny(cwd = process.cwd()): Promise<Repository | undefined> {
  const [root, commonDir] = await locate(cwd);
  if (!root || !commonDir) return undefined;
  const gitDir = realpathSync(resolve(realpathSync(cwd), commonDir));
  const hash = createHash('sha256').update(`${homeId()}\0${gitDir}`).digest('hex').slice(0, 10);
  const key = `${readableName(gitDir)}-${hash}`;
  return { root, gitDir, key, dir: join(repositoriesDir(), key) };
}

async function locate(cwd: string): Promise<string[]> {
  // A git hook that calls us sets these, and they would outrank the folder.
  const { GIT_DIR, GIT_WORK_TREE, GIT_COMMON_DIR, ...inherited } = process.env;
  const options = { cwd, env: { ...inherited, LC_ALL: 'C' } };
  try {
    const { stdout } = await promisify(execFile)('git', ['rev-parse', '--show-toplevel', '--git-common-dir'], options);
    return stdout.split('\n');
  } catch (error) {
    if (!existsSync(cwd)) throw badInput(`There is no folder ${cwd}.`);
    if (hasCode(error, 'ENOENT')) throw failed('git is not on PATH. Install it, then try again.');
    const { stderr = '', signal } = error as { stderr?: string; signal?: string };
    if (signal) throw failed(`git was ended by ${signal}. Try again.`);
    if (stderr.includes('not a git repository')) return [];
    throw badInput(`git cannot work in ${cwd}: ${stderr.trim()}`);
  }
}

function readableName(gitDir: string): string {
  const folder = basename(basename(gitDir) === '.git' ? dirname(gitDir) : gitDir, '.git');
  const words = folder.slice(0, 32).match(/[a-z0-9]+/gi);
  return words?.join('-').toLowerCase() ?? 'repo';
}

/** Identifies this state folder among all others, on any host. A host's name would not do: a laptop's changes with its network. */
function homeId(): string {
  const file = join(homeDir(), 'id');
  if (!existsSync(file)) createOnce(file, randomUUID());
  return readFileSync(file, 'utf8');
}
