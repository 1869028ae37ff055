import { statfsSync } from 'node:fs';
import { stateDir } from './paths';

/** With less than this, hardly any step can be completed. */
const FULL_BELOW_BYTES = 1024 * 1024;

/** Whether the disk that holds the server's database, the workspaces and the logs is full. */
export function diskIsFull(): boolean {
  try {
    const { blocks, bavail, bsize } = statfsSync(stateDir());
    // Some file systems give no figures.
    return blocks > 0 && bavail * bsize < FULL_BELOW_BYTES;
  } catch {
    return false;
  }
}

export const diskFullMessage = (): string | undefined =>
  diskIsFull() ? `The disk that holds ${stateDir()} is full. The run goes on once there is room.` : undefined;
