// The end of a run on this host: its jobs are stopped, then its work is saved, and only then is anything removed.
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { messageOf } from '../../src/errors';
import { closingStatus, withCloseError } from '../../src/policy/run/closing';
import type { Status } from '../../src/policy/status';
import { listWork } from '../../src/git/refs';
import { inTurn } from '../../src/os/mutex';
import { findTip } from './landing';
import { stopJobs } from './stop';
import { removeAll } from '../../src/workspaces';
import { poolOf, type RunContext, workspacesDir } from '../context';
import { withRetries } from '../operations';
import { keepFolder, keptFolders, saveLeftovers } from './leftovers';
import { writeSnapshot } from './status';

async function tidy(context: RunContext, last: Status): Promise<Status> {
  const { run } = context;
  const found = await findTip(context, last.tip);
  const done = new Set([
    ...last.nodes.filter(({ state }) => state === 'done').map(({ id }) => id),
    ...found.landed.flatMap(({ nodes }) => nodes),
  ]);
  // Where hosts share the run, a done node may have landed from another, without what was done here.
  await saveLeftovers(context, (node) => !done.has(node) || run.record.remote !== undefined);
  const [work] = await Promise.all([
    listWork(run.refs, { fresh: true }),
    ...(['agents', 'reviews', 'checks'] as const).map((pool) => removeAll(poolOf(context, pool))),
  ]);
  await rm(workspacesDir(run), { recursive: true, force: true });
  return closingStatus(last, { ...found, work });
}

/** `last` has ended, and that is written whatever else fails. Returns it as it was written. */
export function closeRun(context: RunContext, last: Status): Promise<Status> {
  const { run } = context;
  return inTurn(`close ${run.dir}`, async () => {
    await stopJobs(run, ({ kind }) => kind !== 'notify');
    const closed = await withRetries(() => tidy(context, last)).catch(async (error: unknown) => {
      if (existsSync(workspacesDir(run))) await keepFolder(run, workspacesDir(run), 'workspaces');
      return withCloseError(last, context.redact(messageOf(error)));
    });
    const kept = await keptFolders(run);
    const status = { ...closed, kept_workspaces: kept.length > 0 ? kept : undefined };
    await writeSnapshot(context, status);
    return status;
  });
}
