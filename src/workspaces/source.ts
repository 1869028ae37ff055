// What a workspace takes from a repository whose objects it borrows, besides those. It is read when the workspace is made.
import { gitIn, type GitOptions, records } from '../git/git';
import { pinRefs, TAGS } from '../git/pinned-refs';
import { fetchPinned } from '../git/remote';
import type { PinnedRefs } from '../policy/plan';
import { type Part, type Pool, readRecord, type Source, type Workspace, writeRecord } from './workspace';

const SETTINGS =
  '^(user\\.(name|email)|core\\.(autocrlf|eol|symlinks|attributesfile|precomposeunicode|sshcommand)|filter\\..*|' +
  'lfs\\.storage|extensions\\.partialclone|remote\\..*\\.(url|promisor|partialclonefilter))$';

async function readSettings(pool: Pool, options?: GitOptions): Promise<Omit<Source, 'pinned'>> {
  const args = ['config', '-z', '--show-scope', '--get-regexp', SETTINGS];
  const output = await gitIn(pool.refs, args, { ...options, okCodes: [1] });
  const found: Omit<Source, 'pinned'> = { settings: {}, global: {} };
  for (const [, scope, name = '', value = 'true'] of output.matchAll(/(\w+)\0([^\n\0]+)(?:\n([^\0]*))?\0/g)) {
    found.settings[name] = value;
    if (scope !== 'local' && scope !== 'worktree') found.global[name] = value;
  }
  return found;
}

async function projectRefs({ refs, base, pinned }: Pool): Promise<PinnedRefs> {
  // A run that an older release started has pinned nothing.
  if (!pinned) return pinRefs(refs, base);
  return refs.remote === undefined ? pinned : fetchPinned({ ...refs, remote: refs.remote }, pinned);
}

async function readProject(pool: Pool): Promise<Source> {
  const [settings, pinned] = await Promise.all([readSettings(pool), projectRefs(pool)]);
  return { ...settings, pinned };
}

async function readSubmodule(pool: Pool, gitDir: string, project: Source): Promise<Source> {
  const options = { variables: { GIT_DIR: gitDir, GIT_WORK_TREE: gitDir } };
  const [{ settings, global }, tags] = await Promise.all([
    readSettings(pool, options),
    // Builds read their version from tags.
    gitIn(pool.refs, ['for-each-ref', '--format=%(refname) %(objectname)', TAGS], options),
  ]);
  const identity = Object.entries(project.settings).filter(([name]) => name.startsWith('user.'));
  const refs = Object.fromEntries(records(tags, '\n').map((line) => line.split(' ') as [string, string]));
  return { settings: { ...Object.fromEntries(identity), ...settings }, global, pinned: { refs } };
}

export async function sourceOf(pool: Pool, workspace: Workspace, { gitDir }: Pick<Part, 'gitDir'>): Promise<Source> {
  const known = readRecord(workspace, 'sources')?.[gitDir];
  if (known) return known;
  const source = await (gitDir === pool.refs.gitDir
    ? readProject(pool)
    : readSubmodule(pool, gitDir, await sourceOf(pool, workspace, pool.refs)));
  await writeRecord(workspace, 'sources', { ...readRecord(workspace, 'sources'), [gitDir]: source });
  return source;
}
