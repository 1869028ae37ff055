// What the disk under a workspace can hold. The user's checkout may be on another, as under WSL, so its settings don't tell.
import { chmodSync, existsSync, mkdirSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { hasCode } from '../errors';
import type { Workspace } from './workspace';

export interface Disk {
  /** The mode that a new folder gets. */
  folderMode: number;
  hasRunBit: boolean;
  hasLinks: boolean;
  ignoresCase: boolean;
}

function isSupported(operation: () => void): boolean {
  try {
    operation();
    return true;
  } catch (error) {
    if (hasCode(error, 'EPERM', 'ENOTSUP', 'ENOSYS')) return false;
    throw error;
  }
}

/** Finds out by trying, as `git clone` does. */
export function probeDisk({ parentDir }: Workspace): Disk {
  const folder = join(parentDir, 'probe');
  const file = join(folder, 'file');
  const canRun = (): boolean => (statSync(file).mode & 0o100) !== 0;
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  writeFileSync(file, '');
  const disk = {
    folderMode: statSync(folder).mode,
    hasRunBit: !canRun() && isSupported(() => chmodSync(file, 0o700)) && canRun(),
    hasLinks: isSupported(() => symlinkSync('file', join(folder, 'link'))),
    ignoresCase: existsSync(join(folder, 'FILE')),
  };
  rmSync(folder, { recursive: true });
  return disk;
}
