// Signing commits. The key may be locked, or wait for a person who is not there.
import { failed } from '../errors';
import type { Diagnosis } from '../policy/diagnosis';
import { oneLine } from '../text/excerpt';
import { type GitError, gitIn, type GitRepository, isRefusal, isTimeout } from './git';

export const SIGNING = 'git signing';
const SIGNING_LIMIT_MS = 30_000;
/** For when a person is waiting for something else. */
export const BRIEF_SIGNING_LIMIT_MS = 10_000;
const FIX =
  'Unlock the key for longer than the run will take, or turn signing off with `git config commit.gpgSign false`.';

/** `commit-tree` does not read this setting itself. */
export const signsCommits = async (repository: GitRepository): Promise<boolean> =>
  (await gitIn(repository, ['config', '--type=bool', '--default=false', 'commit.gpgSign'])) === 'true';

export const isSigned = async (repository: GitRepository, commit: string): Promise<boolean> =>
  /^gpgsig/m.test((await gitIn(repository, ['cat-file', 'commit', commit])).split('\n\n')[0] ?? '');

export const commitSigned = (
  repository: GitRepository,
  args: string[],
  message: string,
  timeoutMs = SIGNING_LIMIT_MS,
): Promise<string> => gitIn(repository, ['commit-tree', '-S', ...args], { input: message, timeoutMs });

const whyNotSigned = (error: GitError): string =>
  isTimeout(error)
    ? 'Signing a commit did not finish. The key may be waiting for a passphrase or a touch.'
    : `Signing a commit failed: ${oneLine(error.stderr)}`;

/** For an error of `commitSigned`. */
export const signingError = (error: unknown): unknown =>
  isTimeout(error) || (isRefusal(error) && /sign|gpg|ssh/i.test(error.stderr))
    ? failed(`${whyNotSigned(error)}\n${FIX} Then retry.`)
    : error;

/** Signs a commit that nothing refers to, which also lets a person unlock the key now. */
export async function diagnoseSigning(repository: GitRepository): Promise<Diagnosis> {
  const subject = SIGNING;
  try {
    const emptyTree = await gitIn(repository, ['mktree']);
    await commitSigned(repository, [emptyTree], 'A test of signing\n', BRIEF_SIGNING_LIMIT_MS);
    return { subject, level: 'ok', detail: 'Commits are signed. The key must stay unlocked while a run works.' };
  } catch (error) {
    if (!isTimeout(error) && !isRefusal(error)) throw error;
    return { subject, level: 'failure', detail: whyNotSigned(error), fix: FIX };
  }
}
