// Reads the files of the project that a new graph is for.
import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { git, records } from '../git/git';
import { unique } from '../graph/collections';
import { isManifest, type RepoFiles } from '../import/toolchains';
import { readGitSettings } from './git-settings';

/** Outside a repository the folder may be anything, such as a home, so the search is bounded. */
const DEPTH_WITHOUT_GIT = 3;

const isSearched = (name: string): boolean => !/^(\.|node_modules$)/.test(name);

/** The files in a folder, and `depth` folders down. One that cannot be read proposes nothing. */
async function filesIn(root: string, prefix: string, depth: number): Promise<string[]> {
  const entries = await readdir(join(root, prefix), { withFileTypes: true }).catch(() => []);
  const below = entries.filter((entry) => depth > 0 && entry.isDirectory() && isSearched(entry.name));
  const nested = await Promise.all(below.map(({ name }) => filesIn(root, `${prefix}${name}/`, depth - 1)));
  return [...entries.filter((entry) => !entry.isDirectory()).map(({ name }) => prefix + name), ...nested.flat()];
}

async function listWithGit(root: string): Promise<Omit<RepoFiles, 'manifests'>> {
  const list = async (...flags: string[]): Promise<string[]> => records(await git(root, ['ls-files', '-z', ...flags]));
  const [tracked, untracked, ignored] = await Promise.all([
    list('--cached', '--recurse-submodules'),
    list('--others', '--exclude-standard'),
    list('--others', '--exclude-standard', '--ignored', '--directory'),
  ]);
  // An ignored folder at the top may hold settings. Deeper ones hold builds and dependencies.
  const folders = ignored.filter((path) => /^[^/]+\/$/.test(path) && isSearched(path.slice(0, -1)));
  const inFolders = await Promise.all(folders.map((folder) => filesIn(root, folder, 0)));
  const files = (paths: string[]): string[] => unique(paths.filter((path) => !path.endsWith('/'))).sort();
  return { files: files([...tracked, ...untracked]), ignored: files([...ignored, ...inFolders.flat()]) };
}

/** Empty if it cannot be read. A link may lead to a pipe or a device, where reading would never end. */
async function textOf(path: string): Promise<string> {
  try {
    if (!(await stat(path)).isFile()) return '';
    const bytes = await readFile(path);
    // PowerShell's `pip freeze > requirements.txt` writes UTF-16, and pip reads it.
    return new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8').decode(bytes);
  } catch {
    return '';
  }
}

export async function readProjectFiles(root: string, isRepository: boolean): Promise<RepoFiles> {
  const { files, ignored } = isRepository
    ? await listWithGit(root)
    : { files: (await filesIn(root, '', DEPTH_WITHOUT_GIT)).sort(), ignored: [] };
  const manifests: Record<string, string> = {};
  // One at a time: a monorepo can have more manifests than a process may have files open.
  for (const path of files.filter(isManifest)) manifests[path] = await textOf(join(root, path));
  return { files, ignored, manifests, git: isRepository ? await readGitSettings(root) : undefined };
}
