// The records of pull requests: one for each line of work, in the state folder. The forge has what must outlive that.
import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { documentText, readDocumentFile, readIfIntact, writeDocumentFile } from '../os/documents';
import { withLock } from '../os/file-lock';
import { identify, isAlive, type ProcessId, stopProcess } from '../os/processes';
import type { Tell } from '../os/tell';
import { waitFor } from '../os/wait';
import { type Follow, type Following, isFollowing, type Pull } from '../policy/pull/pull';
import type { Repository } from './repository';
import { isRunId } from './runs';

const LOCK_LIMIT_MS = 30 * 60_000;
const REQUEST_LIMIT_MS = 60_000;

const pullsDir = (repo: Repository): string => join(repo.dir, 'pulls');
const fileOf = (repo: Repository, line: string, name: string): string => join(pullsDir(repo), line, name);

/** The name under which a worker keeps the environment of a request that is followed. No run can have it. */
export const environmentKey = (line: string): string => `pull:${line}`;

export const readPull = (repo: Repository, line: string): Pull | undefined =>
  isRunId(line) ? readDocumentFile<{ pull: Pull }>(fileOf(repo, line, 'pull.json'))?.pull : undefined;

/** The caller holds the lock. */
export const writePull = (repo: Repository, pull: Pull): Promise<void> =>
  writeDocumentFile(fileOf(repo, pull.line, 'pull.json'), { pull });

/** One that can't be read holds up no other. */
export const followedPulls = (repo: Repository): Following[] =>
  (existsSync(pullsDir(repo)) ? readdirSync(pullsDir(repo)) : []).flatMap((line) => {
    try {
      const pull = readPull(repo, line);
      return isFollowing(pull) ? pull : [];
    } catch {
      return [];
    }
  });

/** Notes a client that is about to post. Synchronous, so that it is on disk before the client has its input. */
export function noteRequest(repo: Repository, line: string, pid: number): void {
  writeFileSync(fileOf(repo, line, 'request.json'), documentText({ client: identify(pid) }));
}

/** Only one process at a time reads a request and posts to it, so nothing is posted twice. */
export const withPullLock = <T>(repo: Repository, line: string, work: () => Promise<T>, tell?: Tell): Promise<T> =>
  withLock(
    fileOf(repo, line, 'lock'),
    async () => {
      // A killed holder's client may still be posting.
      const client = readIfIntact<{ client?: ProcessId }>(fileOf(repo, line, 'request.json'))?.client;
      if (client && !(await waitFor(() => !isAlive(client), REQUEST_LIMIT_MS))) await stopProcess(client);
      return work();
    },
    { limitMs: LOCK_LIMIT_MS, onWait: (pid) => tell?.(`Waiting for process ${pid}, which works on this request…`) },
  );

/** Changes what is recorded of this workflow, unless it has ended or been replaced. */
export const changeFollow = (
  repo: Repository,
  { line, workflowId }: { line: string; workflowId: string },
  change: (follow: Follow) => Follow,
): Promise<void> =>
  withPullLock(repo, line, async () => {
    const pull = readPull(repo, line);
    if (isFollowing(pull) && pull.follow.workflowId === workflowId)
      await writePull(repo, { ...pull, follow: change(pull.follow) });
  });
