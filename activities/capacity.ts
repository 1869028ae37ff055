// How many nodes of shared runs this host takes at once: `execgraph worker --max-nodes`.
import { ApplicationFailure } from '@temporalio/common';
import type { Operations } from './operations';

/** A node that has had no operation here for this long has gone to another host. */
const IDLE_MS = 30_000;
const OFFER_AGAIN_MS = 300;

export const hostRefusal = (message: string): Error =>
  ApplicationFailure.create({ message, type: 'HostFull', category: 'BENIGN', nextRetryDelay: OFFER_AGAIN_MS });

export class HostCapacity {
  /** Between two operations a node still counts, for as long as its workflow is open. */
  private readonly reserved = new Map<string, { workflow: string; seenAt: number }>();

  constructor(
    private readonly operations: Operations,
    private readonly hasClosed: (workflow: string) => Promise<unknown>,
    readonly limit = Infinity,
  ) {}

  /** Only a node's own workflow reserves. A phase, which asks for the landing, stays open long after. */
  reserve(run: string, node: string, workflow: string): void {
    if (this.limit < Infinity && workflow.includes('/node/'))
      this.reserved.set(`${run} ${node}`, { workflow, seenAt: Date.now() });
  }

  /** A full host refuses, and Temporal offers the node to any host again. */
  async claim(run: string, node: string, workflow: string): Promise<void> {
    const busy = this.busyNodes();
    for (const [name, reservation] of [...this.reserved].filter(([name]) => !busy.includes(name))) {
      const isOver = Date.now() - reservation.seenAt > IDLE_MS || (await this.hasClosed(reservation.workflow));
      if (isOver && this.reserved.get(name) === reservation) this.reserved.delete(name);
    }
    const others = new Set([...this.busyNodes(), ...this.reserved.keys()]);
    others.delete(`${run} ${node}`);
    if (others.size < this.limit) return this.reserve(run, node, workflow);
    throw hostRefusal('This host is full.');
  }

  private busyNodes(): string[] {
    return this.operations.list().flatMap(({ run, node }) => (node === null ? [] : [`${run} ${node}`]));
  }
}
