// Commands on a git remote that hosts share runs through. Only refs under refs/execgraph/ are written, there or here.
import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { failed } from '../errors';
import type { PinnedRefs } from '../policy/plan';
import { commitDocuments } from './documents';
import { gitIn, type GitRepository, isRefusal, readConfig, records, runGit, type RunRefs } from './git';
import { HEADS, missingObjects, replaceMissing } from './pinned-refs';
import { refOf, retryOnRefLocks } from './refs';

const ID_REF = 'refs/execgraph/id';
const MAX_FETCHES = 10;
const PUSH = ['push', '--porcelain', '--no-verify', '--no-signed', '--no-follow-tags', '--recurse-submodules=no'];
export const FETCH = [
  'fetch',
  '--no-tags',
  '--no-prune',
  '--no-write-fetch-head',
  '--no-recurse-submodules',
  '--refmap=',
];

/** A repository, and the name or address of one of its remotes. */
export type Remote = GitRepository & { remote: string };

export async function listRemote(repo: Remote, pattern: string): Promise<Map<string, string>> {
  const output = await gitIn(repo, ['ls-remote', '--refs', '--', repo.remote, pattern]);
  return new Map(records(output, '\n').map((line) => line.split('\t').reverse() as [string, string]));
}

/** Logs in as a push does, and sends nothing. */
export async function tryPush(repo: Remote, refspec: string): Promise<void> {
  await gitIn(repo, [...PUSH, '--dry-run', '--force', '--', repo.remote, refspec]);
}

export async function forcePush(repo: Remote, refspecs: string[]): Promise<void> {
  if (refspecs.length > 0) await gitIn(repo, [...PUSH, '--force', '--', repo.remote, ...refspecs]);
}

/** Uploads the LFS objects of a commit, before a ref to it is pushed. LFS leaves that to a hook, and hooks are off. */
export async function pushLargeFiles(refs: RunRefs & Remote, commit: string): Promise<void> {
  const settings = await readConfig(refs, '^(lfs\\.storage|filter\\.lfs\\.(clean|process))$');
  const hasFilter = settings.has('filter.lfs.clean') || settings.has('filter.lfs.process');
  if (!hasFilter || !existsSync(resolve(refs.gitDir, settings.get('lfs.storage') ?? 'lfs', 'objects'))) return;
  // Locks guard branches, and this writes none. To ask for them can also write to the user's config.
  await gitIn(refs, ['lfs', 'push', '--', refs.remote, commit], { config: ['lfs.locksverify=false'] });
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

/**
 * The pinned refs, with the objects that this host lacks fetched. For one that only the first host has, such as a
 * commit that was never pushed, the remote's branch or tag of that name stands in. If there is none, it is left out.
 */
export async function fetchPinned(refs: RunRefs & Remote, pinned: PinnedRefs): Promise<PinnedRefs> {
  const lacking = await missingObjects(refs, Object.values(pinned.refs));
  if (lacking.size === 0) return pinned;
  const there = await listRemote(refs, 'refs/*');
  const counterpart = (ref: string): string | undefined => there.get(ref.replace(/^refs\/remotes\/[^/]+\//, HEADS));
  const all = Object.entries(pinned.refs);
  // Any server gives out the tips that it lists, and a branch that has moved on brings its earlier commits.
  const tips = all.flatMap(([ref, object]) => (lacking.has(object) && counterpart(ref)) || []);
  await fetchCommits(refs, [...new Set(tips)]);
  return replaceMissing(pinned, await missingObjects(refs, [...lacking]), counterpart);
}

/** An id that is the same in every clone of the remote. The first host to ask creates it. */
export async function sharedId(root: string, remote: string): Promise<string> {
  const repo = { root, remote };
  const read = async (): Promise<string | undefined> => (await listRemote(repo, ID_REF)).get(ID_REF);
  try {
    let object = await read();
    if (object === undefined) {
      const created = await commitDocuments(repo, 'The id of this repository', { id: randomBytes(16).toString('hex') });
      object = (await swapRemoteRef(repo, ID_REF, '', created)) ? created : await read();
    }
    if (object === undefined) throw failed(`${ID_REF} was deleted from ${remote} just as it was made. Try again.`);
    // The hash of random text is as good an id as the text, and needs no fetch.
    return object.slice(0, 16);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    throw failed(
      `Can't use the git remote ${remote}. Check that you can fetch from it and push to it.\n${error.stderr}`,
    );
  }
}
