// A git remote that carries a run between hosts. Only refs under refs/execgraph/ are written, there or here.
import { randomBytes } from 'node:crypto';
import { failed } from '../errors';
import { askGit, gitIn, isRefusal, records, type GitRepository, type RunRefs } from './git';
import { retryOnRefLocks, refOf } from './store';
import { inTurn } from '../os/mutex';

const ID_REF = 'refs/execgraph/id';
const MAX_FETCHES = 10;
const PUSH = ['push', '--porcelain', '--no-verify', '--no-signed', '--no-follow-tags', '--recurse-submodules=no'];
const FETCH = ['fetch', '--no-tags', '--no-prune', '--no-write-fetch-head', '--no-recurse-submodules', '--refmap='];

export async function listRemote(
  repository: GitRepository,
  remote: string,
  pattern: string,
): Promise<Map<string, string>> {
  const output = await gitIn(repository, ['ls-remote', '--refs', '--', remote, pattern]);
  return new Map(records(output, '\n').map((line) => line.split('\t').reverse() as [string, string]));
}

/** Overwrites refs on the run's remote, if it has one. */
export async function push(refs: RunRefs, refspecs: string[]): Promise<void> {
  if (refs.remote === undefined || refspecs.length === 0) return;
  await gitIn(refs, [...PUSH, '--force', '--', refs.remote, ...refspecs]);
}

/** Moves a ref on the remote only if it is at `from`, or absent for ''. False if it was anywhere else. */
export async function swapRemote(
  repository: GitRepository,
  remote: string,
  { ref, from, to }: { ref: string; from: string; to: string },
): Promise<boolean> {
  try {
    const output = await gitIn(repository, [
      ...PUSH,
      `--force-with-lease=${ref}:${from}`,
      '--',
      remote,
      `${to}:${ref}`,
    ]);
    return !/^=\t/m.test(output);
  } catch (error) {
    if (isRefusal(error) && ((await listRemote(repository, remote, ref)).get(ref) ?? '') !== from) return false;
    throw error;
  }
}

/** Copies refs of the run from its remote. False if it has none, or one of them is not there. */
export async function fetchRefs(refs: RunRefs, names: string[]): Promise<boolean> {
  const { remote } = refs;
  if (remote === undefined) return false;
  const refspecs = names.map((name) => `+${refOf(refs, name)}:${refOf(refs, name)}`);
  for (let attempt = 1; ; attempt++) {
    try {
      await inTurn(`fetch ${refs.gitDir} ${refspecs.join(' ')}`, () =>
        retryOnRefLocks(refs, () => gitIn(refs, [...FETCH, '--', remote, ...refspecs])),
      );
      return true;
    } catch (error) {
      if (!isRefusal(error)) throw error;
      if (error.stderr.includes("couldn't find remote ref")) return false;
      // A command and the worker may fetch the same ref at once, and the remote's may move as it is read.
      if (attempt === MAX_FETCHES || !/cannot lock ref|not our ref/.test(error.stderr)) throw error;
    }
  }
}

/** A commit arrives before its files, so after a fetch that is under way or was killed, having it is not enough. */
async function areWhole({ root, env }: GitRepository, commits: string[]): Promise<boolean> {
  const args = ['rev-list', '--objects', '--quiet', '--stdin', '--not', '--all'];
  return (await askGit(root, args, { env, input: `${commits.join('\n')}\n`, answers: [128] })).code === 0;
}

/** Fetches those of the commits that another host made. */
export async function ensureCommits(refs: RunRefs, commits: string[]): Promise<void> {
  if (refs.remote === undefined || commits.length === 0 || (await areWhole(refs, commits))) return;
  try {
    await gitIn(refs, [...FETCH, '--', refs.remote, ...commits]);
  } catch (error) {
    // Some servers give out commits only by the name of a ref.
    const kept = await listRemote(refs, refs.remote, refOf(refs, '*'));
    const names = [...kept.keys()].filter((ref) =>
      /^(tip$|work\/|candidates\/)/.test(ref.slice(refOf(refs, '').length)),
    );
    if (names.length > 0) await gitIn(refs, [...FETCH, '--', refs.remote, ...names]);
    if (!(await areWhole(refs, commits))) throw error;
  }
}

/** The id by which all clones of a remote know that they are one repository. */
export async function sharedId(root: string, remote: string): Promise<string> {
  const repository = { root };
  const read = async (): Promise<string | undefined> => (await listRemote(repository, remote, ID_REF)).get(ID_REF);
  try {
    let blob = await read();
    if (blob === undefined) {
      const to = await gitIn(repository, ['hash-object', '-w', '--stdin'], { input: randomBytes(16).toString('hex') });
      blob = (await swapRemote(repository, remote, { ref: ID_REF, from: '', to })) ? to : await read();
    }
    if (blob === undefined) throw failed(`${ID_REF} was deleted from ${remote} just as it was made. Try again.`);
    // The hash of random text is as good an id as the text, and needs no fetch.
    return blob.slice(0, 16);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    throw failed(
      `Can't use the git remote ${remote}. Check that you can fetch from it and push to it.\n${error.stderr}`,
    );
  }
}
