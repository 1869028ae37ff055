// A desk is a leased workspace with a note of what it holds. The note is there only while the files are whole, so
// after any crash it tells whether they may be trusted.
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { CheckFailure } from '../../src/policy/work/work';
import { readDocumentFile, writeDocumentFile } from '../../src/os/documents';
import { inTurn } from '../../src/os/mutex';
import type { Operation } from '../operations';
import { checkOut, lease, leased, type Pool, release, setUp, type Workspace } from '../../src/workspaces';
import { readRecord } from '../../src/workspaces/workspace';
import { failureOf, MAX_LOSSES, runShell, succeeded, vanished } from './run-command';

export interface Desk {
  pool: Pool;
  holder: string;
  /** Whose setup jobs these are. */
  node: string | null;
}

/** One errand at a time uses a desk. One that is stopped does not wait for its turn, which a setup may hold for long. */
export function atDesk<T>({ pool, holder }: Desk, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const giveUp = (): void => reject(signal?.reason as Error);
    signal?.addEventListener('abort', giveUp);
    inTurn(`${pool.dir} ${holder}`, () => {
      signal?.removeEventListener('abort', giveUp);
      signal?.throwIfAborted();
      return work();
    }).then(resolve, reject);
  });
}

const noteFile = ({ home }: Workspace): string => join(home, 'note.json');

export function noteOn<Note>(workspace: Workspace, holder: string): Note | undefined {
  const found = readDocumentFile<{ holder: string; note: Note }>(noteFile(workspace));
  return found?.holder === holder ? found.note : undefined;
}

export async function findDesk<Note>({
  pool,
  holder,
}: Desk): Promise<{ workspace: Workspace; note: Note } | undefined> {
  const workspace = await leased(pool, holder);
  const note = workspace && noteOn<Note>(workspace, holder);
  return workspace && note !== undefined ? { workspace, note } : undefined;
}

async function runSetup(
  operation: Operation,
  { pool, node }: Desk,
  workspace: Workspace,
): Promise<CheckFailure | undefined> {
  for (let losses = 0; ; losses++) {
    const failed = await setUp(pool, workspace, async (command, key) => {
      const dir = operation.job(key);
      const end = await runShell(operation, {
        dir,
        command,
        cwd: workspace.path,
        label: { node, kind: 'setup', title: command.run },
      });
      return succeeded(end)
        ? undefined
        : { end, failure: failureOf(operation, { name: command.run, of: 'setup' }, dir, end) };
    });
    if (!failed || !vanished(failed.end) || losses === MAX_LOSSES) return failed?.failure;
  }
}

/** Brings the desk to a commit and sets it up. What was on it is lost. */
export async function layDesk(
  operation: Operation,
  desk: Desk,
  commit: string,
): Promise<{ workspace: Workspace; failure?: CheckFailure }> {
  const workspace = await lease(desk.pool, desk.holder);
  await rm(noteFile(workspace), { force: true });
  // A setup that an earlier worker started may still be writing here.
  if ((await readRecord(workspace, 'ready'))?.setup.kind === 'pending') await runSetup(operation, desk, workspace);
  await checkOut(desk.pool, workspace, commit);
  return { workspace, failure: await runSetup(operation, desk, workspace) };
}

export const leaveNote = (workspace: Workspace, { holder }: Desk, note: unknown): Promise<void> =>
  writeDocumentFile(noteFile(workspace), { holder, note });

export async function clearDesk({ pool, holder }: Desk): Promise<void> {
  const workspace = await leased(pool, holder);
  if (workspace) await rm(noteFile(workspace), { force: true });
  await release(pool, holder);
}
