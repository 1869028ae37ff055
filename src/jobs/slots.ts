// EXECGRAPH_SLOT: the smallest number that no running job has.
//
// A job takes a slot with a link `<slot>.<random>` to its folder, which counts only while the job is live. No two jobs
// use one name, so anyone may remove a dead job's link without the race that breaking a shared lock file has.
import { readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode } from '../errors';
import { makeFolder, namesIn } from './folder';
import { isLive } from './process-tree';

function isHeld(link: string): boolean {
  try {
    if (isLive(readlinkSync(link))) return true;
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return false;
    throw error;
  }
  rmSync(link, { force: true });
  return false;
}

/** The job must be claimed. Its end frees the slot, and the next job removes the link. */
export async function takeSlot(slotsDir: string, dir: string): Promise<number> {
  const own = crypto.randomUUID();
  makeFolder(slotsDir);
  const isTaken = (names: string[], slot: number): boolean =>
    names.some((name) => name.startsWith(`${slot}.`) && !name.endsWith(own) && isHeld(join(slotsDir, name)));
  for (;;) {
    const names = namesIn(slotsDir);
    let slot = 0;
    while (isTaken(names, slot)) slot++;
    const link = join(slotsDir, `${slot}.${own}`);
    symlinkSync(dir, link);
    // Of two that chose the same number, at least one sees the other now, and steps back.
    if (!isTaken(namesIn(slotsDir), slot)) return slot;
    rmSync(link);
    await sleep(Math.random() * 10);
  }
}
