// Why an open run stands still, other than at a gate. It only reads files.
import { markedLive, readJobRecord } from '../jobs/folder';
import { readLocks } from '../jobs/lock-table';
import { diskFullMessage } from '../os/disk';
import { blockersOf } from '../policy/locks';
import { hasEnded, type Stall, type Status } from '../policy/status';
import { isElsewhere, jobsDir, type Run } from '../store/runs';
import { notedStalls } from '../store/stalls';
import { damagedDatabaseText } from '../temporal/server/database';
import { runningServer } from '../temporal/server/record';
import { redactorFrom } from '../text/checksums';
import { shellWord } from '../text/escape';
import { EMBEDDED, lastWorker, silentWorker, workerLog } from '../worker/record';

export function elsewhereText({ id }: Run): string {
  const run = shellWord(id);
  return (
    `The run ${id} was started in another clone, or before this repository moved or its state folder was lost, so it can't go on here. ` +
    `End it, there too if it is still going, with \`execgraph cancel --run ${run}\`, then go on with \`execgraph run --from ${run}\`.`
  );
}

/** A run's own jobs take turns all the time, and its status shows those. */
function lockStalls(run: Run): Stall[] {
  const locks = readLocks();
  const isOwn = ({ dir }: { dir: string }): boolean => dir.startsWith(`${jobsDir(run)}/`);
  const waiting = locks.filter((lock) => lock.state === 'waiting' && isOwn(lock));
  const blocker = waiting.flatMap((lock) => blockersOf(lock, locks)).find((lock) => !isOwn(lock));
  if (!blocker) return [];
  const pid = readJobRecord(blocker.dir, 'program')?.pid;
  return [{ kind: 'lock', reason: `A job waits its turn behind ${blocker.title}${pid ? ` (pid ${pid})` : ''}.` }];
}

/** An installer can go on asking a refused host until its timeout. An agent tries something else. */
const sandboxStalls = (run: Run): Stall[] =>
  markedLive(jobsDir(run)).flatMap((dir): Stall[] => {
    const [refusal] = readJobRecord(dir, 'sandbox')?.refusals ?? [];
    const claim = refusal === undefined ? undefined : readJobRecord(dir, 'claim');
    if (!claim || claim.label.agent !== undefined) return [];
    const cancel = `If it does not end, use \`execgraph cancel\`, then \`execgraph run --from ${shellWord(run.id)}\`.`;
    return [
      {
        kind: 'sandbox',
        reason: redactorFrom(claim.secrets)(`A ${claim.label.kind} is still running. ${refusal} ${cancel}`),
      },
    ];
  });

function serviceStalls({ repo, id }: Run): Stall[] {
  const damaged = lastWorker(repo)?.server === EMBEDDED && !runningServer() ? damagedDatabaseText() : undefined;
  if (damaged) return [{ kind: 'service', reason: damaged }];
  const worker = silentWorker(repo);
  if (!worker) return [];
  const what = worker.state === 'ready' ? 'does not respond' : `still waits for ${worker.server}`;
  const reason = `The worker (pid ${worker.process.pid}) ${what}. \`execgraph down\` then \`execgraph watch --run ${shellWord(id)}\` restarts it. Its log is ${workerLog(repo)}`;
  return [{ kind: 'service', reason }];
}

export function stallsOf(run: Run, status: Pick<Status, 'state'>): Stall[] {
  if (hasEnded(status)) return [];
  if (isElsewhere(run)) return [{ kind: 'elsewhere', reason: elsewhereText(run) }];
  const [full, noted] = [diskFullMessage(), notedStalls(run)];
  return [
    ...(full ? [{ kind: 'disk' as const, reason: full }] : []),
    ...noted,
    // A frozen worker's notes stay, and must not hide that it is frozen. One on a service already has the cause.
    ...(noted.some(({ kind }) => kind === 'service') ? [] : serviceStalls(run)),
    ...lockStalls(run),
    ...sandboxStalls(run),
  ];
}

/** One that waiting will not end. */
export const lastingStall = (run: Run, status: Pick<Status, 'state'>): Stall | undefined =>
  stallsOf(run, status).find(({ kind }) => kind === 'workflow' || kind === 'elsewhere');
