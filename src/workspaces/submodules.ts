// Where a submodule's commit comes from: the user's own copy if that has it, else its URL.
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { failed } from '../errors';
import { git, type GitOptions, isRefusal, readConfig } from '../git/git';
import { isInside } from '../os/files';
import { shellWord } from '../text/escape';
import { safeKey } from '../text/key';
import type { Part, Pool } from './workspace';

export interface Submodule {
  parent: Part;
  path: string;
  commit: string;
}

// A submodule's git folder may name a work tree that is gone.
const within = (pool: Pool, gitDir: string): GitOptions => ({
  env: pool.refs.env,
  variables: { GIT_DIR: gitDir, GIT_WORK_TREE: pool.dir },
});

/** The git folder that `place` is or points to, if it has the commit. */
async function gitDirWithCommit(pool: Pool, place: string, commit: string): Promise<string | undefined> {
  if (!existsSync(place)) return undefined;
  const args = ['rev-parse', '--path-format=absolute', '--git-common-dir', '--verify', '--quiet', `${commit}^{commit}`];
  const [gitDir, found] = (await git(pool.dir, args, { ...within(pool, place), okCodes: [1, 128] })).split('\n');
  return found === commit ? gitDir : undefined;
}

/** A URL that starts with `./` or `../` is relative to that of the repository around it. */
function resolveUrl(url: string, around: string): string {
  if (!/^\.\.?\//.test(url)) return url;
  const [, host = '', path = ''] = /^(\w+:\/\/[^/]*|[^/]+:)?(.*)$/s.exec(around) ?? [];
  return host + posix.join(path, url);
}

async function download(pool: Pool, url: string, commit: string): Promise<string> {
  const cache = join(pool.dir, 'modules', safeKey(url));
  return pool.locks.downloading.run(async () => {
    if (await gitDirWithCommit(pool, cache, commit)) return cache;
    if (!existsSync(cache)) {
      await mkdir(join(pool.dir, 'modules'), { recursive: true });
      const fresh = await mkdtemp(`${cache}.`);
      await git(fresh, ['init', '--bare', '--template=', `--object-format=${commit.length > 40 ? 'sha256' : 'sha1'}`]);
      await git(fresh, ['config', 'remote.origin.url', url]);
      await rename(fresh, cache);
    }
    // As in `git submodule`: a URL from a repository's files may use only the protocols that are safe for that.
    const variables = { GIT_DIR: cache, GIT_PROTOCOL_FROM_USER: '0' };
    await git(cache, ['fetch', '--no-tags', '--no-write-fetch-head', 'origin', commit], {
      env: pool.refs.env,
      variables,
    });
    return cache;
  });
}

/** The part for a submodule, or undefined for one that git itself would leave empty. */
export async function findSubmodule(pool: Pool, { parent, path, commit }: Submodule): Promise<Part | undefined> {
  const prefix = `${parent.prefix}${path}/`;
  const own = await gitDirWithCommit(pool, join(pool.refs.root, prefix, '.git'), commit);
  if (own) return { prefix, gitDir: own, commit };

  const source = { root: pool.dir, env: pool.refs.env };
  const options = within(pool, parent.gitDir);
  const declared = await readConfig(source, '^submodule\\.', [`--blob=${parent.commit}:.gitmodules`], options);
  const section = [...declared]
    .find(([key, value]) => key.endsWith('.path') && value === path)?.[0]
    .slice(0, -'.path'.length);
  if (section === undefined) return undefined;
  const settings = new Map([...declared, ...(await readConfig(source, '^(submodule|remote)\\.', [], options))]);
  if (settings.get(`${section}.update`) === 'none') return undefined;

  const modules = join(parent.gitDir, 'modules');
  const name = section.slice('submodule.'.length);
  const kept = isInside(modules, name) && (await gitDirWithCommit(pool, join(modules, name), commit));
  if (kept) return { prefix, gitDir: kept, commit };

  const around = settings.get('remote.origin.url') ?? join(pool.refs.root, parent.prefix);
  try {
    return {
      prefix,
      gitDir: await download(pool, resolveUrl(settings.get(`${section}.url`) ?? '', around), commit),
      commit,
    };
  } catch (error) {
    if (!isRefusal(error)) throw error;
    throw failed(
      `Can't get commit ${commit} of the submodule ${parent.prefix}${path}. Run \`git submodule update --init --recursive\`, ` +
        `or leave it empty with \`git config ${shellWord(`${section}.update`)} none\`.\n${error.stderr}`,
    );
  }
}
