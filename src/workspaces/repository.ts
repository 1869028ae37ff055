// The `.git` folder that agents and checks see: a repository of its own that borrows the source's objects. It is what
// `git clone --shared` makes, with nowhere to push, and is written anew for each checkout without starting git.
import { copyFileSync, cpSync, existsSync, mkdirSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { HEADS, ORIGIN, refsUnder, TAGS } from '../git/pinned-refs';
import type { PinnedRefs } from '../policy/plan';
import { cloneSettings } from './clone-settings';
import { type Disk, probeDisk } from './disk';
import { indexOf } from './private-index';
import { sourceOf } from './source';
import type { Part, Pool, Source, Workspace } from './workspace';

type Settings = Record<string, string>;
type Files = Record<string, string>;

/**
 * The user's settings that it takes over: who commits, and how files are turned into blobs. A filter may need more of
 * the user's repository than there is here, so only that of LFS stays `required`.
 */
const INHERITED = /^(user\.|core\.precomposeunicode$|filter\.lfs\.|filter\..*\.(clean|smudge|process)$)/;
const SHA256_LENGTH = 64;
/** Nothing can be made at this path, and git's error quotes it. */
const NOWHERE = '/dev/null/a-workspace-has-nowhere-to-push/';

const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;

function settingText([name, value]: [string, string]): string {
  const [, section, subsection, key] = /^([^.]+)(?:\.(.*))?\.([^.]+)$/s.exec(name) ?? [];
  return `[${section}${subsection === undefined ? '' : ` ${quoted(subsection)}`}]\n\t${key} = ${quoted(value)}\n`;
}

function repositoryFiles({ gitDir, commit }: Part, settings: Settings, refs: [string, string][]): Files {
  const format: Settings =
    commit.length === SHA256_LENGTH
      ? { 'core.repositoryformatversion': '1', 'extensions.objectformat': 'sha256' }
      : { 'core.repositoryformatversion': '0' };
  return {
    config: Object.entries({ ...format, ...settings })
      .map(settingText)
      .join(''),
    'packed-refs': refs.map(([ref, object]) => `${object} ${ref}\n`).join(''),
    'objects/info/alternates': `${join(gitDir, 'objects')}\n`,
  };
}

/** The calls are synchronous: they are many and tiny, and a hop to the thread pool costs more than each of them. */
function writeFiles(folder: string, { gitDir }: Part, files: Files): void {
  const folders = new Set(['refs', ...Object.keys(files).map((name) => dirname(name))]);
  for (const name of folders) mkdirSync(join(folder, name), { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  if (existsSync(join(gitDir, 'shallow'))) copyFileSync(join(gitDir, 'shallow'), join(folder, 'shallow'));
}

/** A bare repository with the pinned refs, so that `git fetch origin` succeeds and moves nothing. */
export function writeOrigin(folder: string, part: Part, { refs }: PinnedRefs, originHead: string): void {
  const renamed = (from: string, to: string): [string, string][] =>
    refsUnder(refs, from).map(([name, object]) => [to + name, object]);
  writeFiles(folder, part, {
    ...repositoryFiles(part, { 'core.bare': 'true' }, [...renamed(ORIGIN, HEADS), ...renamed(TAGS, TAGS)]),
    HEAD: `ref: ${HEADS}${originHead.slice(ORIGIN.length)}\n`,
  });
}

export function originSettings(folder: string, { refs }: PinnedRefs): Settings {
  const settings: Settings = {
    'remote.origin.url': folder,
    'remote.origin.pushurl': NOWHERE,
    'remote.origin.fetch': `+${HEADS}*:${ORIGIN}*`,
  };
  for (const [name] of refsUnder(refs, HEADS)) {
    settings[`branch.${name}.remote`] = 'origin';
    settings[`branch.${name}.merge`] = HEADS + name;
  }
  return settings;
}

/** A partial clone lacks old versions of files. Git gets them on demand from where the source would. */
export function promisorSettings(root: string, { settings }: Source): Settings {
  const marked = Object.keys(settings).find((name) => name.endsWith('.promisor') && settings[name] === 'true');
  const remote = marked?.slice('remote.'.length, -'.promisor'.length) ?? settings['extensions.partialclone'];
  const url = remote && settings[`remote.${remote}.url`];
  if (!url) return {};
  const ssh = settings['core.sshcommand'];
  return {
    'remote.promisor.url': url.includes(':') ? url : resolve(root, url),
    'remote.promisor.pushurl': NOWHERE,
    'remote.promisor.promisor': 'true',
    'remote.promisor.skipfetchall': 'true',
    ...(ssh !== undefined && { 'core.sshcommand': ssh }),
  };
}

export async function writeRepository(
  pool: Pool,
  workspace: Workspace,
  part: Part,
  disk: Disk = probeDisk(workspace),
): Promise<void> {
  const source = await sourceOf(pool, workspace, part);
  const { refs, originHead } = source.pinned;
  const folder = join(workspace.path, part.prefix, '.git');
  const origin = join(folder, 'origin');
  const settings: Settings = {
    ...Object.fromEntries(Object.entries(source.settings).filter(([name]) => INHERITED.test(name))),
    ...cloneSettings(source, disk),
    'core.ignorecase': String(disk.ignoresCase),
    'gc.auto': '0',
    'submodule.active': '.',
    ...(originHead !== undefined && originSettings(origin, source.pinned)),
    ...promisorSettings(join(pool.refs.root, part.prefix), source),
    // Every address starts with the empty text, so this also turns away a push to a path or a URL.
    [`url.${NOWHERE}.pushinsteadof`]: '',
    'lfs.pushurl': `file://${NOWHERE}`,
  };
  rmSync(folder, { recursive: true, force: true });
  writeFiles(folder, part, {
    ...repositoryFiles(part, settings, Object.entries(refs)),
    HEAD: `${part.commit}\n`,
    ...(originHead !== undefined && originHead in refs && { [`${ORIGIN}HEAD`]: `ref: ${originHead}\n` }),
  });
  if (originHead !== undefined) writeOrigin(origin, part, source.pinned, originHead);
  for (const name of ['hooks', 'info']) mkdirSync(join(folder, name));
  // git-crypt's keys are copied, since `git-crypt lock` would delete the user's through a link.
  for (const name of ['git-crypt', ...(pool.forChecks ? [] : ['info/exclude'])]) {
    const path = join(part.gitDir, name);
    if (existsSync(path)) cpSync(path, join(folder, name), { recursive: true, dereference: true });
  }
  const index = indexOf(workspace, part);
  const { atime, mtime } = statSync(index);
  copyFileSync(index, join(folder, 'index'));
  utimesSync(join(folder, 'index'), atime, mtime);
}
