// Putting a node's commit on the tip, and moving the tip.
import { replay, treeOf } from '../../src/git/commits';
import { changesBetween } from '../../src/git/contents';
import { reword } from '../../src/git/messages';
import { landedBetween } from '../../src/git/trailers';
import { type Account, carriedOver } from '../../src/policy/account';
import { landsAgain } from '../../src/policy/plan';
import type { Landed } from '../../src/policy/run/reducer';
import type { Candidate } from '../../src/policy/run/train';
import { readAccount } from '../../src/store/records';
import { findRun, localStatus } from '../../src/store/runs';
import { type PlanRef, requireCommits, type RunContext, unitOf } from '../context';
import { releaseWorkspaces } from './leases';
import { keepIfEdited } from './leftovers';
import { scopeOf } from './save-work';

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
  /** The tree that a person approved at a gate. They may have edited the workspace since. */
  shown?: string;
  /** When the landing was decided. */
  at: number;
}

/** The tip as git has it, and what landed since the one that the workflow knew. */
export interface TipFound {
  tip: string;
  landed: Landed[];
}

const MAX_LISTED = 100;

export async function buildCandidate(
  context: RunContext,
  { node, base, commit, parent }: CandidateInput,
): Promise<Candidate> {
  const { refs } = context.run;
  await requireCommits(context, base, commit, parent);
  const replayed = commit === base ? undefined : await replay(refs, commit, parent);
  if (!replayed || replayed.kind === 'empty')
    return { kind: 'built', commit: parent, tree: await treeOf(refs, parent) };
  if (replayed.kind === 'conflict') return { kind: 'conflict', files: replayed.files.slice(0, MAX_LISTED) };
  // A merge follows renames, so it can change a file that the node's own commit did not.
  const { boundary, protect } = context.graph.project;
  const changes = boundary.length + protect.length > 0 ? await changesBetween(refs, parent, replayed.commit) : [];
  const unit = unitOf(context, node);
  const { forbidden } = scopeOf(context, unit, changes);
  if (forbidden.length > 0) return { kind: 'forbidden', files: forbidden.slice(0, MAX_LISTED) };
  // Work from an earlier run has the message that that run's graph asked for.
  const candidate = await reword(refs, replayed.commit, { members: unit.members, commits: context.graph.commits });
  await context.store.saveCandidate(node, candidate);
  return { kind: 'built', commit: candidate, tree: replayed.tree };
}

export async function findTip(context: RunContext, known: string): Promise<TipFound> {
  await requireCommits(context, known);
  const tip = await context.store.readTip();
  return { tip, landed: tip === known ? [] : await landedBetween(context.run.refs, known, tip) };
}

/** Work that lands again keeps its account from the run in which it last landed. */
async function withEarlierAccount({ run, plan }: RunContext, node: string, account: Account): Promise<Account> {
  if (!plan.inherited || !landsAgain(plan, node)) return account;
  let earlier = findRun(run.repo, plan.inherited.from);
  while (earlier?.record.from && localStatus(earlier)?.nodes.some(({ id, state }) => id === node && state !== 'done'))
    earlier = findRun(run.repo, earlier.record.from);
  const before = earlier && (await readAccount(earlier, node));
  return before ? carriedOver(before, account) : account;
}

/** Returns nothing if the node has landed, and otherwise where the tip has moved to. */
export async function land(
  context: RunContext,
  { node, from, to, hostEpoch, account, shown, at }: LandingInput,
): Promise<TipFound | undefined> {
  await requireCommits(context, from, to);
  // Dependents read the account as soon as the tip has moved.
  const landed = { ...(await withEarlierAccount(context, node, account)), commit: to === from ? undefined : to };
  await context.store.writeAccount(node, landed, at);
  const move = await context.store.moveTip(from, to, { node, hostEpoch });
  if (move.kind === 'elsewhere') return findTip(context, from);
  if (shown !== undefined) await keepIfEdited(context, node, shown);
  await releaseWorkspaces(context, node);
  return undefined;
}
