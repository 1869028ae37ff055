// Side work: what an agent stashed, or committed and then left by switching branches. It is in the workspace's `.git`
// alone, which the next checkout replaces. That folder is the agent's, so it is read as files and git never runs in it.
import { lstatSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { changesBetween, type FileChange } from '../git/contents';
import { gitIn, isRefusal, records } from '../git/git';
import { hasRealFolder, writeRealFile } from '../os/files';
import { revertFiles } from './tracked';
import { type Pool, readRecord, requireReady, type Workspace } from './workspace';

const ID = '[0-9a-f]{40,64}';

function textOf(path: string): string {
  const file = lstatSync(path, { throwIfNoEntry: false });
  if (file?.isDirectory())
    return readdirSync(path)
      .map((name) => textOf(join(path, name)))
      .join('');
  return file?.isFile() ? readFileSync(path, 'utf8') : '';
}

/** The commits that may be side work, and the one that the workspace's files go on from. */
function readTips(pool: Pool, workspace: Workspace): { tips: string[]; head: string } {
  const { commit } = requireReady(workspace);
  const ids = (name: string, pattern: string): string[] =>
    [...textOf(join(workspace.path, '.git', name)).matchAll(new RegExp(pattern, 'gm'))].map(([, id = '']) => id);
  const head = ids('logs/HEAD', `^${ID} (${ID}) `).at(-1) ?? commit;
  const pinned = Object.values(readRecord(workspace, 'sources')?.[pool.refs.gitDir]?.pinned.refs ?? {});
  const known = new Set([commit, head, ...pinned]);
  const found = [
    ...ids('logs/HEAD', `^(${ID}) .*\\tcheckout: moving from `),
    ...ids('packed-refs', `^(${ID}) refs/heads/`),
    ...ids('refs/heads', `^(${ID})$`),
    ...ids('logs/refs/stash', `^${ID} (${ID}) `),
  ];
  return { tips: [...new Set(found)].filter((id) => !known.has(id)), head };
}

/** Removes what would lead git from the workspace's objects to another repository's, or keep it waiting. */
function keepOwnObjects({ refs }: Pool, { path }: Workspace): void {
  const clear = (folder: string): void => {
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      if (entry.isDirectory()) clear(join(folder, entry.name));
      else if (!entry.isFile()) rmSync(join(folder, entry.name));
    }
  };
  clear(join(path, '.git/objects'));
  writeRealFile(path, '.git/objects/info/alternates', `${join(refs.gitDir, 'objects')}\n`);
}

/** Git takes a loose object's name on trust. A false one would damage the user's repository. */
async function requireTrueNames({ refs }: Pool, pack: string): Promise<void> {
  await gitIn(refs, ['verify-pack', `${pack}.idx`]).catch((error: unknown) => {
    if (isRefusal(error)) for (const ending of ['idx', 'pack', 'rev']) rmSync(`${pack}.${ending}`, { force: true });
    throw error;
  });
}

/** Copies the side work that the user's repository lacks into it, and returns its commits. The caller gives them refs. */
export async function importSideWork(pool: Pool, workspace: Workspace): Promise<string[]> {
  if (!hasRealFolder(workspace.path, '.git/objects')) return [];
  const { tips, head } = readTips(pool, workspace);
  if (tips.length === 0) return [];
  keepOwnObjects(pool, workspace);
  // Quoted, since the variable holds a list.
  const objects = `"${join(workspace.path, '.git', 'objects').replace(/["\\]/g, '\\$&')}"`;
  const run = (args: string[], input: string[]): Promise<string> =>
    gitIn(pool.refs, args, {
      input: `${input.join('\n')}\n`,
      variables: { GIT_ALTERNATE_OBJECT_DIRECTORIES: objects },
    });
  const listed = await run(
    ['rev-list', '--ignore-missing', '--parents', '--stdin', '--not', '--all'],
    [...tips, `^${head}`],
  );
  const rows = records(listed, '\n').map((row) => row.split(' '));
  const [commits, parents] = [new Set(rows.map(([id]) => id)), new Set(rows.flatMap((row) => row.slice(1)))];
  const side = tips.filter((id) => commits.has(id) && !parents.has(id));
  if (side.length === 0) return [];
  const stem = join(pool.refs.gitDir, 'objects', 'pack', 'pack');
  const revisions = [...side, `^${requireReady(workspace).commit}`];
  for (const name of records(await run(['pack-objects', '--revs', '--quiet', '--non-empty', stem], revisions), '\n'))
    await requireTrueNames(pool, `${stem}-${name}`);
  return side;
}

/** Writes side work into the workspace, in the files that the agent has not changed there. `tree` is its snapshot. */
export async function restoreSideWork(
  pool: Pool,
  workspace: Workspace,
  tree: string,
  commits: string[],
): Promise<void> {
  const { refs } = pool;
  const start = requireReady(workspace).commit;
  const changed = new Set((await changesBetween(refs, start, tree)).map(({ path }) => path));
  const restore = (from: string, changes: FileChange[]): Promise<void> =>
    revertFiles(
      pool,
      workspace,
      from,
      changes.filter(({ path }) => !changed.has(path)),
    );
  for (const commit of commits) {
    const fork = await gitIn(refs, ['merge-base', start, commit], { okCodes: [1] });
    if (fork === start) await restore(commit, await changesBetween(refs, commit, start));
    // A stash keeps untracked files in its third parent.
    const untracked = await gitIn(refs, ['rev-parse', '--verify', '--quiet', `${commit}^3`], { okCodes: [1] });
    const paths = untracked ? records(await gitIn(refs, ['ls-tree', '-r', '-z', '--name-only', untracked])) : [];
    await restore(
      untracked,
      paths.map((path) => ({ path, kind: 'deleted' })),
    );
  }
}
