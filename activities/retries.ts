// Every step is safe to repeat, so a passing failure is retried here, before Temporal or a person hears of it.
import { setTimeout as sleep } from 'node:timers/promises';
import { isUserError } from '../src/errors';
import { isRemoteError, isTimeout } from '../src/git/git';
import { diskIsFull } from '../src/os/disk';

/** A git process may be killed, or a disk be full for a moment. */
const PAUSES_MS = [50, 500, 2000];
/** A remote gets two minutes, since networks drop out for longer. */
const REMOTE_PAUSES_MS = [...PAUSES_MS, ...Array<number>(24).fill(5000)];
const DISK_POLL_MS = 1000;

export async function withRetries<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  for (let failures = 0; ; failures++) {
    try {
      return await work();
    } catch (error) {
      const pause = (isRemoteError(error) ? REMOTE_PAUSES_MS : PAUSES_MS)[failures];
      if (pause === undefined || signal?.aborted || isUserError(error)) throw error;
      // It has had its time once. A remote may come back.
      if (isTimeout(error) && !isRemoteError(error)) throw error;
      await sleep(pause, undefined, { signal });
    }
  }
}

/** Waits out a full disk, with no limit. Giving up would cost a finished call, whose work could not be saved. */
export async function withDiskSpace<T>(work: () => Promise<T>, signal: AbortSignal): Promise<T> {
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (!diskIsFull()) throw error;
      while (diskIsFull()) await sleep(DISK_POLL_MS, undefined, { signal });
    }
  }
}
