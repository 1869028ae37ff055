import { sharedId } from '../git/refs';
import type { Worker } from '@temporalio/worker';
import { hostQueue, type Repository, sharedQueue } from '../store/repository';
import { rememberRemote } from '../store/sharing';

/** The task queues that one process polls: its host's, and one for each remote through which runs are shared. */
export class Queues {
  private readonly polled = new Map<string, Promise<{ worker: Worker; ended: Promise<void> }>>();
  private readonly queueOfRemote = new Map<string, string>();

  constructor(
    private readonly repo: Repository,
    private readonly workerOn: (taskQueue: string) => Promise<Worker>,
    private readonly onFailure: (error: unknown) => void,
  ) {}

  remotes(): string[] {
    return [...this.queueOfRemote.keys()];
  }

  pollHost(): Promise<void> {
    return this.poll(hostQueue(this.repo));
  }

  async pollRemote(remote: string): Promise<void> {
    const queue = this.queueOfRemote.get(remote) ?? sharedQueue(await sharedId(this.repo.root, remote));
    this.queueOfRemote.set(remote, queue);
    rememberRemote(this.repo, remote);
    await this.poll(queue);
  }

  /** Activities are told that the worker is shutting down. They leave their jobs for the next one to adopt. */
  async stop(): Promise<void> {
    const stopping = [...this.polled.values()].map(async (polling) => {
      const { worker, ended } = await polling;
      if (worker.getState() === 'RUNNING') worker.shutdown();
      await ended;
    });
    await Promise.allSettled(stopping);
  }

  private async poll(queue: string): Promise<void> {
    if (!this.polled.has(queue)) {
      const polling = this.workerOn(queue).then((worker) => ({ worker, ended: worker.run().catch(this.onFailure) }));
      this.polled.set(queue, polling);
      polling.catch(this.onFailure);
    }
    await this.polled.get(queue);
  }
}
