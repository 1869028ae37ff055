// How many nodes of shared runs this host takes at once.
import { ApplicationFailure } from '@temporalio/common';
import type { Operations } from './operations';

/** No stretch is this long between two errands, unless it has gone to another host. */
const IDLE_MS = 30_000;
const OFFER_AGAIN_MS = 300;

export class HostCapacity {
  /** A node keeps its place between errands, for as long as its stretch lasts. */
  private readonly executions = new Map<string, { workflow: string; seenAt: number }>();

  constructor(
    private readonly operations: Operations,
    private readonly hasClosed: (workflow: string) => Promise<unknown>,
    private readonly limit = Infinity,
  ) {}

  keep(run: string, node: string, workflow: string): void {
    if (this.limit < Infinity && workflow.includes('/node/'))
      this.executions.set(`${run} ${node}`, { workflow, seenAt: Date.now() });
  }

  /** A full host refuses, and Temporal offers the node to any host again. */
  async claim(run: string, node: string, workflow: string): Promise<void> {
    for (const [name, execution] of [...this.executions].filter(([name]) => !this.busy().includes(name))) {
      const isOver = Date.now() - execution.seenAt > IDLE_MS || (await this.hasClosed(execution.workflow));
      if (isOver && this.executions.get(name) === execution) this.executions.delete(name);
    }
    const others = new Set([...this.busy(), ...this.executions.keys()]);
    others.delete(`${run} ${node}`);
    if (others.size < this.limit) return this.keep(run, node, workflow);
    throw ApplicationFailure.create({
      message: 'This host is full.',
      type: 'HostFull',
      category: 'BENIGN',
      nextRetryDelay: OFFER_AGAIN_MS,
    });
  }

  private busy(): string[] {
    return this.operations.all().flatMap(({ run, node }) => (node === null ? [] : [`${run} ${node}`]));
  }
}
