// The runs that a pull request's workflow starts, and the replies that follow them.
import { isRefusedByForge } from '../../forges/errors';
import type { Forge } from '../../forges/forge';
import { changesBetween } from '../../git/contents';
import { commitsOnlyIn, mergeBase } from '../../git/pull-branch';
import { isSpent } from '../../policy/cost';
import { originIn } from '../../policy/plan';
import { goalFor, titleOf } from '../../policy/prompts/pull-request';
import { answeredItems } from '../../policy/pull/proposals';
import { type Following, type Proposal, type Published, withProgress } from '../../policy/pull/pull';
import { type Outcome, repliesTo } from '../../policy/pull/replies';
import { readAccount, readPlan } from '../../store/records';
import type { Repository } from '../../store/repository';
import type { Run } from '../../store/runs';
import { followUpEnded } from '../followup';
import type { StartOptions } from '../start';
import type { Adopted } from '../start-from';
import { isDoneUnit, landedWork, plannedNodes, startLandingAgain, startSync } from '../sync';
import { fetchBase, pullRefs, standingOf } from './branches';
import { budgetOf, type Member, runsFrom } from './line';
import { redactorFor } from './secrets';

const UNASKED = 'pr --follow --unattended';

const startedFor = (members: Member[], cause: string): Run | undefined =>
  members.find((one) => one.run.record.cause === cause)?.run;

const causeOf = ({ number, openedAt }: Proposal): string => `proposal ${number} of ${openedAt}`;

/** Notes each run that was started for a proposal. It goes by the runs' own records, so a kill can't lose or double one. */
export function withStartedRuns(repo: Repository, pull: Following): Following {
  const members = runsFrom(repo, pull.line);
  const follow = pull.follow.proposals.reduce((all, proposal) => {
    const { kind } = proposal.progress;
    const run = kind === 'open' || kind === 'approved' ? startedFor(members, causeOf(proposal)) : undefined;
    if (!run) return all;
    const rounds = all.rounds + (kind === 'open' ? 1 : 0);
    return { ...withProgress(all, proposal.number, { kind: 'started', run: run.id }), rounds, changedAt: Date.now() };
  }, pull.follow);
  return { ...pull, follow };
}

function optionsFor({ run }: Member, pull: Following, cause: string): StartOptions {
  const { cap, left } = budgetOf(runsFrom(run.repo, pull.line), pull);
  // A person who approves past the budget allows as much again, as at a budget gate.
  const budget = isSpent(left) ? cap : left;
  return {
    cause,
    ...(Object.keys(budget).length > 0 && { budget }),
    ...(pull.follow.unattended && { unattended: true }),
  };
}

/** Other people's commits on the remote's branch, as the base of the next run. Its first step is to check them. */
async function adoptedFrom(
  member: Member,
  pull: Following,
  { head, base, tip }: Published,
): Promise<Adopted | undefined> {
  const { run, status } = member;
  const baseTip = await fetchBase(run, pull, base);
  const { remoteTip, foreign } = await standingOf(member, pull, { head, baseTip, pushed: tip });
  if (remoteTip === undefined || foreign.length === 0) return undefined;
  const refs = pullRefs(run, pull);
  const [origin, fork] = [originIn(status), await mergeBase(refs, remoteTip, baseTip)];
  // They may have merged the base, whose changes are no part of this one.
  const hasMoved = (await commitsOnlyIn(refs, fork, [origin])).length > 0;
  return { base: remoteTip, origin: hasMoved ? fork : origin, commits: foreign };
}

/** Undefined if there turns out to be nothing to do. */
export async function startProposal(
  member: Member,
  pull: Following,
  published: Published,
  proposal: Proposal,
): Promise<Run | undefined> {
  const options = optionsFor(member, pull, causeOf(proposal));
  if (proposal.kind === 'conflict')
    return startSync(member.run, await fetchBase(member.run, pull, published.base), options);
  const approval = proposal.progress.kind === 'approved' ? proposal.progress : undefined;
  const request = { title: titleOf(proposal), text: goalFor(proposal, approval?.text), by: approval?.by ?? UNASKED };
  return (await followUpEnded(member.run, request, options, await adoptedFrom(member, pull, published))).run;
}

/** Lands the commits that are not pushed yet again, on top of other people's. Each such run is tried once. */
export async function landOnTheirs(member: Member, pull: Following, published: Published): Promise<Run | undefined> {
  const { run, status } = member;
  const adopted = await adoptedFrom(member, pull, published);
  if (!adopted) return undefined;
  const cause = `${run.id} on ${adopted.base}`;
  const started = startedFor(runsFrom(run.repo, pull.line), cause);
  if (started) return started;
  const plan = await readPlan(run, status.plan);
  const work = await landedWork(run, plannedNodes(plan, status).filter(isDoneUnit), published.tip);
  const inherited = { work, origin: adopted.origin, adopted: [...(status.adopted ?? []), ...adopted.commits] };
  const options = { ...optionsFor(member, pull, cause), base: adopted.base };
  return startLandingAgain(run, status, plan.graph, options, { plan, inherited, pinned: plan.pinned });
}

/** As the request now has it: a later run may have moved the follow-up's commit. */
async function outcomeOf({ run, status }: Member, origin: Member): Promise<Outcome> {
  const id = (await readPlan(origin.run, origin.status.plan)).inherited?.request?.node;
  const node = status.nodes.find((one) => one.id === id);
  if (!node || node.state !== 'done') return { kind: 'cut' };
  const account = (await readAccount(run, node.id)) ?? (await readAccount(origin.run, node.id));
  const summary = redactorFor(run)(account?.summary ?? '');
  if (node.commit === null) return { kind: 'no_change', summary };
  const files = await changesBetween(run.refs, `${node.commit}^`, node.commit);
  return { kind: 'commit', commit: node.commit, files: files.map(({ path }) => path), summary };
}

/** Posts each reply that the forge does not have yet. Returns why it refused one, which must hold up no later work. */
export async function reply(
  member: Member,
  origin: Member,
  proposal: Proposal,
  number: number,
  forge: Forge,
): Promise<string | undefined> {
  if (proposal.kind === 'conflict') return undefined;
  const reviews = await forge.reviews(number);
  const said = [...reviews, ...reviews.flatMap(({ comments }) => comments), ...(await forge.comments(number))];
  const answered = new Set(answeredItems(said, await forge.user()));
  const threads = new Set(reviews.flatMap(({ comments }) => comments.map(({ thread }) => thread)));
  let refusal: string | undefined;
  for (const { to, items, body } of repliesTo(proposal, await outcomeOf(member, origin))) {
    if (items.some((item) => answered.has(item))) continue;
    // A thread may have been deleted meanwhile.
    const posting = to && threads.has(to.thread) ? forge.reply(number, to, body) : forge.comment(number, body);
    await posting.catch((error: unknown) => {
      if (!isRefusedByForge(error)) throw error;
      refusal = error.message;
    });
  }
  return refusal;
}
