// From the mounts that a job should have to those that are made: at real paths, outermost first, with no repeats.
import { existsSync, lstatSync, readlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isUnder } from '../../policy/sandbox/settings';
import type { Confinement, Layout, Link, Mount } from './model';

const MAX_LINKS = 40;

function targetOf(path: string): string | undefined {
  try {
    // Most names are no links, and an error costs far more than a look.
    return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? readlinkSync(path) : undefined;
  } catch {
    return undefined;
  }
}

/** The path need not exist. */
export function followLinks(path: string): { real: string; links: Link[] } {
  const [names, links] = [path.split('/'), [] as Link[]];
  let real = '/';
  for (let name = names.shift(); name !== undefined; name = names.shift()) {
    const next = join(real, name);
    const target = links.length < MAX_LINKS ? targetOf(next) : undefined;
    if (target === undefined) {
      real = next;
    } else {
      links.push({ path: next, target });
      names.unshift(...target.split('/'));
      if (target.startsWith('/')) real = '/';
    }
  }
  return { real, links };
}

/** `mounts` are in the order of a layout. */
export const mountAt = (mounts: Mount[], path: string): Mount | undefined =>
  mounts.findLast((mount) => isUnder(mount.path, path));

const outermostFirst = (a: Mount, b: Mount): number => a.path.length - b.path.length;

export const showsRealFiles = (mount: Mount | undefined): boolean =>
  mount?.kind === 'read' || mount?.kind === 'write' || mount?.kind === 'cache';

function isNeeded(mount: Mount, around: Mount | undefined): boolean {
  if (mount.path === '/') return false;
  if (mount.kind === 'read' && (around?.kind === 'read' || (mount.isToolchain && around?.isToolchain))) return false;
  if (mount.kind === 'hidden') return existsSync(mount.path) || around?.kind === 'write';
  if (mount.kind === 'cache' && around?.kind === 'private') return existsSync(mount.path);
  // Bubblewrap can make a place for a mount anywhere but among real files.
  return existsSync(mount.path) || !(mount.kind === 'read' || mount.kind === 'write' || showsRealFiles(around));
}

/** A mount point can't be renamed. Any other folder above a hidden one could be, and would bring that into view. */
function foldersAbove(path: string, around: Mount | undefined): Mount[] {
  const parent = dirname(path);
  if (around?.kind !== 'write' || parent === around.path) return [];
  return [...foldersAbove(parent, around), ...(existsSync(parent) ? [{ kind: 'write', path: parent } as const] : [])];
}

export function layoutOf({ mounts: wanted, untrusted }: Pick<Confinement, 'mounts' | 'untrusted'>): Layout {
  const followed = wanted.map((mount) => ({ mount, ...followLinks(mount.path) }));
  const writable = [
    ...untrusted.map((folder) => followLinks(folder).real),
    ...followed.filter(({ mount }) => mount.kind === 'write').map(({ real }) => real),
  ];
  // A link that a job could have made would let it choose what the next job sees.
  const isPlanted = ({ path }: Link): boolean => writable.some((folder) => isUnder(folder, path));
  const trusted = followed.filter(({ mount, links }) => !showsRealFiles(mount) || !links.some(isPlanted));
  const byPath = new Map(trusted.map(({ mount, real }) => [real, { ...mount, path: real }]));
  const mounts: Mount[] = [];
  for (const mount of [...byPath.values()].sort(outermostFirst)) {
    const around = mountAt(mounts, dirname(mount.path));
    if (isNeeded(mount, around)) mounts.push(mount);
  }
  for (const { path } of mounts.filter(({ kind }) => kind === 'hidden'))
    mounts.push(...foldersAbove(path, mountAt(mounts.sort(outermostFirst), dirname(path))));
  mounts.sort(outermostFirst);
  const links = new Map(trusted.flatMap(({ links }) => links.map((link) => [link.path, link])));
  return { mounts, links: [...links.values()].filter(({ path }) => !showsRealFiles(mountAt(mounts, path))) };
}
