// A lock between processes that is released if its holder dies. It is a folder of numbered claims, and the highest
// names the holder. To take over is to create the next number, which only one process can do. Removing a dead
// holder's claim instead would be a race.
import { existsSync, readdirSync, rmSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { failed } from '../errors';
import { createOnce } from './create-once';
import { documentText, readIfIntact } from './documents';
import { isAlive, type ProcessId, thisProcess } from './processes';
import { waitFor } from './wait';

const claimsIn = (dir: string): number[] =>
  existsSync(dir) ? readdirSync(dir).map(Number).filter(Number.isInteger) : [];
const latestClaim = (dir: string): number => Math.max(0, ...claimsIn(dir));

function liveHolder(claim: string): ProcessId | undefined {
  // A claim is emptied on release, and a power cut may garble one.
  const holder = readIfIntact<{ holder: ProcessId }>(claim)?.holder;
  return holder && isAlive(holder) ? holder : undefined;
}

export const holderOf = (dir: string): ProcessId | undefined => liveHolder(join(dir, String(latestClaim(dir))));

/** Takes the lock if it is free, and returns what releases it. */
export function tryLock(dir: string): (() => void) | undefined {
  const latest = latestClaim(dir);
  if (liveHolder(join(dir, String(latest)))) return undefined;
  const claim = join(dir, String(latest + 1));
  if (!createOnce(claim, documentText({ holder: thisProcess() }))) return undefined;
  // After a long pause, the number may have been free only because a later holder had cleared it away.
  if (latestClaim(dir) !== latest + 1) return undefined;
  for (const old of claimsIn(dir)) if (old <= latest) rmSync(join(dir, String(old)), { force: true });
  return () => truncateSync(claim);
}

/** Waits for the lock, and returns what releases it. */
export async function acquireLock(dir: string, limitMs?: number): Promise<() => void> {
  const release = await waitFor(() => tryLock(dir), limitMs);
  if (release) return release;
  throw failed(`Process ${holderOf(dir)?.pid} has held ${dir} for too long. End that process, then try again.`);
}

const LIMIT_MS = 5 * 60_000;
const PATIENCE_MS = 5000;

/** `onWait` is called with the holder's pid if the wait is long enough to notice. */
export async function withLock<T>(
  dir: string,
  work: () => Promise<T>,
  { limitMs = LIMIT_MS, onWait }: { limitMs?: number; onWait?: (pid?: number) => void } = {},
): Promise<T> {
  let release = await waitFor(() => tryLock(dir), PATIENCE_MS);
  if (!release) onWait?.(holderOf(dir)?.pid);
  release ??= await acquireLock(dir, limitMs);
  try {
    return await work();
  } finally {
    release();
  }
}
