// Bubblewrap's arguments for a layout, and the folders that it needs first.
import { existsSync, lstatSync, mkdirSync, readlinkSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { hasCode } from '../../errors';
import { makeRealFolder } from '../../os/files';
import { mountAt } from './layout';
import type { Layout, Mount } from './model';

const ISOLATION = ['--unshare-all', '--unshare-user', '--cap-drop', 'ALL', '--new-session', '--die-with-parent'];

interface Options {
  withOverlays: boolean;
  dropsWrites: boolean;
}

const filesIn = (store: string): string => join(store, 'files');
const workIn = (store: string): string => join(store, 'work');

function argumentsOf(mount: Mount, { withOverlays, dropsWrites }: Options): string[] {
  const { path } = mount;
  switch (mount.kind) {
    case 'read':
      return ['--ro-bind', path, path];
    case 'write':
      return ['--bind', path, path];
    case 'hidden':
    case 'temporary':
      return ['--tmpfs', path];
    case 'private':
    case 'cache': {
      const files = filesIn(mount.store);
      const real = mount.kind === 'cache' && existsSync(path) ? ['--overlay-src', path] : [];
      if (withOverlays && dropsWrites) return [...real, '--overlay-src', files, '--tmp-overlay', path];
      if (withOverlays && real.length > 0) return [...real, '--overlay', files, workIn(mount.store), path];
      return mount.isToolchain ? ['--ro-bind', path, path] : ['--bind', files, path];
    }
  }
}

/** Where a path inside the sandbox is kept outside, if it is in a store. */
function placeInStore({ mounts }: Layout, path: string): { root: string; name: string } | undefined {
  const around = mountAt(mounts, dirname(path));
  return around && 'store' in around ? { root: filesIn(around.store), name: relative(around.path, path) } : undefined;
}

export function bubblewrapArguments(layout: Layout, options: Options): string[] {
  const { mounts, links } = layout;
  const readOnly = [...mounts.filter(({ kind }) => kind === 'hidden').map(({ path }) => path), '/'];
  return [
    ...[...ISOLATION, '--dev', '/dev', '--proc', '/proc', '--chdir', '/'],
    ...mounts.flatMap((mount) => argumentsOf(mount, options)),
    ...links.flatMap(({ path, target }) => (placeInStore(layout, path) ? [] : ['--symlink', target, path])),
    ...readOnly.flatMap((path) => ['--remount-ro', path]),
  ];
}

/** Puts a file, or a link to `target`, in place of whatever else is there. */
function makeEntry(root: string, name: string, target?: string): void {
  makeRealFolder(root, dirname(name));
  const path = join(root, name);
  const found = lstatSync(path, { throwIfNoEntry: false });
  if (target === undefined ? found?.isFile() : found?.isSymbolicLink() && readlinkSync(path) === target) return;
  if (found) rmSync(path, { recursive: true, force: true });
  try {
    if (target === undefined) writeFileSync(path, '', { flag: 'wx' });
    else symlinkSync(target, path);
  } catch (error) {
    // Checks that share a workspace start at the same moment.
    if (!hasCode(error, 'EEXIST')) throw error;
  }
}

/** Bubblewrap would make its own mount points in a store, but would follow any link that an earlier job left there. */
export function prepareStores(layout: Layout): void {
  for (const mount of layout.mounts) {
    for (const folder of 'store' in mount ? [filesIn(mount.store), workIn(mount.store)] : [])
      mkdirSync(folder, { recursive: true, mode: 0o700 });
    const place = placeInStore(layout, mount.path);
    if (!place) continue;
    const isFile = (mount.kind === 'read' || mount.kind === 'write') && !statSync(mount.path).isDirectory();
    (isFile ? makeEntry : makeRealFolder)(place.root, place.name);
  }
  for (const { path, target } of layout.links) {
    const place = placeInStore(layout, path);
    if (place) makeEntry(place.root, place.name, target);
  }
}
