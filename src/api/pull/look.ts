// One look at a pull request's CI, reviews and base, and the proposals that follow from it.
import { isRefusedByForge } from '../../forges/errors';
import type { Forge } from '../../forges/forge';
import { commitsOnlyIn, conflictsBetween, mergeBase } from '../../git/pull-branch';
import { originIn } from '../../policy/plan';
import type { CiJob } from '../../policy/pull/forge-facts';
import {
  answeredItems,
  asksIn,
  conflictItem,
  failedAmong,
  GATHER_MS,
  isGathering,
  jobItem,
  MAX_OUTSIDE_PROPOSALS,
  proposedItems,
  reviewProposal,
  withoutStale,
  withProposal,
} from '../../policy/pull/proposals';
import type { Cause, FailedJob, Follow, Following, Published } from '../../policy/pull/pull';
import { head, plural, shortList, tail } from '../../text/excerpt';
import type { Redact } from '../../text/redact';
import { clockText, shortCommit } from '../../views/words';
import { fetchBase, pullRefs, standingOf } from './branches';
import type { Member } from './line';
import { redactorFor } from './secrets';

const LOG_TAIL = 4000;
const MAX_LOGS = 8;
const MAX_FILES = 50;

/** What the forge shows now. Each finding is proposed unless one of its items has been. */
interface Seen {
  forge: Forge;
  redact: Redact;
  known: Set<string>;
  standing: Set<string>;
  notes: string[];
  found: { cause: Cause; items: string[] }[];
}

/** A login may be allowed to see that a job failed or that a person commented, and no more. */
const orElse =
  <T>(value: T) =>
  (error: unknown): T => {
    if (isRefusedByForge(error)) return value;
    throw error;
  };

async function failedJob({ forge, redact }: Seen, job: CiJob, commit: string, withLog: boolean): Promise<FailedJob> {
  const log = withLog ? await forge.logOf(job, commit).catch(orElse(undefined)) : undefined;
  const short = (text?: string): string | undefined => text && head(redact(text), 500);
  return {
    ...{ name: job.name, description: short(job.description), url: short(job.url) },
    log: log && tail(redact(log).trimEnd(), LOG_TAIL),
  };
}

async function lookAtCi(
  seen: Seen,
  follow: Follow,
  { tip, number }: Published,
  bases: string[],
): Promise<Follow['failing']> {
  const jobs = await seen.forge.jobs(tip, number);
  const failed = failedAmong(jobs);
  const pending = jobs.filter(({ state }) => state === 'pending');
  if (failed.length === 0) {
    if (jobs.length > 0)
      seen.notes.push(`CI ${pending.length > 0 ? 'is running' : 'has no failure'} on ${shortCommit(tip)}.`);
    return undefined;
  }
  for (const { name } of failed) seen.standing.add(jobItem(tip, name));
  const unknown = failed.filter(({ name }) => !seen.known.has(jobItem(tip, name)));
  const onBase = new Set<string>();
  for (const base of unknown.length > 0 ? new Set(bases) : [])
    for (const { name } of failedAmong(await seen.forge.jobs(base))) onBase.add(name);
  const [excused, own] = [true, false].map((is) => unknown.filter(({ name }) => onBase.has(name) === is)) as [
    CiJob[],
    CiJob[],
  ];
  const names = (some: CiJob[]): string => shortList(some.map(({ name }) => head(name, 100)));
  seen.notes.push(`CI fails on ${shortCommit(tip)}: ${names(failed)}.`);
  if (excused.length > 0)
    seen.notes.push(`It fails on the base too, so no follow-up is proposed for: ${names(excused)}.`);
  const since = follow.failing?.commit === tip ? follow.failing.since : Date.now();
  if (own.length > 0 && isGathering(jobs, since, Date.now())) {
    seen.notes.push(
      `A follow-up is proposed once the other jobs have ended, or by ${clockText(since + GATHER_MS)} at the latest.`,
    );
  } else if (own.length > 0) {
    const details = [];
    for (const [position, job] of own.entries()) details.push(await failedJob(seen, job, tip, position < MAX_LOGS));
    seen.found.push({
      cause: { kind: 'ci', commit: tip, jobs: details },
      items: own.map(({ name }) => jobItem(tip, name)),
    });
  }
  return { commit: tip, since };
}

