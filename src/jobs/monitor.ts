// Enforces a running job's limits and cleans up after it. Its supervisor does this, or a worker if that has died.
import { statSync } from 'node:fs';
import type { ExitReason, JobEnd } from '../policy/jobs';
import { hasStarted, readJobRecord, recordEnd, stopRequested, tryWriteRecord } from './folder';
import { CAP_BYTES, trim } from './log-cap';
import { CHILDREN_GRACE_MS, type Claim } from './model';
import { outputFile, STREAMS } from './output';
import type { ProcessTree } from './process-tree';

const TICK_MS = 100;
/** A longer gap between two ticks means that the machine slept or we were frozen, and counts for this much only. */
const LONGEST_TICK_MS = 500;
/** How often the clock is saved and new descendants are looked for. */
const SCAN_MS = 1000;
/** How long an interrupted program has to end by itself. */
export const GRACE_MS = 5000;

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
  let scannedAt = awakeMs;
  let lastOutput = { at: awakeMs, printed: printed() };
  let lastTick = performance.now();

  async function tick(): Promise<void> {
    await program.wait(TICK_MS);
    const now = performance.now();
    awakeMs += Math.min(now - lastTick, LONGEST_TICK_MS);
    lastTick = now;
    if (printed() !== lastOutput.printed) {
      if (overCap().length > 0) await tree.whilePaused(() => overCap().forEach(trim));
      lastOutput = { at: awakeMs, printed: printed() };
    }
    if (awakeMs - scannedAt >= SCAN_MS && !program.ending()) {
      scannedAt = awakeMs;
      tryWriteRecord(dir, 'clock', { awakeMs });
      tree.members();
    }
  }

  function reasonToEnd(): ExitReason | undefined {
    // Nobody could find or stop a job whose folder has been deleted.
    if (stopRequested(dir) || !hasStarted(dir)) return { kind: 'stopped' };
    if (awakeMs >= claim.timeoutMs) return { kind: 'timed_out' };
    if (awakeMs - lastOutput.at >= (claim.silenceMs ?? Infinity)) return { kind: 'silent' };
    return undefined;
  }

  let ending: ExitReason | undefined;
  while (!(ending = program.ending() ?? reasonToEnd())) await tick();
  if (!program.ending()) {
    tree.signal('SIGINT');
    tree.signal('SIGCONT');
    // The ticks go on, so the cap on logs holds through the grace period too.
    const interruptedAt = awakeMs;
    while (!program.ending() && awakeMs - interruptedAt < GRACE_MS) await tick();
    await tree.waitUntilEmpty(CHILDREN_GRACE_MS);
  }
  await tree.killAll();
  overCap().forEach(trim);
  return recordEnd(dir, ending, claim.startedAt);
}
