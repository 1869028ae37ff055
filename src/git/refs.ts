// Reading and writing refs in the user's repository, such that a killed git leaves nothing in the way.
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readdir, readFile, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createOnce } from '../os/create-once';
import { ifPresent } from '../os/files';
import { gitIn, type GitRepository, isRefusal, records, type RunRefs } from './git';

export const RUNS = 'refs/execgraph/runs/';
export const BRANCHES = 'refs/heads/execgraph/';

export const refOf = ({ run }: RunRefs, name: string): string => `${RUNS}${run}/${name}`;
export const branchOf = ({ run }: RunRefs): string => BRANCHES + run;

/** Git holds a ref's lock for a moment. One this old was left by a git that was killed. */
const STALE_LOCK_MS = 3000;
const LOCK_POLL_MS = 25;
const MAX_ATTEMPTS = 20;

/** `draft` is a file beside it that its holder was writing. */
async function waitOrRemoveLock(lock: string, draft?: string): Promise<void> {
  const first = await ifPresent(stat(lock));
  if (!first) return;
  const deadline = Math.min(first.mtimeMs, Date.now()) + STALE_LOCK_MS;
  while (Date.now() < deadline) {
    await sleep(LOCK_POLL_MS);
    if ((await ifPresent(stat(lock)))?.mtimeMs !== first.mtimeMs) return;
  }
  if (draft) await rm(join(dirname(lock), draft), { force: true });
  await rm(lock, { force: true });
}

/** Runs a command that writes the run's refs, again if one of them was locked. Other locks are never touched. */
export async function retryOnRefLocks<T>(refs: RunRefs, command: () => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await command();
    } catch (error) {
      if (!isRefusal(error) || attempt === MAX_ATTEMPTS) throw error;
      const locked = [...error.stderr.matchAll(/cannot lock ref '(\S+)': Unable to create .*: File exists/g)]
        .map(([, ref = '']) => ref)
        .filter((ref) => ref.startsWith(refOf(refs, '')) || ref === branchOf(refs));
      if (locked.length === 0) throw error;
      await Promise.all(locked.map((ref) => waitOrRemoveLock(join(refs.gitDir, `${ref}.lock`))));
    }
  }
}

/** One transaction of `git update-ref --stdin`. */
export async function updateRefs(refs: RunRefs, updates: string[], flags: string[] = []): Promise<void> {
  // Without `commit`, input that is cut short because this process dies is not applied.
  const input = ['start', ...updates, 'commit', ''].join('\n');
  await retryOnRefLocks(refs, () => gitIn(refs, ['update-ref', '-m', 'execgraph', ...flags, '--stdin'], { input }));
}

/** The refs at or under these names, with what they point to. */
export async function listRefs(repository: GitRepository, names: string[]): Promise<Map<string, string>> {
  const output = await gitIn(repository, ['for-each-ref', '--format=%(refname) %(objectname)', ...names]);
  return new Map(records(output, '\n').map((line) => line.split(' ') as [string, string]));
}

/** Git takes a file of this name for no ref. */
const DELETING = /^deleting-.*\.lock$/;
/** A lock that was taken this soon after a note is the lock of that note's git. */
const SAME_COMMAND_MS = { before: 20, after: 2000 };

/** Removes `packed-refs.lock` if one of our commands was killed while it held that. */
async function removeOwnPackedLock(refs: RunRefs): Promise<void> {
  const [folder, lock] = [join(refs.gitDir, refOf(refs, '')), join(refs.gitDir, 'packed-refs.lock')];
  const notes = ((await ifPresent(readdir(folder))) ?? []).filter((name) => DELETING.test(name));
  for (const note of notes.map((name) => join(folder, name))) {
    const [notedAt = NaN, lockedAt = NaN] = await Promise.all(
      [note, lock].map(async (file) => (await ifPresent(stat(file)))?.mtimeMs),
    );
    const isOurs = lockedAt > notedAt - SAME_COMMAND_MS.before && lockedAt < notedAt + SAME_COMMAND_MS.after;
    if (isOurs) await waitOrRemoveLock(lock, 'packed-refs.new');
    if (Date.now() > notedAt + STALE_LOCK_MS) await rm(note, { force: true });
  }
}

const usesReftable = ({ gitDir }: RunRefs): boolean => existsSync(join(gitDir, 'reftable'));

/** It leaves a note while git runs, which stays if this process is killed. */
async function deleteThroughGit(refs: RunRefs, names: string[]): Promise<void> {
  const note = join(refs.gitDir, refOf(refs, `deleting-${randomUUID()}.lock`));
  if (!usesReftable(refs)) createOnce(note, '');
  const forget = (): Promise<void> => ifPresent(rm(note));
  await updateRefs(
    refs,
    names.map((name) => `delete ${name}`),
  ).then(forget, async (error: unknown) => {
    if (!isRefusal(error)) await removeOwnPackedLock(refs);
    await forget();
    throw error;
  });
}

/**
 * Git deletes a ref under `packed-refs.lock`, and if it is killed then, that lock stays in the user's way. So a ref
 * that is only a file is removed as a file.
 */
export async function deleteRefs(refs: RunRefs, names: string[]): Promise<void> {
  await removeOwnPackedLock(refs);
  const packed = new Set(((await ifPresent(readFile(join(refs.gitDir, 'packed-refs'), 'utf8'))) ?? '').split(/\s/));
  const throughGit = usesReftable(refs) ? names : names.filter((name) => packed.has(name));
  if (throughGit.length > 0) await deleteThroughGit(refs, throughGit);
  const files = names.flatMap((name) => [join(refs.gitDir, name), join(refs.gitDir, 'logs', name)]);
  await Promise.all(files.map((file) => ifPresent(rm(file))));
}
