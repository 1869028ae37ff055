import { keepAlive } from '../../api/keep-alive';
import { followStatus, openRun, readStatus, type Run } from '../../api/runs';
import { lastingStall } from '../../api/stalls';
import { isCurrent, revive } from '../../api/steer';
import { EXIT, messageOf } from '../../errors';
import { hasEnded, type Status } from '../../policy/status';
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

/** The exit code, if this status ends the watch. */
function exitCodeFor(status: Status, { until }: WatchFlags, interactive: boolean): number | undefined {
  if (hasEnded(status)) return status.state === 'done' ? EXIT.ok : EXIT.failed;
  if (until === 'gate' && status.gates.length > 0) return EXIT.waiting;
  return !interactive && onlyPersonCanMove(status) ? EXIT.waiting : undefined;
}

const withTimeout = (signal: AbortSignal): AbortSignal => AbortSignal.any([signal, AbortSignal.timeout(CONFIRM_MS)]);

/** Returns the exit code, or nothing if `stop` was aborted first. */
async function followRun(run: Run, flags: WatchFlags, stop: AbortController): Promise<[Status, number?]> {
  const live = onTerminal() && !flags.json;
  // A run's own agent may have a terminal too, but must not answer gates.
  const interactive = live && Boolean(process.stdin.isTTY) && process.env.EXECGRAPH_NODE === undefined && !flags.until;
  const leave = (): void => stop.abort('interrupted' satisfies StopReason);
  const display = live
    ? new (await import('../watch/live')).LiveDisplay(run, interactive, leave)
    : plainDisplay(!!flags.json);
  try {
    keepAlive(run, (problem) => display.showProblem(problem), stop.signal).catch(
      (error: unknown) => stop.signal.aborted || display.showProblem(messageOf(error)),
    );
    for await (const status of followStatus(run, stop.signal)) {
      if (!interactive && lastingStall(run, status)) return [status, EXIT.failed];
      const code = exitCodeFor(status, flags, interactive);
      if (code !== undefined && (hasEnded(status) || (await isCurrent(run, status, withTimeout(stop.signal)))))
        return [status, code];
      display.update(status);
    }
    const status = await readStatus(run);
    return [status, hasEnded(status) ? exitCodeFor(status, flags, interactive) : undefined];
  } finally {
    await display.close();
  }
}

/** Follows a run until it ends or needs a person who is not there, prints its status, and sets the exit code. */
export async function watchRun(run: Run, flags: WatchFlags, ensureRunning?: () => Promise<void>): Promise<void> {
  const stop = new AbortController();
  const stopFor = (how: StopReason) => (): void => stop.abort(how);
  const interrupt = stopFor('interrupted');
  const timer = flags.timeout === undefined ? undefined : setTimeout(stopFor('timed_out'), flags.timeout);
  process.once('SIGINT', interrupt);
  try {
    const first = await readStatus(run);
    if (!hasEnded(first)) await ensureRunning?.();
    const [status, code] = hasEnded(first)
      ? [first, exitCodeFor(first, flags, false)]
      : await followRun(run, flags, stop);
    await printStatus(run, status, flags);
    process.exitCode = code ?? reportLeaving(status, stop.signal.reason as StopReason, flags);
  } finally {
    stop.abort();
    clearTimeout(timer);
    process.off('SIGINT', interrupt);
  }
}

/** Says that the run outlives the watch, and returns the exit code. */
function reportLeaving(status: Status, reason: StopReason, { timeout = 0 }: WatchFlags): number {
  const after = reason === 'timed_out' ? ` after ${elapsedText(timeout)}` : '';
  warn(
    `\nStopped watching${after}. The run goes on.\n` +
      `Follow it with \`execgraph watch --run ${status.run}\`, or end it with \`execgraph cancel --run ${status.run}\`.`,
  );
  if (reason === 'interrupted') return INTERRUPTED;
  return status.gates.length > 0 ? EXIT.waiting : EXIT.failed;
}

export async function watch(flags: WatchFlags & RunFlag): Promise<void> {
  const run = await openRun(flags.run);
  await watchRun(run, flags, () => revive(run, warn));
}
