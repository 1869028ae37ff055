// The `.git` folder that agents and checks see: a repository of its own that borrows the source's objects. It is
// what `git clone --shared` makes, less the remote, and is written anew for each checkout without starting git.
import { copyFile, mkdir, stat, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ifPresent } from '../git/files';
import { gitIn, readConfig } from '../git/git';
import { indexOf } from './private-index';
import { remove } from './remove';
import { type Part, type Pool, readRecord, type Workspace, writeRecord } from './workspace';

/** Who commits, and how files are turned into blobs. */
const INHERITED =
  '^(user\\.(name|email)|core\\.(filemode|symlinks|ignorecase|precomposeunicode|autocrlf|eol)|filter\\.lfs\\..*)$';
const SHA256_LENGTH = 64;

const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;

function setting([name, value]: [string, string]): string {
  const dot = name.lastIndexOf('.');
  return `[${name.slice(0, dot)}]\n\t${name.slice(dot + 1)} = ${quoted(value)}\n`;
}

async function makeSeed(pool: Pool, { gitDir, commit }: Part): Promise<Record<string, string>> {
  const { env } = pool.refs;
  const [settings, tags] = await Promise.all([
    readConfig(pool.refs, INHERITED),
    // Builds read their version from tags.
    gitIn({ root: gitDir, env }, ['for-each-ref', '--format=%(objectname) %(refname)', 'refs/tags/'], {
      variables: { GIT_DIR: gitDir, GIT_WORK_TREE: gitDir },
    }),
  ]);
  settings.set('core.repositoryformatversion', commit.length === SHA256_LENGTH ? '1' : '0');
  if (commit.length === SHA256_LENGTH) settings.set('extensions.objectformat', 'sha256');
  settings.set('gc.auto', '0').set('submodule.active', '.');
  return {
    config: [...settings].map(setting).join(''),
    'packed-refs': tags && `${tags}\n`,
    'objects/info/alternates': `${join(gitDir, 'objects')}\n`,
  };
}

async function seedOf(pool: Pool, workspace: Workspace, part: Part): Promise<Record<string, string>> {
  const seeds = await readRecord(workspace, 'seeds');
  const known = seeds?.[part.gitDir];
  if (known) return known;
  const seed = await makeSeed(pool, part);
  await writeRecord(workspace, 'seeds', { ...seeds, [part.gitDir]: seed });
  return seed;
}

export async function writeRepository(pool: Pool, workspace: Workspace, part: Part): Promise<void> {
  const folder = join(workspace.path, part.prefix, '.git');
  const index = indexOf(workspace, part);
  const [seed, { atime, mtime }] = await Promise.all([seedOf(pool, workspace, part), stat(index), remove(folder)]);
  await Promise.all(
    ['objects/info', 'refs', 'hooks', 'info'].map((name) => mkdir(join(folder, name), { recursive: true })),
  );
  await Promise.all([
    ...Object.entries({ ...seed, HEAD: `${part.commit}\n` }).map(([name, text]) => writeFile(join(folder, name), text)),
    ...['shallow', 'info/exclude'].map((name) => ifPresent(copyFile(join(part.gitDir, name), join(folder, name)))),
    copyFile(index, join(folder, 'index')).then(() => utimes(join(folder, 'index'), atime, mtime)),
  ]);
}
