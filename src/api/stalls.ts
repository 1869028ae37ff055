// Why an open run stands still, other than at a gate. It only reads files.
import { readLocks } from '../jobs/lock-table';
import { diskFullMessage } from '../os/disk';
import { blockersOf } from '../policy/locks';
import { hasEnded, type Stall, type Status } from '../policy/status';
import { isElsewhere, jobsDir, type Run } from '../store/runs';
import { notedStalls } from '../store/stalls';
import { shellWord } from '../text/escape';

export function elsewhereText({ id }: Run): string {
  const run = shellWord(id);
  return (
    `The run ${id} was started in another clone, or before this repository moved or its state folder was lost, so it can't go on here. ` +
    `End it with \`execgraph cancel --run ${run}\`, then go on with \`execgraph run --from ${run}\`.`
  );
}

/** A run's own jobs take turns all the time, and its status shows those. */
function lockStalls(run: Run): Stall[] {
  const locks = readLocks();
  const isOwn = ({ dir }: { dir: string }): boolean => dir.startsWith(`${jobsDir(run)}/`);
  const waiting = locks.filter((lock) => lock.state === 'waiting' && isOwn(lock));
  const blocker = waiting.flatMap((lock) => blockersOf(lock, locks)).find((lock) => !isOwn(lock));
  return blocker ? [{ kind: 'lock', reason: `A job waits its turn behind the ${blocker.title}.` }] : [];
}

export function stallsOf(run: Run, status: Status): Stall[] {
  if (hasEnded(status)) return [];
  if (isElsewhere(run)) return [{ kind: 'elsewhere', reason: elsewhereText(run) }];
  const full = diskFullMessage();
  return [...(full ? [{ kind: 'disk' as const, reason: full }] : []), ...notedStalls(run), ...lockStalls(run)];
}

/** One that waiting will not end. */
export const lastingStall = (run: Run, status: Status): Stall | undefined =>
  stallsOf(run, status).find(({ kind }) => kind === 'workflow' || kind === 'elsewhere');
