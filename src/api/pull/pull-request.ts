// `execgraph pr`: opening or updating the pull request of a run's line of work.
import { badInput } from '../../errors';
import { checkPush } from '../../git/pull-branch';
import type { Budget } from '../../graph/model';
import type { Tell } from '../../os/tell';
import { isFollowing, type Pull, type Wishes } from '../../policy/pull/pull';
import type { PullResult } from '../../policy/pull/result';
import { noteRequest, readPull, withPullLock, writePull } from '../../store/pulls';
import { readStatus } from '../../store/records';
import { openRepository } from '../../store/repository';
import type { Run } from '../../store/runs';
import { shellWord } from '../../text/escape';
import { refuseInsideRun } from '../steer';
import { lendEnvironment, startFollowing, withNewFollow } from './follow';
import { firstOfLine, type Member, pullOf, runsFrom } from './line';
import { preparePublication, type Publication, publish, publishedOf, refusalOf } from './publish';
import { checkTarget, checkWishes, openTarget, type Target, type TargetOptions } from './target';

export interface FollowOptions {
  /** Answer its CI and reviews until it is merged or closed. */
  follow?: boolean;
  /** Default: as the run had it. */
  unattended?: boolean;
  /** For all the runs that following starts. Default: what the line of work has left of the run's cap. */
  budget?: Budget;
}

export interface PullOptions extends TargetOptions, Wishes, FollowOptions {
  dryRun?: boolean;
  tell?: Tell;
}

const given = <T extends object>(values: T): Partial<T> =>
  Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined)) as Partial<T>;

function recordFor(run: Run, old: Pull | undefined, target: Target, { head, base, title, draft }: Wishes): Pull {
  const { remote, name: forge } = target;
  if (old?.published?.state === 'open' && old.remote !== remote)
    throw badInput(`This work has a pull request through ${old.remote} already: ${old.published.url}`);
  const kept = old?.remote === remote ? old : undefined;
  const wishes = { ...kept?.wishes, ...given({ head, base, title, draft }) };
  return { run: run.id, ...kept, line: firstOfLine(run).id, remote, forge, wishes };
}

function resultOf(publication: Publication, pull: Pull, dryRun: boolean): PullResult {
  const { member, head, base, title, body, draft, request, ended, push } = publication;
  const now = dryRun ? (request ?? ended) : pull.published;
  return {
    ...{ run: member.run.id, forge: pull.forge, remote: pull.remote, head, base, tip: member.status.tip },
    ...{ number: now?.number ?? null, url: now?.url ?? null, state: now?.state ?? null, title, body, draft },
    created: !request && !ended,
    pushed: push.kind === 'push' && !ended,
    dry_run: dryRun,
    following: isFollowing(pull),
  };
}

function warnOfLaterRuns({ run }: Member, tell?: Tell): void {
  const later = runsFrom(run.repo, run.id).findLast(({ status }) => status.state === 'done')?.run.id ?? run.id;
  if (later !== run.id)
    tell?.(`Warning: ${later} goes on from ${run.id}. To push that work, add --run ${shellWord(later)}.`);
}

/** Pushes the run's checked tip, and opens its request or brings that up to date. */
export async function pullRequest(run: Run, options: PullOptions = {}): Promise<PullResult> {
  const { repo } = run;
  const { dryRun = false, follow, tell } = options;
  refuseInsideRun();
  if (!follow && (options.unattended !== undefined || options.budget))
    throw badInput('--unattended and --budget are for the runs that --follow starts. Add --follow.');
  await checkWishes(repo, options);
  const line = firstOfLine(run).id;
  const work = async (): Promise<PullResult> => {
    const old = readPull(repo, line);
    const remote = options.remote ?? old?.remote;
    const forge = options.forge ?? (remote === old?.remote ? old?.forge : undefined);
    const target = await openTarget(repo, { remote, forge }, (pid) => noteRequest(repo, line, pid));
    await target.forge.user();
    const member = { run, status: await readStatus(run) };
    warnOfLaterRuns(member, tell);
    let pull = recordFor(run, old, target, options);
    const publication = await preparePublication(member, pull, target.forge, tell);
    const refusal = refusalOf(publication, pull);
    if (dryRun && refusal) tell?.(`Warning: ${refusal}`);
    if (dryRun) return resultOf(publication, pull, true);
    const { request, pushed, head, push } = publication;
    // The workflow lands the new commits on the others', and pushes them then.
    if (follow && push.kind === 'land_on_theirs' && request && pushed)
      pull = { ...pull, run: run.id, published: { ...publishedOf(request), head, tip: pushed, finished: true } };
    else pull = await publish(publication, pull, target.forge);
    await writePull(repo, pull);
    if (follow && pull.published?.state === 'open') {
      await lendEnvironment(run, line, tell);
      pull = await withNewFollow(member, pull, 'follow', options);
      await writePull(repo, pull);
    }
    return resultOf(publication, pull, false);
  };
  const result = await withPullLock(repo, line, work, tell);
  if (result.following && !dryRun) await startFollowing(run, tell);
  return result;
}

async function openWhenDone(run: Run, target: Target, options: FollowOptions & { tell?: Tell }): Promise<void> {
  const { repo } = run;
  const line = firstOfLine(run).id;
  await withPullLock(repo, line, async () => {
    const member = { run, status: await readStatus(run) };
    const pull = recordFor(run, readPull(repo, line), target, {});
    const isFollowed = options.follow || (isFollowing(pull) && pull.follow.mode === 'follow');
    await lendEnvironment(run, line, options.tell);
    await writePull(repo, await withNewFollow(member, pull, isFollowed ? 'follow' : 'open', options));
  });
  await startFollowing(run, options.tell);
}

/**
 * For `run --pr`: checks the login and that git can push, and returns what has a run's request opened once that is done. A workflow does it,
 * so no command needs to stay. `earlier` is the run that the new one goes on from.
 */
export async function prepareOpening({
  earlier,
  ...options
}: PullOptions & { earlier?: Run }): Promise<(run: Run) => Promise<void>> {
  const old = earlier && pullOf(earlier);
  const repo = await openRepository();
  const target = await checkTarget(repo, { remote: old?.remote, forge: options.forge ?? old?.forge });
  await checkPush({ ...repo, remote: target.remote });
  return (run) => openWhenDone(run, target, options);
}
