// A line of work, as its pull request sees it. It only reads files, so that `status` stays quick.
import type { Budget } from '../../graph/model';
import { hashOf } from '../../os/hash';
import { addSpend, NO_SPEND, remainder, type Spend } from '../../policy/cost';
import { type Following, isFollowing, type Pull } from '../../policy/pull/pull';
import { proposalGates, pullStatusOf } from '../../policy/pull/status-of';
import { hasEnded, type Status } from '../../policy/status';
import { readPull } from '../../store/pulls';
import type { Repository } from '../../store/repository';
import { findRun, localStatus, recordedRunIds, type Run } from '../../store/runs';
import { runsBefore } from '../runs';

export interface Member {
  run: Run;
  status: Status;
}

export const firstOfLine = (run: Run): Run => runsBefore(run)[0]?.run ?? run;

/** The same in every clone. An id alone is not, since each clone counts from 1. */
export const identityOf = ({ id, record }: Run): string => hashOf([id, record.createdAt]);

/** The run `id` and all that go on from it, directly or not, oldest first. */
export function runsFrom(repo: Repository, id: string): Member[] {
  const all = recordedRunIds(repo)
    .flatMap((one) => findRun(repo, one) ?? [])
    .sort((a, b) => a.record.createdAt.localeCompare(b.record.createdAt));
  const reached = new Set<string>();
  return all.flatMap((run) => {
    const status = run.id === id || reached.has(run.record.from ?? '') ? localStatus(run) : undefined;
    if (status) reached.add(run.id);
    return status ? { run, status } : [];
  });
}

/** The run to look at: an open one, or else the latest that is done. Only the request's run and those after it count. */
export function currentOf(line: Member[], pull: Pull): Member | undefined {
  const reached = new Set<string>();
  const members = line.filter(
    ({ run }) => (run.id === pull.run || reached.has(run.record.from ?? '')) && reached.add(run.id),
  );
  return (
    members.findLast(({ status }) => !hasEnded(status)) ??
    members.findLast(({ status }) => status.state === 'done') ??
    members[0]
  );
}

const spendIn = (members: Member[]): Spend =>
  members.reduce(
    (sum, { status: { cost } }) => addSpend(sum, { ...NO_SPEND, usd: cost.usd ?? 0, tokens: cost.tokens ?? 0 }),
    NO_SPEND,
  );

/** The cap for the runs that following starts, and what remains of it. */
export function budgetOf(members: Member[], { follow }: Following): { cap: Budget; left: Budget } {
  const isStarted = ({ run }: Member): boolean => run.record.cause !== undefined;
  const cap = follow.budget ?? members.findLast((one) => !isStarted(one))?.status.budget ?? {};
  return { cap, left: remainder(cap, spendIn(follow.budget ? members.filter(isStarted) : members)) };
}

export const pullOf = (run: Run): Pull | undefined => readPull(run.repo, firstOfLine(run).id);

/** Both `withPull` and `runToWatch`, from one reading of the line's runs. */
export function lineStatus(run: Run, own: Status): { status: Status; current: Run } {
  const pull = pullOf(run);
  if (!pull) return { status: own, current: run };
  const members = isFollowing(pull) ? runsFrom(run.repo, pull.line) : [];
  const left = isFollowing(pull) ? budgetOf(members, pull).left : {};
  const gates = [...own.gates.filter(({ kind }) => kind !== 'proposal'), ...proposalGates(pull, run.id, left)];
  return { status: { ...own, gates, pull_request: pullStatusOf(pull) }, current: currentOf(members, pull)?.run ?? run };
}

/** A run's status, with its line's pull request if there is one, and that request's proposals among the gates. */
export const withPull = (run: Run, status: Status): Status => lineStatus(run, status).status;

/** The run that the request's workflow waits for or has pushed, or else `run` itself. */
export function runToWatch(run: Run): Run {
  const pull = pullOf(run);
  return (isFollowing(pull) ? currentOf(runsFrom(run.repo, pull.run), pull)?.run : undefined) ?? run;
}
