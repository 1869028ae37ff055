// The two branches of a pull request on a remote. Copies of them are kept among the refs of the line's first run.
import { failed } from '../errors';
import { oneLine } from '../text/excerpt';
import { gitIn, type GitRepository, isRefusal, readConfig, records, runGit, type RunRefs } from './git';
import { HEADS } from './pinned-refs';
import { refOf, retryOnRefLocks } from './refs';
import { FETCH, listRemote, pushLargeFiles, type Remote, swapRemoteRef, tryPush } from './remote';

/** By name, each with its address as the user wrote it. */
export async function remotesOf(repository: GitRepository): Promise<Map<string, string>> {
  const settings = await readConfig(repository, '^remote\\..*\\.url$');
  return new Map([...settings].map(([key, url]) => [key.slice('remote.'.length, -'.url'.length), url]));
}

export const isBranchName = async ({ root, env }: GitRepository, name: string): Promise<boolean> =>
  !name.startsWith('-') && (await runGit(root, ['check-ref-format', HEADS + name], { env, okCodes: [1] })).code === 0;

export const remoteTipOf = async (remote: Remote, branch: string): Promise<string | undefined> =>
  (await listRemote(remote, HEADS + branch)).get(HEADS + branch);

/** The branch's tip, with its commits fetched. Undefined if the remote has no such branch. */
export async function fetchBranch(
  refs: RunRefs & Remote,
  branch: string,
  as: 'head' | 'base',
): Promise<string | undefined> {
  const copy = refOf(refs, `pull/${as}`);
  const read = (): Promise<string> => gitIn(refs, ['rev-parse', '--verify', '--quiet', copy], { okCodes: [1] });
  const tip = await remoteTipOf(refs, branch);
  if (tip === undefined || tip === (await read())) return tip;
  await retryOnRefLocks(refs, () => gitIn(refs, [...FETCH, '--', refs.remote, `+${HEADS}${branch}:${copy}`]));
  return read();
}

const lacksCredentials = (error: unknown): boolean =>
  isRefusal(error) && error.stderr.includes('terminal prompts disabled');

const noCredentials = (remote: string): string =>
  `Git has no credentials for ${remote}: it does not use the login of the forge's client, and can't ask for a password here. ` +
  'Set up a credential helper (`git help credentials`) or an SSH address, and try again.';

/** Fails if the remote would not let git push. A branch's protection shows only in a real push. */
export async function checkPush(repo: Remote): Promise<void> {
  try {
    await tryPush(repo, `HEAD:${HEADS}execgraph/preflight`);
  } catch (error) {
    if (lacksCredentials(error)) throw failed(noCredentials(repo.remote));
    if (!isRefusal(error)) throw error;
    throw failed(`Git can't push to ${repo.remote}: ${oneLine(error.stderr)}\nMend that, or leave out --pr.`);
  }
}

/** Moves the branch only if it is still at `from`. False if it was not. */
export async function pushBranch(refs: RunRefs & Remote, branch: string, from: string, to: string): Promise<boolean> {
  try {
    await pushLargeFiles(refs, to);
    return await swapRemoteRef(refs, HEADS + branch, from, to);
  } catch (error) {
    if (lacksCredentials(error)) throw failed(noCredentials(refs.remote));
    const said = isRefusal(error) ? [...error.stderr.matchAll(/^remote: (.*\S)/gm)].map(([, line]) => line) : [];
    if (said.length === 0) throw error;
    throw failed(
      `${refs.remote} refused the push to ${branch}: ${oneLine(said.join(' '))}\n` +
        'If that branch is protected, allow pushes to it, forced ones too, or give `execgraph pr` another with --head.',
    );
  }
}

/** The commits that `tip` has and none of `others` has, oldest first. Any of `others` may be unknown here. */
export async function commitsOnlyIn(
  repository: GitRepository,
  tip: string,
  others: string[],
): Promise<{ commit: string; subject: string }[]> {
  const args = ['rev-list', '--reverse', '--ignore-missing', '--no-commit-header', '--format=%H %s', '--stdin'];
  const input = [tip, ...others.map((other) => `^${other}`), ''].join('\n');
  return records(await gitIn(repository, args, { input }), '\n').map((line) => {
    const [commit = '', ...words] = line.split(' ');
    return { commit, subject: words.join(' ') };
  });
}

/** Empty if they have no history in common. */
export const mergeBase = (repository: GitRepository, one: string, other: string): Promise<string> =>
  gitIn(repository, ['merge-base', one, other], { okCodes: [1] });

export async function conflictsBetween({ root, env }: GitRepository, one: string, other: string): Promise<string[]> {
  const args = ['merge-tree', '--write-tree', '--name-only', '--no-messages', '-z', one, other];
  const { code, output } = await runGit(root, args, { env, okCodes: [1] });
  return code === 0 ? [] : records(output).slice(1);
}
