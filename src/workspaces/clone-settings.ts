// Our git commands run in the user's repository, for its objects and its filters. This hides from them what else is set
// there that would change a file's bytes or mode, since a clone would not have it.
import { existsSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { shellWord } from '../text/escape';
import type { Disk } from './disk';
import { indexOf } from './private-index';
import type { Part, Pool, Source, Workspace } from './workspace';

/** How files are written in a clone on this disk. */
export function cloneSettings({ global }: Source, disk: Disk): Record<string, string> {
  return {
    'core.filemode': String(disk.hasRunBit),
    'core.symlinks': disk.hasLinks ? (global['core.symlinks'] ?? 'true') : 'false',
    'core.autocrlf': global['core.autocrlf'] ?? 'false',
    'core.eol': global['core.eol'] ?? 'native',
  };
}

/** No setting turns `info/attributes` off. So git gets a folder of links to all else, as from `git-new-workdir`. */
function withoutAttributes(workspace: Workspace, part: Part): string {
  const folder = indexOf(workspace, part, 'repository');
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(join(folder, 'info'), { recursive: true });
  writeFileSync(join(folder, 'HEAD'), `${part.commit}\n`);
  const names = readdirSync(part.gitDir).filter((name) => name !== 'HEAD' && name !== 'info');
  for (const name of [...names, 'info/exclude']) symlinkSync(join(part.gitDir, name), join(folder, name));
  return folder;
}

/**
 * Git starts a filter in the workspace, where `./filter.sh` or `python -m filter` would run a job's code outside its
 * sandbox. So the user's filters start in their checkout. LFS and git-crypt load nothing from there.
 */
function filtersInCheckout({ settings }: Source, root: string): Record<string, string> {
  const filters = Object.entries(settings).filter(
    ([name, command]) => /^filter\.(?!lfs\.|git-crypt).*\.(clean|smudge|process)$/.test(name) && command.trim() !== '',
  );
  // Only `process` gets no `%f`.
  const folderFor = (name: string): string => shellWord(name.endsWith('.process') ? root : root.replaceAll('%', '%%'));
  return Object.fromEntries(filters.map(([name, command]) => [name, `cd ${folderFor(name)} || exit; ${command}`]));
}

export async function withCloneSettings(
  pool: Pool,
  workspace: Workspace,
  part: Part,
  source: Source,
  disk: Disk,
): Promise<Part> {
  const filters = filtersInCheckout(source, pool.refs.root);
  const movesFilters = Object.keys(filters).length > 0 && (await pool.isConfined?.());
  const settings = {
    ...cloneSettings(source, disk),
    ...(movesFilters && filters),
  };
  if (source.settings['core.attributesfile'] !== source.global['core.attributesfile']) {
    const configHome = (pool.refs.env ?? process.env).XDG_CONFIG_HOME || '~/.config';
    settings['core.attributesfile'] = source.global['core.attributesfile'] ?? `${configHome}/git/attributes`;
  }
  // What another host added is on the run's remote, which need not be the one that LFS asks first.
  if (pool.refs.remote !== undefined) settings['lfs.remote.searchall'] = 'true';
  const standIn = existsSync(join(part.gitDir, 'info/attributes')) ? withoutAttributes(workspace, part) : undefined;
  // LFS would otherwise make its first folder in the stand-in, and new objects would go with the workspace.
  if (standIn) settings['lfs.storage'] = resolve(part.gitDir, source.settings['lfs.storage'] ?? 'lfs');
  return { ...part, standIn, config: Object.entries(settings).map(([name, value]) => `${name}=${value}`) };
}
