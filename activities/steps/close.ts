// The end of a run on this host: its jobs are stopped, then its work is saved, and only then is anything removed.
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { hasCode, messageOf } from '../../src/errors';
import { acquireLock } from '../../src/os/file-lock';
import { closingStatus, withCloseError } from '../../src/policy/run/closing';
import type { Status } from '../../src/policy/status';
import { closeLock, keptFolders, workspacesDir } from '../../src/store/runs';
import { removeAll } from '../../src/workspaces/pool';
import { type RunContext, stopJobsOf } from '../context';
import { withRetries } from '../retries';
import { findTip } from './landing';
import { keepFolder, saveLeftovers } from './leftovers';
import { writeStatus } from './status';

const LOCK_LIMIT_MS = 10 * 60_000;

async function saveAndRemoveWorkspaces(context: RunContext, last: Status): Promise<Status> {
  const { run, store, pools } = context;
  const found = await findTip(context, last.tip);
  const done = new Set([
    ...last.nodes.filter(({ state }) => state === 'done').map(({ id }) => id),
    ...found.landed.flatMap(({ nodes }) => nodes),
  ]);
  // In a shared run, a done node may have landed from another host, while this one still holds edits to it.
  await saveLeftovers(context, (node) => !done.has(node) || store.isShared);
  const [work, sideWork] = await Promise.all([
    store.listWork({ fresh: true }),
    store.listSideWork(),
    store.releaseCommits(),
    ...Object.values(pools).map(removeAll),
  ]);
  await rm(workspacesDir(run), { recursive: true, force: true });
  return { ...closingStatus(last, { ...found, work }), side_work: sideWork.length > 0 ? sideWork : undefined };
}

/**
 * Writes the final status, even if the clean-up fails, and returns it. `cancel` and `clean` close runs without a
 * worker, so this takes a lock between processes.
 */
export async function closeRun(context: RunContext, last: Status): Promise<Status> {
  const { run } = context;
  const release = await acquireLock(closeLock(run), LOCK_LIMIT_MS).catch((error: unknown) => {
    // On a full disk no lock can be written, and closing is what frees space.
    if (!hasCode(error, 'ENOSPC', 'EDQUOT')) throw error;
  });
  try {
    await stopJobsOf(context, ({ kind }) => kind !== 'notify');
    const closed = await withRetries(() => saveAndRemoveWorkspaces(context, last)).catch(async (error: unknown) => {
      if (existsSync(workspacesDir(run))) await keepFolder(run, workspacesDir(run), 'workspaces');
      return withCloseError(last, context.redact(messageOf(error)));
    });
    const kept = await keptFolders(run);
    const status = { ...closed, kept_workspaces: kept.length > 0 ? kept : undefined };
    await writeStatus(context, status);
    return status;
  } finally {
    release?.();
  }
}
