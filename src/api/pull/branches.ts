// Which branches a pull request joins, and how the remote's stands to a run.
import { badInput, failed } from '../../errors';
import type { Forge } from '../../forges/forge';
import { isAncestor } from '../../git/commits';
import type { RunRefs } from '../../git/git';
import { HEADS, refsUnder } from '../../git/pinned-refs';
import { commitsOnlyIn, fetchBranch, remoteTipOf } from '../../git/pull-branch';
import type { Remote } from '../../git/remote';
import { originIn, originOf } from '../../policy/plan';
import type { PullRequest } from '../../policy/pull/forge-facts';
import { markIn } from '../../policy/pull/description';
import type { Pull } from '../../policy/pull/pull';
import type { BranchStanding } from '../../policy/pull/pushing';
import { readPlan } from '../../store/records';
import type { Run } from '../../store/runs';
import { firstOfLine, identityOf, type Member, runsFrom } from './line';

/** The copies of the remote's branches are kept with the first run of the line. */
export const pullRefs = (run: Run, { line, remote }: Pull): RunRefs & Remote => ({ ...run.refs, run: line, remote });

/** Every commit that a run of the line has landed. */
const ownCommits = (members: Member[]): Set<string> =>
  new Set(members.flatMap(({ status }) => status.nodes.flatMap(({ commit }) => commit ?? [])));

const originsOf = (members: Member[]): string[] => members.map(({ status }) => originIn(status));

/** The line's own name, unless another clone's run of the same id has taken that. */
export async function findHead(run: Run, pull: Pull, forge: Forge): Promise<{ head: string; request?: PullRequest }> {
  const identity = identityOf(firstOfLine(run));
  const members = runsFrom(run.repo, pull.line);
  const own = ownCommits(members);
  const refs = pullRefs(run, pull);
  const usual = `execgraph/${pull.line}`;
  const heads = pull.wishes.head === undefined ? [usual, `${usual}-${identity.slice(0, 6)}`] : [pull.wishes.head];
  const found = [];
  for (const head of heads) {
    const request = await forge.findRequest(head);
    if (request && markIn(request.body)?.identity === identity) return { head, request };
    found.push({ head, request });
  }
  for (const { head, request } of found) {
    const open = request?.state === 'open' ? request : undefined;
    if (open && markIn(open.body)) continue;
    const tip = await fetchBranch(refs, head, 'head');
    if (tip === undefined) return { head };
    // A person may have pushed the run's branch, and opened a request for it.
    const commits = await commitsOnlyIn(refs, tip, originsOf(members));
    if (commits.some(({ commit }) => own.has(commit))) return { head, request: open };
  }
  throw badInput(`${pull.remote} has a branch ${heads.at(-1)} with other work. Give --head another name.`);
}

/** The branch that the line started from, if the remote has it, or else the project's default branch. */
export async function findBase({ run, status }: Member, pull: Pull, forge: Forge): Promise<string> {
  const [{ defaultBranch }, plan] = await Promise.all([forge.repository(), readPlan(run, status.plan)]);
  const started = refsUnder(plan.pinned?.refs ?? {}, HEADS).flatMap(([name, at]) =>
    at === originOf(plan) ? name : [],
  );
  for (const name of started.includes(defaultBranch) ? [] : started)
    if (!name.startsWith('execgraph/') && (await remoteTipOf(pullRefs(run, pull), name))) return name;
  return defaultBranch;
}

export async function fetchBase(run: Run, pull: Pull, base: string): Promise<string> {
  const tip = await fetchBranch(pullRefs(run, pull), base, 'base');
  if (tip !== undefined) return tip;
  throw failed(`${pull.remote} has no branch ${base} to merge into. Push it, or give \`execgraph pr --base\` another.`);
}

/** `pushed` is the tip that was last pushed there, if that is known. */
export async function standingOf(
  { run, status: { tip } }: Member,
  pull: Pull,
  { head, baseTip, pushed }: { head: string; baseTip: string; pushed?: string },
): Promise<BranchStanding> {
  const refs = pullRefs(run, pull);
  const remoteTip = await fetchBranch(refs, head, 'head');
  const members = runsFrom(run.repo, pull.line);
  const own = ownCommits(members);
  const theirs = remoteTip === undefined ? [] : await commitsOnlyIn(refs, remoteTip, [tip, baseTip]);
  const isKnown = pushed !== undefined && (own.has(pushed) || members.some(({ status }) => status.tip === pushed));
  return {
    remoteTip,
    holdsTip: remoteTip !== undefined && (await isAncestor(refs, tip, remoteTip)),
    foreign: theirs.flatMap(({ commit }) => (own.has(commit) ? [] : commit)),
    extendsPushed: isKnown && (await isAncestor(refs, pushed, tip)),
    wasPushed: pushed === tip,
    wasCutBack:
      isKnown && remoteTip !== undefined && remoteTip !== pushed && (await isAncestor(refs, remoteTip, pushed)),
  };
}
