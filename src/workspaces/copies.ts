// The untracked files that a workspace gets from the checkout: `copy` files, and agents' instructions and settings.
import { existsSync } from 'node:fs';
import { constants, copyFile, lstat, mkdir, readdir, readlink, realpath, symlink } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import picomatch from 'picomatch';
import { badInput } from '../errors';
import { git, gitIn, type GitRepository, records } from '../git/git';
import { hasRealFolder, ifPresent, isInside, resolveInside } from '../os/files';
import { agentEntryOf, isAgentState } from '../policy/agent-files';
import { type Pool, type RawPath, toRaw, type Workspace } from './workspace';

export type CopySource = Pick<Pool, 'base' | 'copy' | 'forChecks'> & { refs: GitRepository };

/** The paths in the checkout that one entry of `copy` names. */
async function expand(root: string, entry: string): Promise<string[]> {
  const path = relative(root, resolve(root, entry));
  if (path === '' || !isInside(root, path)) {
    throw badInput(`workspace.copy: ${entry} is not among the repository's files. Name a file or folder inside it.`);
  }
  if (await resolveInside(root, path)) return [path];
  const { isGlob, base } = picomatch.scan(path);
  if (!isGlob) return [];
  // At the top, whole untracked folders such as node_modules are not searched.
  const untracked = await git(root, ['ls-files', '-z', '--others', ...(base ? ['--', base] : ['--directory'])]);
  const matches = picomatch(path, { dot: true });
  return records(untracked)
    .map((name) => name.replace(/\/$/, ''))
    .filter((name) => matches(name));
}

/** The entries of `copy` that name nothing in the checkout. Refuses one that leads out of it. */
export async function missingCopies(root: string, copy: string[]): Promise<string[]> {
  const found = await Promise.all(copy.map((entry) => expand(root, entry)));
  return copy.filter((_, index) => found[index]?.length === 0);
}

/** Agents' files and folders that hold something untracked. Untracked folders such as node_modules are not searched. */
async function agentEntries(repository: GitRepository): Promise<string[]> {
  const untracked = records(await gitIn(repository, ['ls-files', '-z', '--others', '--directory']));
  return [...new Set(untracked.flatMap((path) => agentEntryOf(path) ?? []))];
}

/** The untracked files in those. */
export async function untrackedAgentFiles(repository: GitRepository): Promise<string[]> {
  const entries = await agentEntries(repository);
  return entries.length === 0 ? [] : records(await gitIn(repository, ['ls-files', '-z', '--others', '--', ...entries]));
}

/** Makes a folder of the workspace. A link on the way could lead anywhere, so it is refused. */
async function makeFolder(workspace: Workspace, path: string): Promise<void> {
  if (path === '.') return;
  await makeFolder(workspace, dirname(path));
  const existing = await ifPresent(lstat(join(workspace.path, path)));
  if (!existing) await mkdir(join(workspace.path, path));
  else if (!existing.isDirectory()) {
    throw badInput(`workspace.copy: ${path} is a link or a file in the commit, so nothing can be copied into it.`);
  }
}

/** Whether git tracks a path in the repository at `root`, or in a submodule of it. `flags` can add a commit's paths. */
async function trackedIn(
  { root, env }: GitRepository,
  flags: string[] = [],
): Promise<(path: string) => Promise<boolean>> {
  const tracked = new Set(records(await git(root, ['ls-files', '-z', ...flags], { env })));
  const submodules = new Map<string, ReturnType<typeof trackedIn>>();
  const isRepository = (path: string): boolean => existsSync(join(root, path, '.git'));
  return async (path) => {
    if (tracked.has(path)) return !isRepository(path);
    let folder = dirname(path);
    while (folder !== '.' && !tracked.has(folder)) folder = dirname(folder);
    if (folder === '.' || !isRepository(folder)) return false;
    const inside = submodules.get(folder) ?? trackedIn({ root: join(root, folder), env });
    submodules.set(folder, inside);
    return (await inside)(relative(folder, path));
  };
}

/** The path in the checkout that a link leads to, or else the absolute one. `root` has no links in it. */
async function destinationOf(root: string, link: string): Promise<string> {
  const inCheckout = (path: string): string | undefined =>
    relative(root, path).split(sep)[0] === '..' ? undefined : relative(root, path);
  const named = resolve(dirname(link), await readlink(link));
  // It may get there through other links, and its last name need not exist.
  const real =
    (await ifPresent(realpath(link))) ??
    join((await ifPresent(realpath(dirname(named)))) ?? dirname(named), basename(named));
  return inCheckout(named) ?? inCheckout(real) ?? named;
}

/**
 * Copies the files that git doesn't track: not in the checkout, not at the run's base, and not in the commit. So a file
 * that a node deleted stays deleted. Checks get no agents' files, since a fresh clone has none. Returns what it brought.
 */
export async function bringCopies(
  { refs, base, copy, forChecks }: CopySource,
  workspace: Workspace,
  isWanted: (path: string, isFolder: boolean) => boolean = () => true,
): Promise<RawPath[]> {
  const paths = (await Promise.all(copy.map((entry) => expand(refs.root, entry)))).flat();
  const forAgents = forChecks ? [] : await agentEntries(refs);
  if (paths.length === 0 && forAgents.length === 0) return [];
  const [root, isTracked] = await Promise.all([realpath(refs.root), trackedIn(refs, [`--with-tree=${base}`])]);
  const copied: RawPath[] = [];

  /** A link into the checkout would show the checkout's code, so it leads to the same path in the workspace. */
  function link(path: string, destination: string): Promise<void> {
    const from = join(workspace.path, dirname(path));
    const text = isAbsolute(destination) ? destination : relative(from, join(workspace.path, destination)) || '.';
    return symlink(text, join(workspace.path, path));
  }

  async function bring(source: string, path: string, isLeftOut?: (path: string) => Promise<boolean>): Promise<void> {
    if ((await isTracked(path)) || (await isLeftOut?.(path))) return;
    // The user's own agent may be at work in the checkout, so a file can vanish.
    const file = await ifPresent(lstat(source));
    if (!file || !isWanted(path, file.isDirectory())) return;
    if (file.isDirectory()) {
      const names = await readdir(source);
      // Other folders are made on the way to a file, so that one which a node deleted does not come back empty.
      if (names.length === 0) await makeFolder(workspace, path);
      for (const name of names) if (name !== '.git') await bring(join(source, name), join(path, name), isLeftOut);
      return;
    }
    await makeFolder(workspace, dirname(path));
    const target = join(workspace.path, path);
    if (await ifPresent(lstat(target))) return;
    // An entry of `copy` may itself be a link to tracked files.
    if (await isTracked(relative(root, source))) await link(path, relative(root, source));
    else if (file.isSymbolicLink()) await link(path, await destinationOf(root, source));
    else if (file.isFile()) await copyFile(source, target, constants.COPYFILE_FICLONE);
    copied.push(toRaw(path));
  }

  for (const path of paths) {
    const source = await resolveInside(refs.root, path);
    if (source !== undefined) await bring(source, path);
  }
  // Nobody asked for these by name, so one that the commit has no place for is no error.
  const isLeftOut = async (path: string): Promise<boolean> =>
    isAgentState(path) || (await ifPresent(lstat(join(workspace.path, path))))?.isDirectory() === false;
  for (const path of forAgents) {
    const real = await ifPresent(realpath(join(root, path)));
    // What a link leads to is copied, so that an agent's edit does not reach a folder of the user's dotfiles.
    if (real !== undefined && hasRealFolder(workspace.path, dirname(path))) await bring(real, path, isLeftOut);
  }
  return copied;
}
