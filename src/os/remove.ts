import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { promisify } from 'node:util';

export const remove = (path: string | Buffer): Promise<void> =>
  rm(path, { recursive: true, force: true, maxRetries: 2 });

/** Removes a folder even if a tool has made parts of it read-only, as Go does with its modules. */
export async function removeTree(folder: string): Promise<void> {
  if (!existsSync(folder)) return remove(folder);
  try {
    // On a large tree this is several times faster than Node, and does not hold up the worker.
    await promisify(execFile)('rm', ['-rf', '--', folder]);
  } catch {
    // Files may vanish under chmod. Whether it did enough shows in the next step.
    await promisify(execFile)('chmod', ['-R', 'u+rwX', folder]).catch(() => undefined);
    await remove(folder);
  }
}
