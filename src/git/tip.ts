// A run's true tip, a private ref, and the branch that follows it.
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { failed } from '../errors';
import { ifPresent } from '../os/files';
import { askGit, gitIn, isRefusal, records, type RunRefs } from './git';
import { fetchRefs, swapRemote } from './remote';
import { branchOf, refOf, updateRefs } from './store';
import { inTurn } from '../os/mutex';
import { dropWork } from './work';

export type TipMove = { kind: 'moved' } | { kind: 'elsewhere'; tip: string };

interface Position {
  tip: string;
  branch?: string;
  /** Where we last left the branch. */
  followed?: string;
  checkedOut: boolean;
}

async function readPosition(refs: RunRefs): Promise<Position> {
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

/** The branch is ours to change while it is where we left it and nobody is using it. */
const isOurs = async (refs: RunRefs, { tip, branch, followed, checkedOut }: Position): Promise<boolean> =>
  (branch === followed || branch === tip) && !checkedOut && !(await isBeingRebased(refs));

export const ownsBranch = async (refs: RunRefs): Promise<boolean> => isOurs(refs, await readPosition(refs));

/** The updates that bring the branch to `to`, if it is ours to move. */
async function following(refs: RunRefs, position: Position, to: string): Promise<string[]> {
  const { branch, followed } = position;
  const note = `update ${refOf(refs, 'followed')} ${to}`;
  if (branch === to) return followed === to ? [] : [note];
  if (!(await isOurs(refs, position))) return [];
  return [branch ? `update ${branchOf(refs)} ${to} ${branch}` : `create ${branchOf(refs)} ${to}`, note];
}

/** Whether git took the updates. */
async function attempt(refs: RunRefs, updates: string[]): Promise<boolean> {
  try {
    if (updates.length > 0) await updateRefs(refs, updates);
    return true;
  } catch (error) {
    if (isRefusal(error)) return false;
    throw error;
  }
}

/** The run's tip. A branch that lags catches up here, if it can. */
export async function readTip(refs: RunRefs): Promise<string> {
  await fetchRefs(refs, ['tip']);
  const position = await readPosition(refs);
  await attempt(refs, await following(refs, position, position.tip));
  return position.tip;
}

export async function branchLags(refs: RunRefs): Promise<boolean> {
  const { tip, branch } = await readPosition(refs);
  return branch === undefined || !(await holds(refs, branch, tip));
}

async function holds({ root, env }: RunRefs, descendant: string, commit: string): Promise<boolean> {
  if (descendant === commit) return true;
  return (await askGit(root, ['merge-base', '--is-ancestor', commit, descendant], { env, answers: [1] })).code === 0;
}

async function swapHere(refs: RunRefs, from: string, to: string): Promise<boolean> {
  const position = await readPosition(refs);
  if (position.tip !== from) return false;
  const move = `update ${refOf(refs, 'tip')} ${to} ${from}`;
  if (await attempt(refs, [move, ...(await following(refs, position, to))])) return true;
  if ((await readPosition(refs)).tip !== from) return false;
  // Trouble with the branch must not hold up the tip.
  await updateRefs(refs, [move]);
  return true;
}

/** Moves the tip if it is at `from`. Repeating a move that has happened is harmless. */
export function moveTip(
  refs: RunRefs,
  from: string,
  to: string,
  { dropWorkOf, hostEpoch }: { dropWorkOf?: string; hostEpoch?: number } = {},
): Promise<TipMove> {
  return inTurn(`tip ${refs.gitDir} ${refs.run}`, async (): Promise<TipMove> => {
    if (refs.remote !== undefined) await swapRemote(refs, refs.remote, { ref: refOf(refs, 'tip'), from, to });
    const tip = refs.remote === undefined && (await swapHere(refs, from, to)) ? to : await readTip(refs);
    if (!(await holds(refs, tip, to))) return { kind: 'elsewhere', tip };
    if (dropWorkOf !== undefined) await dropWork(refs, dropWorkOf, hostEpoch);
    return { kind: 'moved' };
  });
}
