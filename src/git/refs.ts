// Reading and writing refs in the user's repository, such that a killed git leaves nothing in the way.
import { existsSync } from 'node:fs';
import { readFile, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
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

/**
 * Git deletes a ref under `packed-refs.lock`, and if it is killed then, that lock stays in the user's way. So a ref
 * that is only a file is removed as a file.
 */
export async function deleteRefs(refs: RunRefs, names: string[]): Promise<void> {
  const packed = (await ifPresent(readFile(join(refs.gitDir, 'packed-refs'), 'utf8'))) ?? '';
  const inTable = existsSync(join(refs.gitDir, 'reftable'));
  const throughGit = names.filter((name) => inTable || packed.includes(` ${name}\n`));
  if (throughGit.length > 0)
    await updateRefs(
      refs,
      throughGit.map((name) => `delete ${name}`),
    ).catch(async (error: unknown) => {
      // Only then can the lock be told to be ours.
      if (!isRefusal(error)) await waitOrRemoveLock(join(refs.gitDir, 'packed-refs.lock'), 'packed-refs.new');
      throw error;
    });
  const files = names.flatMap((name) => [join(refs.gitDir, name), join(refs.gitDir, 'logs', name)]);
  await Promise.all(files.map((file) => ifPresent(rm(file))));
}
