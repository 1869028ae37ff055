// The user's repository, and its folder within the state folder.
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { badInput, failed, hasCode, messageOf } from '../errors';
import { git, isRefusal } from '../git/git';
import { createOnce } from '../os/create-once';
import { sha256 } from '../os/hash';
import { stateDir } from '../os/paths';

export interface Repository {
  /** The top of the checkout that it was opened from. */
  root: string;
  /** The git folder that all its worktrees share. */
  gitDir: string;
  /** Its name in paths, workflow ids and task queues: the same from every worktree, unique to a state folder. */
  key: string;
  /** Where its state is kept. Whoever first writes there makes the folder. */
  dir: string;
}

const repositoriesDir = (): string => join(stateDir(), 'repos');

/** The folder of every repository in this state folder. */
export const repositoryFolders = (): string[] =>
  (existsSync(repositoriesDir()) ? readdirSync(repositoriesDir(), { withFileTypes: true }) : [])
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => join(repositoriesDir(), name));

export const isWorkspace = ({ root }: Repository): boolean => root.startsWith(`${realpathSync(stateDir())}/repos/`);

/** Held by the repository's worker for as long as that lives. */
export const workerLock = ({ dir }: Pick<Repository, 'dir'>): string => join(dir, 'worker', 'lock');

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
  const key = `${readableName(gitDir)}-${sha256(`${stateDirId()}\0${gitDir}`, 10)}`;
  return { root, gitDir, key, dir: join(repositoriesDir(), key) };
}

async function locate(cwd: string): Promise<string[]> {
  if (!existsSync(cwd)) throw badInput(`There is no folder ${cwd}.`);
  try {
    return (await git(cwd, ['rev-parse', '--show-toplevel', '--git-common-dir'])).split('\n');
  } catch (error) {
    if (hasCode(error, 'ENOENT')) throw failed('git is not on PATH. Install it, then try again.');
    if (!isRefusal(error)) throw failed(`${messageOf(error)}. Try again.`);
    if (error.stderr.includes('not a git repository')) return [];
    throw badInput(`git cannot work in ${cwd}: ${error.stderr}`);
  }
}

function readableName(gitDir: string): string {
  const folder = basename(basename(gitDir) === '.git' ? dirname(gitDir) : gitDir, '.git');
  const words = folder.slice(0, 32).match(/[a-z0-9]+/gi);
  return words?.join('-').toLowerCase() ?? 'repo';
}

/** Unique among the state folders of all hosts. A host's name would not do: a laptop's changes with its network. */
function stateDirId(): string {
  const file = join(stateDir(), 'id');
  if (!existsSync(file)) createOnce(file, randomUUID());
  return readFileSync(file, 'utf8');
}
