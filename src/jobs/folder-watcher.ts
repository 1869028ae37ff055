// Waiting for a job's records to change.
import { type FSWatcher, watch } from 'node:fs';

/** The system does not report every change, and a process can die without changing a file. */
const POLL_MS = 200;

export class FolderWatcher {
  private readonly watcher?: FSWatcher;
  private wake?: () => void;

  constructor(
    dir: string,
    private readonly signal?: AbortSignal,
  ) {
    try {
      // Output changes far too often to wake anyone for.
      this.watcher = watch(dir, (_event, name) => name?.endsWith('.json') && this.notify()).on('error', this.notify);
    } catch {
      // The system has run out of watches; the poll alone will do.
    }
    signal?.addEventListener('abort', this.notify);
  }

  readonly notify = (): void => this.wake?.();

  /** Returns at the next change or after `ms`. Throws the signal's reason once that has aborted. */
  async next(ms = POLL_MS): Promise<void> {
    this.signal?.throwIfAborted();
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      this.wake = resolve;
      timer = setTimeout(resolve, ms);
    });
    clearTimeout(timer);
    this.signal?.throwIfAborted();
  }

  close(): void {
    this.watcher?.close();
    this.signal?.removeEventListener('abort', this.notify);
  }
}
