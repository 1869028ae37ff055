import { setTimeout as sleep } from 'node:timers/promises';
import { isCurrent, revive } from '../../api/steer';
import { EXIT, messageOf } from '../../errors';
import { hasEnded, type Status } from '../../policy/status';
import { diskFullMessage } from '../../os/disk';
import { serviceIsDown } from '../../api/services';
import { followStatus, readStatus } from '../../store/records';
import type { Run } from '../../store/runs';
import { elapsedText } from '../../views/words';
import { warn } from '../output';
import { openRun } from '../reading';
import { onTerminal } from '../screen';
import type { RunFlag } from '../usage/define';
import type { WatchFlags } from '../usage/reading';
import { plainDisplay, type Display } from '../watch/display';
import { printStatus } from './status';

const REVIVE_MS = 5000;
const CONFIRM_MS = 30_000;
const LOOK_MS = 250;
/** What shells report for a program that Ctrl-C ended. */
const INTERRUPTED = 130;

type Departure = 'interrupted' | 'timed_out';

const onlyPersonCanMove = ({ state, step, nodes }: Status): boolean =>
  state === 'waiting' || (state === 'paused' && !step && nodes.every((node) => node.state !== 'active'));

/** The exit code, if this status ends the watch. */
function verdictOn(status: Status, { until }: WatchFlags, asks: boolean): number | undefined {
  if (hasEnded(status)) return status.state === 'done' ? EXIT.ok : EXIT.failed;
  if (until === 'gate' && status.gates.length > 0) return EXIT.waiting;
  return !asks && onlyPersonCanMove(status) ? EXIT.waiting : undefined;
}

const patience = (signal: AbortSignal): AbortSignal => AbortSignal.any([signal, AbortSignal.timeout(CONFIRM_MS)]);

/** Starts again any service that dies, until `signal` aborts. */
async function keepAlive(run: Run, display: Display, signal: AbortSignal): Promise<void> {
  let trouble: string | undefined;
  for (;;) {
    // A service that would not start is not tried again at once.
    for (let waited = 0; waited < REVIVE_MS; waited += LOOK_MS) {
      await sleep(LOOK_MS, undefined, { signal });
      if (trouble === undefined && serviceIsDown(run.repo)) break;
    }
    // A run that moves is known to its server, and asking would load Temporal's client.
    const moves = Date.now() - Date.parse((await readStatus(run)).updated_at) < REVIVE_MS;
    if (moves && trouble === undefined && !serviceIsDown(run.repo)) continue;
    trouble = diskFullMessage() ?? (await revive(run).then(() => undefined, messageOf));
    if (signal.aborted) return;
    display.trouble(trouble);
  }
}

/** Returns the exit code, or nothing if `stop` was aborted first. */
async function followRun(run: Run, flags: WatchFlags, stop: AbortController): Promise<[Status, number?]> {
  const live = onTerminal() && !flags.json;
  // A run's own agent may have a terminal too, and gates are not its to answer.
  const asks = live && Boolean(process.stdin.isTTY) && process.env.EXECGRAPH_NODE === undefined && !flags.until;
  const leave = (): void => stop.abort('interrupted' satisfies Departure);
  const display = live ? new (await import('../watch/live')).LiveDisplay(run, asks, leave) : plainDisplay(!!flags.json);
  try {
    keepAlive(run, display, stop.signal).catch(
      (error: unknown) => stop.signal.aborted || display.trouble(messageOf(error)),
    );
    for await (const status of followStatus(run, stop.signal)) {
      const code = verdictOn(status, flags, asks);
      if (code !== undefined && (hasEnded(status) || (await isCurrent(run, status, patience(stop.signal)))))
        return [status, code];
      display.update(status);
    }
    const status = await readStatus(run);
    return [status, hasEnded(status) ? verdictOn(status, flags, asks) : undefined];
  } finally {
    await display.close();
  }
}

/** Follows a run until it ends or needs a person who is not there, prints its status, and sets the exit code. */
export async function watchRun(run: Run, flags: WatchFlags, wake?: () => Promise<void>): Promise<void> {
  const stop = new AbortController();
  const depart = (how: Departure) => (): void => stop.abort(how);
  const interrupt = depart('interrupted');
  const timer = flags.timeout === undefined ? undefined : setTimeout(depart('timed_out'), flags.timeout);
  process.once('SIGINT', interrupt);
  try {
    const first = await readStatus(run);
    if (!hasEnded(first)) await wake?.();
    const [status, code] = hasEnded(first)
      ? [first, verdictOn(first, flags, false)]
      : await followRun(run, flags, stop);
    await printStatus(run, status, flags);
    process.exitCode = code ?? farewell(status, stop.signal.reason as Departure, flags);
  } finally {
    stop.abort();
    clearTimeout(timer);
    process.off('SIGINT', interrupt);
  }
}

/** Says that the run outlives the watch, and returns the exit code. */
function farewell(status: Status, departure: Departure, { timeout = 0 }: WatchFlags): number {
  const after = departure === 'timed_out' ? ` after ${elapsedText(timeout)}` : '';
  warn(
    `\nStopped watching${after}. The run goes on.\n` +
      `Follow it with \`execgraph watch --run ${status.run}\`, or end it with \`execgraph cancel --run ${status.run}\`.`,
  );
  if (departure === 'interrupted') return INTERRUPTED;
  return status.gates.length > 0 ? EXIT.waiting : EXIT.failed;
}

export async function watch(flags: WatchFlags & RunFlag): Promise<void> {
  const run = await openRun(flags);
  await watchRun(run, flags, () => revive(run, warn));
}
