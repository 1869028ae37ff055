// The `.git` folder that agents and checks see: a repository of its own that borrows the source's objects. It is
// what `git clone --shared` makes, less the remote, and is written anew for each checkout without starting git.
import { copyFileSync, existsSync, mkdirSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gitIn, readConfig } from '../git/git';
import { indexOf } from './private-index';
import { type Part, type Pool, readRecord, type Workspace, writeRecord } from './workspace';

/** The user's settings that it takes over: who commits, and how files are turned into blobs. */
const INHERITED =
  '^(user\\.(name|email)|core\\.(filemode|symlinks|ignorecase|precomposeunicode|autocrlf|eol)|filter\\.lfs\\..*)$';
const SHA256_LENGTH = 64;

const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;

function setting([name, value]: [string, string]): string {
  const dot = name.lastIndexOf('.');
  return `[${name.slice(0, dot)}]\n\t${name.slice(dot + 1)} = ${quoted(value)}\n`;
}

async function makeTemplate(pool: Pool, { gitDir, commit }: Part): Promise<Record<string, string>> {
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

async function templateOf(pool: Pool, workspace: Workspace, part: Part): Promise<Record<string, string>> {
  const known = readRecord(workspace, 'seeds');
  if (known?.[part.gitDir]) return known[part.gitDir]!;
  const template = await makeTemplate(pool, part);
  await writeRecord(workspace, 'seeds', { ...known, [part.gitDir]: template });
  return template;
}

/** The calls are synchronous: they are many and tiny, and a hop to the thread pool costs more than each of them. */
export async function writeRepository(pool: Pool, workspace: Workspace, part: Part): Promise<void> {
  const files = { ...(await templateOf(pool, workspace, part)), HEAD: `${part.commit}\n` };
  const folder = join(workspace.path, part.prefix, '.git');
  rmSync(folder, { recursive: true, force: true });
  for (const name of ['objects/info', 'refs', 'hooks', 'info']) mkdirSync(join(folder, name), { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  for (const name of ['shallow', 'info/exclude']) {
    if (existsSync(join(part.gitDir, name))) copyFileSync(join(part.gitDir, name), join(folder, name));
  }
  const index = indexOf(workspace, part);
  const { atime, mtime } = statSync(index);
  copyFileSync(index, join(folder, 'index'));
  utimesSync(join(folder, 'index'), atime, mtime);
}
