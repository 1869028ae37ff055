// Running a repository's worker in this process.
import type { Tell } from '../os/tell';
import { openRepository } from '../store/repository';
import { externalServer, ONLY_THIS_HOST } from '../temporal/connection';
import { ensureServer } from '../temporal/server/embedded';
import { claimForForeground, claimIfFree } from '../worker/claim';
import type { WorkerOptions } from '../worker/serve';
import { reachServer } from './services';

/** `background` is the repository's root, when another command starts the worker. Returns when the worker stops. */
export async function runWorker(background: string | undefined, options: WorkerOptions, tell: Tell): Promise<void> {
  const repo = await openRepository(background);
  if (!background && !(await externalServer())) {
    if (options.remote !== undefined) tell(ONLY_THIS_HOST);
    await ensureServer(tell);
  }
  const claim = await (background ? claimIfFree(repo, 'background') : claimForForeground(repo));
  if (!claim) return;
  const onReady = (): void => {
    tell(`The worker (pid ${process.pid}) serves ${repo.root} on ${claim.server}.`);
    options.onReady();
  };
  // Loaded only now, since Temporal's worker library takes long to load.
  await (await import('../worker/serve')).serve(repo, claim, { ...options, onReady });
}

/** Why this build could not take over the repository's open runs, if it could not. */
export const replayOpenRuns = async (root: string): Promise<string | undefined> =>
  (await import('../worker/replay')).replayProblem(await openRepository(root), await reachServer());
