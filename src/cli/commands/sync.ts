import { openRun, readStatus } from '../../api/runs';
import { startSync } from '../../api/sync';
import type { RunFlag } from '../flags';
import { print, printJson } from '../output';
import { followStarted, type StartFlags, startOptionsOf } from '../starting';

interface SyncFlags extends StartFlags, RunFlag {
  onto?: string;
}

export async function sync(flags: SyncFlags): Promise<void> {
  const earlier = await openRun(flags.run);
  const started = await startSync(earlier, flags.onto, startOptionsOf(flags));
  if (started) return followStarted(started, flags);
  if (flags.json) printJson(await readStatus(earlier));
  else print(`There is nothing to move: the commits of ${earlier.id} are on top of ${flags.onto ?? 'HEAD'}, or in it.`);
}
