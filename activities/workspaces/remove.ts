import { execFile } from 'node:child_process';
import { rm } from 'node:fs/promises';
import { promisify } from 'node:util';
import { hasCode } from '../../src/errors';

export const remove = (path: string | Buffer): Promise<void> =>
  rm(path, { recursive: true, force: true, maxRetries: 2 });

/** Removes a folder even if a tool has made parts of it read-only, as Go does with its modules. */
export async function removeStubborn(folder: string): Promise<void> {
  try {
    await remove(folder);
  } catch (error) {
    if (!hasCode(error, 'EACCES', 'EPERM')) throw error;
    // Files may vanish under chmod. Whether it did enough shows in the next step.
    await promisify(execFile)('chmod', ['-R', 'u+rwX', folder]).catch(() => undefined);
    await remove(folder);
  }
}
