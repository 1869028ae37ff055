// Commands on a git remote that hosts share runs through. Only refs under refs/execgraph/ are written, there or here.
import { randomBytes } from 'node:crypto';
import { failed } from '../errors';
import { writeBlob } from './contents';
import { gitIn, type GitRepository, isRefusal, records, runGit, type RunRefs } from './git';
import { refOf, retryOnRefLocks } from './refs';

const ID_REF = 'refs/execgraph/id';
const MAX_FETCHES = 10;
const PUSH = ['push', '--porcelain', '--no-verify', '--no-signed', '--no-follow-tags', '--recurse-submodules=no'];
const FETCH = ['fetch', '--no-tags', '--no-prune', '--no-write-fetch-head', '--no-recurse-submodules', '--refmap='];

/** A repository, and the name or address of one of its remotes. */
export type Remote = GitRepository & { remote: string };

export async function listRemote(repo: Remote, pattern: string): Promise<Map<string, string>> {
  const output = await gitIn(repo, ['ls-remote', '--refs', '--', repo.remote, pattern]);
  return new Map(records(output, '\n').map((line) => line.split('\t').reverse() as [string, string]));
}

export async function forcePush(repo: Remote, refspecs: string[]): Promise<void> {
  if (refspecs.length > 0) await gitIn(repo, [...PUSH, '--force', '--', repo.remote, ...refspecs]);
}

/** Compare-and-swap: false if the ref was not at `from`. An empty `from` means that the ref must not exist. */
export async function swapRemoteRef(repo: Remote, ref: string, from: string, to: string): Promise<boolean> {
  try {
    const output = await gitIn(repo, [...PUSH, `--force-with-lease=${ref}:${from}`, '--', repo.remote, `${to}:${ref}`]);
    return !/^=\t/m.test(output);
  } catch (error) {
    if (isRefusal(error) && ((await listRemote(repo, ref)).get(ref) ?? '') !== from) return false;
    throw error;
  }
}

/** Copies refs of the run from the remote. False if one of them is not there. */
export async function fetchRefs(refs: RunRefs & Remote, names: string[]): Promise<boolean> {
  const refspecs = names.map((name) => `+${refOf(refs, name)}:${refOf(refs, name)}`);
  for (let attempt = 1; ; attempt++) {
    try {
      await retryOnRefLocks(refs, () => gitIn(refs, [...FETCH, '--', refs.remote, ...refspecs]));
      return true;
    } catch (error) {
      if (!isRefusal(error)) throw error;
      if (error.stderr.includes("couldn't find remote ref")) return false;
      // Two fetches may write the same ref at once, and the remote's ref may move while it is read.
      if (attempt === MAX_FETCHES || !/cannot lock ref|not our ref/.test(error.stderr)) throw error;
    }
  }
}

/** A fetch writes a commit before its files, so after an interrupted one the commit alone proves nothing. */
async function hasAllObjects({ root, env }: GitRepository, commits: string[]): Promise<boolean> {
  const args = ['rev-list', '--objects', '--quiet', '--stdin', '--not', '--all'];
  return (await runGit(root, args, { env, input: `${commits.join('\n')}\n`, okCodes: [128] })).code === 0;
}

/** Fetches the commits, unless they are all here. */
export async function fetchCommits(refs: RunRefs & Remote, commits: string[]): Promise<void> {
  if (commits.length === 0 || (await hasAllObjects(refs, commits))) return;
  try {
    await gitIn(refs, [...FETCH, '--', refs.remote, ...commits]);
  } catch (error) {
    // Some servers give out commits only by the name of a ref.
    const all = [...(await listRemote(refs, refOf(refs, '*'))).keys()];
    const names = all.filter((ref) => /^(tip$|work\/|candidates\/)/.test(ref.slice(refOf(refs, '').length)));
    if (names.length > 0) await gitIn(refs, [...FETCH, '--', refs.remote, ...names]);
    if (!(await hasAllObjects(refs, commits))) throw error;
  }
}

/** An id that is the same in every clone of the remote. The first host to ask creates it. */
export async function sharedId(root: string, remote: string): Promise<string> {
  const repo = { root, remote };
  const read = async (): Promise<string | undefined> => (await listRemote(repo, ID_REF)).get(ID_REF);
  try {
    let blob = await read();
    if (blob === undefined) {
      const created = await writeBlob(repo, randomBytes(16).toString('hex'));
      blob = (await swapRemoteRef(repo, ID_REF, '', created)) ? created : await read();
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
