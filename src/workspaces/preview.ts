// A cheap likeness of a workspace, in which preflight asks an agent what a call would find. What decides an agent's
// version, provider and permissions is as in a workspace: the files at the top, and the agents' own folders.
import { lstat, mkdir, mkdtemp, readdir, stat, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { git, records } from '../git/git';
import { ifPresent } from '../os/files';
import { stateDir } from '../os/paths';
import { removeTree } from '../os/remove';
import { agentEntryOf } from '../policy/agent-files';
import { bringCopies, type CopySource } from './copies';
import { OVERRIDES } from './private-index';
import type { Pool, Workspace } from './workspace';

type PreviewSource = CopySource & Pick<Pool, 'setup'> & { refs: { gitDir: string } };

const RUN_BIT = 0o100;

const topOf = (path: string): string => path.split('/')[0] ?? '';
const isAgents = (path: string): boolean => agentEntryOf(topOf(path)) !== undefined;

async function restore({ refs, base }: PreviewSource, { path, parentDir }: Workspace, names: string[]): Promise<void> {
  if (names.length === 0) return;
  const flags = ['--ignore-skip-worktree-bits', '--pathspec-from-file=-', '--pathspec-file-nul'];
  const place = { GIT_DIR: refs.gitDir, GIT_WORK_TREE: path, GIT_INDEX_FILE: join(parentDir, 'index') };
  await git(path, ['restore', `--source=${base}`, ...flags], {
    variables: { ...place, GIT_LFS_SKIP_SMUDGE: '1' },
    config: OVERRIDES,
    input: names.join('\0'),
  });
}

async function fill(source: PreviewSource, workspace: Workspace): Promise<void> {
  const { root } = source.refs;
  // Agents look for the project's top by its `.git`.
  await git(workspace.parentDir, ['init', '--quiet', '--template=', workspace.path]);

  const otherFolders = new Set<string>();
  function isWanted(path: string, isFolder: boolean): boolean {
    if (isAgents(path) || (!isFolder && path === topOf(path))) return true;
    otherFolders.add(topOf(path));
    return false;
  }
  const tracked = records(await git(root, ['ls-tree', '-z', source.base])).flatMap((entry) => {
    const name = entry.slice(entry.indexOf('\t') + 1);
    return isWanted(name, !/^\d+ blob /.test(entry)) ? [name] : [];
  });
  await restore(source, workspace, tracked);
  await bringCopies(source, workspace, isWanted);

  // An agent's `command` may need another folder, or one that setup will make. The checkout's own stands in for it.
  for (const name of source.setup.length > 0 ? await readdir(root) : otherFolders) {
    const [from, to] = [join(root, name), join(workspace.path, name)];
    const [there, here] = await Promise.all([ifPresent(stat(from)), ifPresent(lstat(to))]);
    if (there && there.mode & RUN_BIT && !here && !isAgents(name)) await symlink(from, to);
  }
}

/** It lasts as long as `use` takes. It is in the state folder, so that the folders above it are a workspace's too. */
export async function withPreview<T>(source: PreviewSource, use: (path: string) => Promise<T>): Promise<T> {
  await mkdir(stateDir(), { recursive: true, mode: 0o700 });
  const parentDir = await mkdtemp(join(stateDir(), 'preview-'));
  try {
    const workspace = { path: join(parentDir, 'work'), parentDir };
    await fill(source, workspace);
    return await use(workspace.path);
  } finally {
    await removeTree(parentDir);
  }
}
