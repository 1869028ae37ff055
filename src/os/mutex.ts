/** Runs this process's tasks one at a time, in order. Between processes, use `file-lock.ts`. */
export class Mutex {
  private last: Promise<void> = Promise.resolve();

  /** If `signal` aborts while the task waits, this rejects at once and the task never runs. */
  run<T>(task: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const giveUp = (): void => reject(signal?.reason as Error);
      signal?.addEventListener('abort', giveUp);
      const start = (): Promise<T> => {
        signal?.removeEventListener('abort', giveUp);
        signal?.throwIfAborted();
        return task();
      };
      this.last = this.last.then(start).then(resolve, reject);
    });
  }
}
