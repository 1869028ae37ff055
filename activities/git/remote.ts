// A git remote that carries a run between hosts. Only refs under refs/execgraph/ are written, there or here.
import { randomBytes } from 'node:crypto';
import { failed } from '../../src/errors';
import { gitIn, isRefusal, records, type Repository, type RunRefs } from './git';
import { despiteLocks, refOf } from './store';
import { inTurn } from './turns';

const ID_REF = 'refs/execgraph/id';
const PUSH = ['push', '--porcelain', '--no-verify', '--no-signed', '--no-follow-tags', '--recurse-submodules=no'];
const FETCH = ['fetch', '--no-tags', '--no-prune', '--no-write-fetch-head', '--no-recurse-submodules', '--refmap='];

export async function listRemote(
  repository: Repository,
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
  repository: Repository,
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

/** Copies refs of the run from its remote, if it has one and they are there. A name may end in `*`. */
export async function fetchRefs(refs: RunRefs, names: string[]): Promise<void> {
  const { remote } = refs;
  if (remote === undefined) return;
  const refspecs = names.map((name) => `+${refOf(refs, name)}:${refOf(refs, name)}`);
  try {
    await inTurn(`fetch ${refs.gitDir}`, () =>
      despiteLocks(refs, () => gitIn(refs, [...FETCH, '--', remote, ...refspecs])),
    );
  } catch (error) {
    if (!isRefusal(error) || !error.stderr.includes("couldn't find remote ref")) throw error;
  }
}

async function missingOf(repository: Repository, objects: string[]): Promise<string[]> {
  const output = await gitIn(repository, ['cat-file', '--batch-check'], { input: `${objects.join('\n')}\n` });
  return [...output.matchAll(/^(\w+) missing$/gm)].map(([, object = '']) => object);
}

/** Fetches those of the commits that another host made. */
export async function ensureCommits(refs: RunRefs, commits: string[]): Promise<void> {
  if (refs.remote === undefined || commits.length === 0) return;
  const missing = await missingOf(refs, commits);
  if (missing.length === 0) return;
  try {
    await gitIn(refs, [...FETCH, '--', refs.remote, ...missing]);
  } catch (error) {
    // Some servers give out commits only by the name of a ref.
    await fetchRefs(refs, ['tip', 'work/*', 'candidates/*']);
    if ((await missingOf(refs, missing)).length > 0) throw error;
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
