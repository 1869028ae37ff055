// Putting a node's commit on the tip, and moving the tip.
import { type Account, carriedOver } from '../../src/policy/account';
import type { Landed } from '../../src/policy/run/reducer';
import type { Candidate } from '../../src/policy/run/train';
import { readAccount, writeAccount } from '../../src/store/records';
import { findRun } from '../../src/store/runs';
import { changesBetween, keepCandidate, replay, treeOf } from '../../src/git/commits';
import { landedBetween, moveTip, readTip } from '../../src/git/refs';
import { needCommits, type PlanRef, type RunContext, unitOf } from '../context';
import { keepIfEdited } from './leftovers';
import { checksDesk, clearChecksDesk } from './checks';
import { atDesk, clearDesk } from './prepare-workspace';
import { scopeOf, workDesk } from './save-work';

export interface CandidateInput extends PlanRef {
  node: string;
  base: string;
  commit: string;
  parent: string;
}

export interface LandingInput extends PlanRef {
  node: string;
  from: string;
  to: string;
  hostEpoch: number;
  account: Account;
  /** The tree that a person approved, who may also have edited its workspace. */
  shown?: string;
  /** When the landing was decided. */
  at: number;
}

/** The true tip, and what landed since the one that the workflow knew. */
export interface TipFound {
  tip: string;
  landed: Landed[];
}

const LISTED = 100;

export async function buildCandidate(
  context: RunContext,
  { node, base, commit, parent }: CandidateInput,
): Promise<Candidate> {
  const { refs } = context.run;
  await needCommits(context, base, commit, parent);
  const replayed = commit === base ? undefined : await replay(refs, commit, parent);
  if (!replayed || replayed.kind === 'empty')
    return { kind: 'built', commit: parent, tree: await treeOf(refs, parent) };
  if (replayed.kind === 'conflict') return { kind: 'conflict', files: replayed.files.slice(0, LISTED) };
  // A merge follows renames, so it can change a file that the node's own commit did not.
  const { boundary, protect } = context.graph.project;
  const changes = boundary.length + protect.length > 0 ? await changesBetween(refs, parent, replayed.commit) : [];
  const { forbidden } = scopeOf(context, unitOf(context, node), changes);
  if (forbidden.length > 0) return { kind: 'forbidden', files: forbidden.slice(0, LISTED) };
  await keepCandidate(refs, node, replayed.commit);
  return { kind: 'built', commit: replayed.commit, tree: replayed.tree };
}

export async function findTip(context: RunContext, known: string): Promise<TipFound> {
  await needCommits(context, known);
  const tip = await readTip(context.run.refs);
  return { tip, landed: tip === known ? [] : await landedBetween(context.run.refs, known, tip) };
}

/** Work that `sync` lands again keeps the account that it earned in the earlier run. */
async function wholeAccount({ run, plan }: RunContext, node: string, account: Account): Promise<Account> {
  if (!plan.inherited?.work.some(({ id, finished }) => id === node && finished)) return account;
  const earlier = findRun(run.repo, plan.inherited.from);
  const before = earlier && (await readAccount(earlier, node));
  return before ? carriedOver(before, account) : account;
}

/** Returns nothing when the node has landed. */
export async function land(
  context: RunContext,
  { node, from, to, hostEpoch, account, shown, at }: LandingInput,
): Promise<TipFound | undefined> {
  await needCommits(context, from, to);
  // Dependents read the account as soon as the tip has moved.
  await writeAccount(context.run, node, await wholeAccount(context, node, account), at);
  const move = await moveTip(context.run.refs, from, to, { dropWorkOf: node, hostEpoch });
  if (move.kind === 'elsewhere') return findTip(context, from);
  if (shown !== undefined) await keepIfEdited(context, node, shown);
  await freeDesks(context, node);
  return undefined;
}

export async function freeDesks(context: RunContext, node: string): Promise<void> {
  const checks = checksDesk(context, node);
  // A setup may still be warming that one, and nothing need wait for it.
  atDesk(checks, () => clearChecksDesk(context, checks)).catch(() => {});
  const work = workDesk(context, node);
  await atDesk(work, () => clearDesk(work));
}
