import { keepAlive } from '../../api/keep-alive';
import { startFollowing } from '../../api/pull/follow';
import { lineStatus, pullOf, runToWatch, withPull } from '../../api/pull/line';
import { followStatus, openRun, readStatus, type Run } from '../../api/runs';
import { lastingStall } from '../../api/stalls';
import { isCurrent, revive } from '../../api/steer';
import { EXIT, messageOf } from '../../errors';
import { isFollowing } from '../../policy/pull/pull';
import { hasEnded, type PullStatus, type Status } from '../../policy/status';
import { elapsedText } from '../../views/words';
import type { RunFlag, WatchFlags } from '../flags';
import { warn } from '../output';
import { onTerminal } from '../screen';
import { plainDisplay } from '../watch/display';
import { printStatus } from './status';

/** How long Temporal has to confirm that a status is current. */
const CONFIRM_MS = 30_000;
/** What shells report for a program that Ctrl-C ended. */
const INTERRUPTED = 130;

type StopReason = 'interrupted' | 'timed_out';

const onlyPersonCanMove = ({ state, step, nodes }: Status): boolean =>
  state === 'waiting' || (state === 'paused' && !step && nodes.every((node) => node.state !== 'active'));

/** For a run that has ended. Its pull request goes on until a proposal waits and nothing else is under way. */
function pullExitCode(
  pull: PullStatus,
  { gates }: Status,
  { until }: WatchFlags,
  interactive: boolean,
): number | undefined {
  if (!pull.following) return pull.ended?.as === 'failed' || pull.ended?.as === 'closed' ? EXIT.failed : EXIT.ok;
  const isBusy = pull.proposals.some(
    ({ id, state }) => state === 'approved' || (state === 'open' && !gates.some((gate) => gate.id === id)),
  );
  return gates.length > 0 && (until === 'gate' || (!interactive && !isBusy)) ? EXIT.waiting : undefined;
}

/** The exit code, if this status ends the watch. */
function exitCodeFor(status: Status, flags: WatchFlags, interactive: boolean): number | undefined {
  const { until } = flags;
  if (status.pull_request && (status.pull_request.following ? hasEnded(status) : status.state === 'done'))
    return pullExitCode(status.pull_request, status, flags, interactive);
  if (hasEnded(status)) return status.state === 'done' ? EXIT.ok : EXIT.failed;
  if (until === 'gate' && status.gates.length > 0) return EXIT.waiting;
  return !interactive && onlyPersonCanMove(status) ? EXIT.waiting : undefined;
}

const withTimeout = (signal: AbortSignal): AbortSignal => AbortSignal.any([signal, AbortSignal.timeout(CONFIRM_MS)]);

/** Returns the exit code, or nothing if `stop` was aborted first or, with `wholeLine`, another run has become the one to watch. */
async function followRun(
  run: Run,
  flags: WatchFlags,
  stop: AbortController,
  wholeLine: boolean,
): Promise<[Status, number?]> {
  const live = onTerminal() && !flags.json;
  // A run's own agent may have a terminal too, but must not answer gates.
  const interactive = live && Boolean(process.stdin.isTTY) && process.env.EXECGRAPH_NODE === undefined && !flags.until;
  const leave = (): void => stop.abort('interrupted' satisfies StopReason);
  const display = live
    ? new (await import('../watch/live')).LiveDisplay(run, interactive, leave)
    : plainDisplay(!!flags.json);
  const leaving = new AbortController();
  const signal = AbortSignal.any([stop.signal, leaving.signal]);
  try {
    keepAlive(run, (problem) => display.showProblem(problem), signal).catch(
      (error: unknown) => signal.aborted || display.showProblem(messageOf(error)),
    );
    for await (const own of followStatus(run, signal)) {
      const { status, current } = wholeLine ? lineStatus(run, own) : { status: own, current: run };
      if (current.id !== run.id) return [status];
      if (!interactive && lastingStall(run, status)) return [status, EXIT.failed];
      const code = exitCodeFor(status, flags, interactive);
      if (code !== undefined && (hasEnded(status) || (await isCurrent(run, status, withTimeout(stop.signal)))))
        return [status, code];
      display.update(status);
    }
    const status = await readStatus(run);
    if (wholeLine) return [withPull(run, status)];
    return [status, hasEnded(status) ? exitCodeFor(status, flags, interactive) : undefined];
  } finally {
    leaving.abort();
    await display.close();
  }
}

/** Prints the last status that `follow` gives, and sets the exit code. */
async function watching(
  flags: WatchFlags,
  follow: (stop: AbortController) => Promise<[Run, Status, number?]>,
): Promise<void> {
  const stop = new AbortController();
  const stopFor = (how: StopReason) => (): void => stop.abort(how);
  const interrupt = stopFor('interrupted');
  const timer = flags.timeout === undefined ? undefined : setTimeout(stopFor('timed_out'), flags.timeout);
  process.once('SIGINT', interrupt);
  try {
    const [run, status, code] = await follow(stop);
    await printStatus(run, status, flags);
    process.exitCode = code ?? reportLeaving(status, stop.signal.reason as StopReason, flags);
  } finally {
    stop.abort();
    clearTimeout(timer);
    process.off('SIGINT', interrupt);
  }
}

/** Follows a run until it ends or needs a person who is not there. */
export const watchRun = (run: Run, flags: WatchFlags, ensureRunning?: () => Promise<void>): Promise<void> =>
  watching(flags, async (stop) => {
    const first = await readStatus(run);
    if (hasEnded(first)) return [run, first, exitCodeFor(first, flags, false)];
    await ensureRunning?.();
    return [run, ...(await followRun(run, flags, stop, false))];
  });

/** The same for a line of work whose pull request is followed: each of its runs in turn, and the request between them. */
export const watchLine = (first: Run, flags: WatchFlags): Promise<void> =>
  watching(flags, async (stop) => {
    for (let run = runToWatch(first); ; run = runToWatch(run)) {
      const [status, code] = await followRun(run, flags, stop, true);
      if (code !== undefined || stop.signal.aborted) return [run, status, code];
    }
  });

/** Says that the run outlives the watch, and returns the exit code. */
function reportLeaving(status: Status, reason: StopReason, { timeout = 0 }: WatchFlags): number {
  const after = reason === 'timed_out' ? ` after ${elapsedText(timeout)}` : '';
  warn(
    `\nStopped watching${after}. ${hasEnded(status) ? 'The pull request is still followed' : 'The run goes on'}.\n` +
      `Follow it with \`execgraph watch --run ${status.run}\`, or end it with \`execgraph cancel --run ${status.run}\`.`,
  );
  if (reason === 'interrupted') return INTERRUPTED;
  return status.gates.length > 0 ? EXIT.waiting : EXIT.failed;
}

export async function watch(flags: WatchFlags & RunFlag): Promise<void> {
  const run = await openRun(flags.run);
  const pull = pullOf(run);
  // The exit code must not depend on whether following ended just before this began.
  if (!isFollowing(pull) && !(pull?.follow && pull.run === run.id))
    return watchRun(run, flags, () => revive(run, warn));
  await startFollowing(run, warn);
  const current = runToWatch(run);
  if (!hasEnded(await readStatus(current))) await revive(current, warn);
  await watchLine(run, flags);
}
