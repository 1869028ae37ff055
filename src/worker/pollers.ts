import type { Worker } from '@temporalio/worker';

/** A Temporal worker for each task queue of this process: the host's, and one for each remote that shares runs. */
export class Pollers {
  private readonly polled = new Map<string, Promise<{ worker: Worker; ended: Promise<void> }>>();

  constructor(
    private readonly workerOn: (taskQueue: string) => Promise<Worker>,
    private readonly onFailure: (error: unknown) => void,
  ) {}

  /** Activities are told that the worker is shutting down. They leave their jobs for the next one to adopt. */
  async stop(): Promise<void> {
    const stopping = [...this.polled.values()].map(async (polling) => {
      const { worker, ended } = await polling;
      if (worker.getState() === 'RUNNING') worker.shutdown();
      await ended;
    });
    await Promise.allSettled(stopping);
  }

  async poll(queue: string): Promise<void> {
    if (!this.polled.has(queue)) {
      const polling = this.workerOn(queue).then((worker) => ({ worker, ended: worker.run().catch(this.onFailure) }));
      this.polled.set(queue, polling);
      polling.catch(this.onFailure);
    }
    await this.polled.get(queue);
  }
}
