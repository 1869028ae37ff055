// The logs of the background services. Their writers append, so a log can be emptied under them.
import { closeSync, copyFileSync, mkdirSync, openSync, readFileSync, statSync, truncateSync } from 'node:fs';
import { dirname } from 'node:path';
import { hasCode } from '../errors';
import { tail } from '../text/excerpt';

const LIMIT_BYTES = 5 * 1024 * 1024;

const sizeOf = (file: string): number => statSync(file, { throwIfNoEntry: false })?.size ?? 0;

/** Moves the content of a full log to `<file>.1`, in place of what was there. */
export function capLog(file: string, limit = LIMIT_BYTES): void {
  if (sizeOf(file) <= limit) return;
  try {
    copyFileSync(file, `${file}.1`);
  } catch (error) {
    // On a full disk, the room matters more than the old lines.
    if (!hasCode(error, 'ENOSPC', 'EDQUOT')) throw error;
  }
  truncateSync(file);
}

/** Gives `start` a descriptor for a child's output. The previous process's log becomes `<file>.1`. */
export function withNewLog<T>(file: string, start: (output: number) => T): T {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  capLog(file, 0);
  const output = openSync(file, 'a', 0o600);
  try {
    return start(output);
  } finally {
    closeSync(output);
  }
}

/** For a message about a service that did not start. */
export const logExcerpt = (file: string): string =>
  `${tail(readFileSync(file, 'utf8').trim(), 600)}\nIts log is ${file}`;
