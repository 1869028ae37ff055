// Our own git commands in a workspace use the source repository and an index of ours, never the workspace's `.git`.
// So nothing that an agent does to that folder can change what is checked out or what a snapshot holds.
import { randomUUID } from 'node:crypto';
import { link, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { git, type GitOptions } from '../git/git';
import { ifPresent, makeRealFolder } from '../os/files';
import { safeKey } from '../text/key';
import type { Part, Pool, Workspace } from './workspace';

/** Runs git on a part's files. Paths in its input and output are `RawPath`s. */
export type PartGit = (args: string[], input?: string) => Promise<string>;

/** These override the user's settings that describe their own checkout, or would let a change go unseen. */
export const OVERRIDES = [
  'core.bare=false',
  'core.sparseCheckout=false',
  'core.splitIndex=false',
  'core.untrackedCache=false',
  'core.ignoreStat=false',
  'core.trustCtime=true',
  'core.checkStat=default',
  'core.safecrlf=false',
  'core.useReplaceRefs=false',
  // Also on a disk that ignores case, or git would take a file that was renamed from `a` to `A` for the old one.
  'core.ignoreCase=false',
  'index.sparse=false',
];

export const indexesOf = ({ parentDir }: Workspace): string => join(parentDir, 'indexes');

/** The index of the part as it was checked out. */
export const indexOf = (workspace: Workspace, { prefix }: Part, purpose = 'checkout'): string =>
  join(indexesOf(workspace), safeKey(purpose + (prefix && `/${prefix}`)));

export function partGit(pool: Pool, workspace: Workspace, part: Part, index = indexOf(workspace, part)): PartGit {
  const folder = join(workspace.path, part.prefix);
  const options: GitOptions = {
    env: pool.refs.env,
    config: [...OVERRIDES, ...(part.config ?? [])],
    encoding: 'latin1',
    variables: { GIT_DIR: part.standIn ?? part.gitDir, GIT_WORK_TREE: folder, GIT_INDEX_FILE: index },
  };
  return (args, input = '') => {
    // Git would read and write wherever a link in a submodule's place leads.
    makeRealFolder(workspace.path, part.prefix.slice(0, -1) || '.');
    return git(folder, args, { ...options, input: Buffer.from(input, 'latin1') });
  };
}

/** Works on a fresh copy of the part's index, so that no lock of a killed git is ever in the way. */
export async function withFreshIndex<T>(
  pool: Pool,
  workspace: Workspace,
  part: Part,
  task: (run: PartGit, index: string) => Promise<T>,
): Promise<T> {
  const index = join(indexesOf(workspace), `fresh-${randomUUID()}`);
  // A hard link is a safe copy, since git replaces an index and never edits it. It also keeps the index's time,
  // from which git tells which files to read again.
  await ifPresent(link(indexOf(workspace, part), index));
  try {
    return await task(partGit(pool, workspace, part, index), index);
  } finally {
    await Promise.all([index, `${index}.lock`].map((file) => rm(file, { force: true })));
  }
}
