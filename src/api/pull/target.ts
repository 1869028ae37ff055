// Where a pull request goes: its remote, its forge and the login there.
import { badInput } from '../../errors';
import type { Forge } from '../../forges/forge';
import { openForge } from '../../forges/registry';
import { isBranchName, remotesOf } from '../../git/pull-branch';
import type { ForgeName } from '../../policy/pull/forge-facts';
import type { Wishes } from '../../policy/pull/pull';
import type { Repository } from '../../store/repository';
import { shortList } from '../../text/excerpt';

export interface TargetOptions {
  /** Default: `origin`, or the only remote. */
  remote?: string;
  /** Default: by the remote's address. */
  forge?: ForgeName;
}

export interface Target {
  remote: string;
  name: ForgeName;
  forge: Forge;
}

export async function openTarget(
  repo: Repository,
  { remote: named, forge: name }: TargetOptions,
  onRequest?: (pid: number) => void,
): Promise<Target> {
  const remotes = await remotesOf(repo);
  const names = [...remotes.keys()];
  if (names.length === 0)
    throw badInput('This repository has no remote to push to. Add one with `git remote add origin <address>`.');
  const remote = named ?? (remotes.size === 1 ? names[0]! : 'origin');
  const remoteUrl = remotes.get(remote);
  if (remoteUrl === undefined)
    throw badInput(`There is no remote named ${remote}. Give \`execgraph pr --remote\` one of: ${shortList(names)}.`);
  return { remote, ...(await openForge({ remoteUrl, name, cwd: repo.root, env: process.env, onRequest })) };
}

/** Finds a missing client, login or project before any work is done for it. */
export async function checkTarget(repo: Repository, options: TargetOptions): Promise<Target> {
  const target = await openTarget(repo, options);
  await target.forge.user();
  await target.forge.repository();
  return target;
}

export async function checkWishes(repo: Repository, { head, base, title }: Wishes): Promise<void> {
  for (const [flag, name] of Object.entries({ head, base }))
    if (name !== undefined && !(await isBranchName(repo, name)))
      throw badInput(`"${name}" can't be the name of a branch. Give --${flag} another.`);
  if (title !== undefined && !/^[^\n\r]{1,250}$/.test(title.trim()))
    throw badInput('--title takes one line of up to 250 characters.');
}
