// Looks at the repository that a new graph is for, so that `init` and `import` can propose how to prepare and check it.
import { readdir, readFile, realpath } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { git } from '../git/git';
import type { Project } from '../import/compile';
import { isManifest } from '../import/toolchains';
import { repositoryIfAny } from '../store/repository';

/** The files in a folder and in those just below it. One that cannot be read proposes nothing. */
async function shallowFiles(root: string, prefix = ''): Promise<string[]> {
  const entries = await readdir(join(root, prefix), { withFileTypes: true }).catch(() => []);
  const below = entries.filter((entry) => !prefix && entry.isDirectory() && !/^(\.|node_modules$)/.test(entry.name));
  const nested = await Promise.all(below.map((folder) => shallowFiles(root, `${folder.name}/`)));
  return [
    ...entries.filter((entry) => !entry.isDirectory()).map((entry) => prefix + entry.name),
    ...nested.flat(),
  ].sort();
}

async function ignoredAmong(root: string, paths: string[]): Promise<Set<string>> {
  const listing = await git(root, ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory']);
  const listed = new Set(listing.split('\0'));
  return new Set(paths.filter((path) => listed.has(path) || listed.has(`${dirname(path)}/`)));
}

/** Outside a repository, the current folder stands for one. */
export async function surveyProject(): Promise<Project> {
  const repo = await repositoryIfAny();
  const root = await realpath(repo?.root ?? process.cwd());
  const all = await shallowFiles(root);
  const ignored = repo ? await ignoredAmong(root, all) : new Set<string>();
  const files = all.filter((path) => !ignored.has(path));
  const read = async (path: string): Promise<[string, string]> => [
    path,
    new TextDecoder().decode(await readFile(join(root, path)).catch(() => undefined)),
  ];
  const manifests = Object.fromEntries(await Promise.all(files.filter(isManifest).map(read)));
  return {
    root,
    name: basename(root),
    survey: { files, ignored: [...ignored], manifests },
  };
}