async function lookAtReviews(seen: Seen, follow: Follow, number: number): Promise<void> {
  const { forge, redact } = seen;
  const reviews = await forge.reviews(number);
  if (reviews.length === 0) return;
  const user = await forge.user();
  const inThreads = answeredItems([...reviews, ...reviews.flatMap(({ comments }) => comments)], user);
  for (const item of inThreads) seen.known.add(item);
  for (const { items } of asksIn(reviews, user, new Set())) for (const item of items) seen.standing.add(item);
  if (asksIn(reviews, user, seen.known).length === 0) return;
  for (const item of answeredItems(await forge.comments(number), user)) seen.known.add(item);
  let outsiders = follow.proposals.filter(
    (one) => one.kind === 'review' && one.standing === 'outsider' && one.progress.kind === 'open',
  ).length;
  const writers = new Map<string, boolean>();
  for (const ask of asksIn(reviews, user, seen.known)) {
    const canWrite = writers.get(ask.author) ?? (await forge.canWrite(ask.author).catch(orElse(false)));
    writers.set(ask.author, canWrite);
    if (!canWrite && ++outsiders > MAX_OUTSIDE_PROPOSALS) continue;
    const comments = ask.comments.map((one) => ({
      ...one,
      body: redact(one.body),
      hunk: one.hunk && redact(one.hunk),
    }));
    seen.found.push(reviewProposal({ ...ask, body: redact(ask.body), comments }, canWrite));
  }
  if (outsiders > MAX_OUTSIDE_PROPOSALS)
    seen.notes.push(
      `More reviews by people without write access wait until these ${MAX_OUTSIDE_PROPOSALS} are answered.`,
    );
}

/** For a request that holds the tip of `member`, a run that is done. */
export async function look(member: Member, pull: Following, published: Published, forge: Forge): Promise<Follow> {
  const { run, status } = member;
  const { tip, base, number } = published;
  const refs = pullRefs(run, pull);
  const known = new Set(proposedItems(pull.follow));
  const seen: Seen = { forge, redact: redactorFor(run), known, standing: new Set(), notes: [], found: [] };
  const baseTip = await fetchBase(run, pull, base);
  const { remoteTip = tip, foreign } = await standingOf(member, pull, { head: published.head, baseTip, pushed: tip });
  if (foreign.length > 0)
    seen.notes.push(
      `Someone else has pushed ${plural(foreign.length, 'commit')}, up to ${shortCommit(remoteTip)}. That work is kept, and is checked before a follow-up lands on it. Until then its CI is theirs to mend.`,
    );

  const files = await conflictsBetween(refs, remoteTip, baseTip);
  const beneath = files.length > 0 ? await commitsOnlyIn(refs, originIn(status), [baseTip]) : [];
  if (files.length > 0 && (foreign.length > 0 || beneath.length > 0 || status.adopted)) {
    seen.notes.push(
      `The branch conflicts with ${base}. A sync would drop the commits that no run made, so merge ${base} into it by hand.`,
    );
  } else if (files.length > 0) {
    const items = [conflictItem(tip)];
    seen.standing.add(conflictItem(tip));
    if (!known.has(conflictItem(tip)))
      seen.found.push({ cause: { kind: 'conflict', base, files: files.slice(0, MAX_FILES) }, items });
  }
  const bases = [await mergeBase(refs, tip, baseTip), baseTip];
  const failing = foreign.length > 0 ? undefined : await lookAtCi(seen, pull.follow, published, bases);
  await lookAtReviews(seen, pull.follow, number);

  const now = Date.now();
  const isNews = JSON.stringify(seen.notes) !== JSON.stringify(pull.follow.notes);
  const follow = { ...pull.follow, failing, notes: seen.notes, changedAt: isNews ? now : pull.follow.changedAt };
  return seen.found.reduce(
    (all, { cause, items }) => withProposal(all, cause, items, now),
    withoutStale(follow, seen.standing),
  );
}
