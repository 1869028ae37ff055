// Holds a running job to its limits and clears up after it: the supervisor's work, or a follower's once that is dead.
import { statSync } from 'node:fs';
import { CAP_BYTES, trim } from './log-cap';
import { hasStarted, tryWriteRecord, readJobRecord, recordEnd, stopRequested } from './folder';
import type { Claim, ExitReason, JobEnd } from './model';
import { outputFile, STREAMS } from './output';
import type { ProcessTree } from './process-tree';

const TICK_MS = 100;
/** A longer gap between two ticks means that the machine slept or we were frozen, and counts for this much only. */
const LONGEST_TICK_MS = 500;
/** How often the clock is saved and new descendants are noted. */
const SURVEY_MS = 1000;
/** How long an interrupted program has to end by itself, and how long its children have after it. */
export const GRACE_MS = 5000;
const CHILDREN_GRACE_MS = 1000;

export interface Program {
  /** How it ended, once it has. */
  ending(): ExitReason | undefined;
  /** Waits this long, or less if the program ends. */
  wait(ms: number): Promise<void>;
}

export async function monitorJob(dir: string, claim: Claim, tree: ProcessTree, program: Program): Promise<JobEnd> {
  const logs = STREAMS.map((stream) => outputFile(dir, stream));
  const sizeOf = (log: string): number => statSync(log, { throwIfNoEntry: false })?.size ?? 0;
  const overCap = (): string[] => logs.filter((log) => sizeOf(log) > CAP_BYTES);
  const printed = (): string => logs.map(sizeOf).join();

  let awakeMs = readJobRecord(dir, 'clock')?.awakeMs ?? 0;
  let surveyedAt = awakeMs;
  let heard = { at: awakeMs, printed: printed() };
  let lastTick = performance.now();

  async function tick(): Promise<void> {
    await program.wait(TICK_MS);
    const now = performance.now();
    awakeMs += Math.min(now - lastTick, LONGEST_TICK_MS);
    lastTick = now;
    if (printed() !== heard.printed) {
      if (overCap().length > 0) await tree.whilePaused(() => overCap().forEach(trim));
      heard = { at: awakeMs, printed: printed() };
    }
    if (awakeMs - surveyedAt >= SURVEY_MS && !program.ending()) {
      surveyedAt = awakeMs;
      tryWriteRecord(dir, 'clock', { awakeMs });
      tree.members();
    }
  }

  function reasonToEnd(): ExitReason | undefined {
    // Nobody could find or stop a job whose folder has been deleted.
    if (stopRequested(dir) || !hasStarted(dir)) return { kind: 'stopped' };
    if (awakeMs >= claim.timeoutMs) return { kind: 'timed_out' };
    if (awakeMs - heard.at >= (claim.silenceMs ?? Infinity)) return { kind: 'silent' };
    return undefined;
  }

  let ending: ExitReason | undefined;
  while (!(ending = program.ending() ?? reasonToEnd())) await tick();
  if (!program.ending()) {
    tree.signal('SIGINT');
    tree.signal('SIGCONT');
    // The ticks go on, so the cap holds through the grace period too.
    const interruptedAt = awakeMs;
    while (!program.ending() && awakeMs - interruptedAt < GRACE_MS) await tick();
    await tree.waitUntilEmpty(CHILDREN_GRACE_MS);
  }
  await tree.sweep();
  overCap().forEach(trim);
  return recordEnd(dir, ending, claim.startedAt);
}
