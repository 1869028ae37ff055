// A run's tip is a private ref. The user's branch `execgraph/<run>` follows it, whenever it is safe to move.
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { failed } from '../errors';
import { ifPresent } from '../os/files';
import { gitIn, isRefusal, records, type RunRefs } from './git';
import { branchOf, refOf, updateRefs } from './refs';

interface TipAndBranch {
  tip: string;
  branch?: string;
  /** Where execgraph last left the branch. */
  followed?: string;
  checkedOut: boolean;
}

async function readTipAndBranch(refs: RunRefs): Promise<TipAndBranch> {
  const names = [refOf(refs, 'tip'), branchOf(refs), refOf(refs, 'followed')];
  const format = '--format=%(refname) %(objectname) %(if)%(worktreepath)%(then)in-use%(end)';
  const rows = records(await gitIn(refs, ['for-each-ref', format, ...names]), '\n').map((row) => row.split(' '));
  const [tip, branch, followed] = names.map((name) => rows.find(([ref]) => ref === name));
  if (!tip?.[1]) throw failed(`This repository has no run ${refs.run}: ${refOf(refs, 'tip')} is missing.`);
  return { tip: tip[1], branch: branch?.[1], followed: followed?.[1], checkedOut: Boolean(branch?.[2]) };
}

/** During a rebase HEAD is detached, but the branch is still in use. */
async function isBeingRebased(refs: RunRefs): Promise<boolean> {
  const linked = (await ifPresent(readdir(join(refs.gitDir, 'worktrees')))) ?? [];
  const files = [refs.gitDir, ...linked.map((name) => join(refs.gitDir, 'worktrees', name))].flatMap((folder) =>
    ['rebase-merge', 'rebase-apply'].map((kind) => join(folder, kind, 'head-name')),
  );
  const heads = await Promise.all(files.map((file) => ifPresent(readFile(file, 'utf8'))));
  return heads.includes(`${branchOf(refs)}\n`);
}

/** The branch may be changed only if the user has not moved it and is not using it. */
const mayChange = async (refs: RunRefs, { tip, branch, followed, checkedOut }: TipAndBranch): Promise<boolean> =>
  (branch === followed || branch === tip) && !checkedOut && !(await isBeingRebased(refs));

export const mayChangeBranch = async (refs: RunRefs): Promise<boolean> => mayChange(refs, await readTipAndBranch(refs));

/** The ref updates that bring the branch to `to`. None if it may not be changed. */
async function branchUpdates(refs: RunRefs, now: TipAndBranch, to: string): Promise<string[]> {
  const { branch, followed } = now;
  const remember = `update ${refOf(refs, 'followed')} ${to}`;
  if (branch === to) return followed === to ? [] : [remember];
  if (!(await mayChange(refs, now))) return [];
  return [branch ? `update ${branchOf(refs)} ${to} ${branch}` : `create ${branchOf(refs)} ${to}`, remember];
}

async function tryUpdateRefs(refs: RunRefs, updates: string[]): Promise<boolean> {
  try {
    if (updates.length > 0) await updateRefs(refs, updates);
    return true;
  } catch (error) {
    if (isRefusal(error)) return false;
    throw error;
  }
}

/** Also brings a lagging branch up to the tip, if it may. */
export async function readTip(refs: RunRefs): Promise<string> {
  const now = await readTipAndBranch(refs);
  await tryUpdateRefs(refs, await branchUpdates(refs, now, now.tip));
  return now.tip;
}

/** Compare-and-swap: false if the tip was not at `from`. */
export async function swapTip(refs: RunRefs, from: string, to: string): Promise<boolean> {
  const now = await readTipAndBranch(refs);
  if (now.tip !== from) return false;
  const move = `update ${refOf(refs, 'tip')} ${to} ${from}`;
  if (await tryUpdateRefs(refs, [move, ...(await branchUpdates(refs, now, to))])) return true;
  if ((await readTipAndBranch(refs)).tip !== from) return false;
  // It was the branch's update that failed, which must not hold up the tip.
  await updateRefs(refs, [move]);
  return true;
}
