// How many nodes of shared runs this host takes at once.
import { ApplicationFailure } from '@temporalio/activity';
import type { Errands } from './errands';

/** A node counts from its claim, since its first errand arrives a moment later. */
const CLAIM_MS = 1500;

export class Places {
  private readonly claims = new Map<string, number>();

  constructor(
    private readonly errands: Errands,
    private readonly limit = Infinity,
  ) {}

  /** A full host refuses, and Temporal offers the node to any host again. */
  claim(run: string, node: string): void {
    for (const [name, at] of this.claims) if (Date.now() - at > CLAIM_MS) this.claims.delete(name);
    const busy = this.errands.all().flatMap((errand) => (errand.node === null ? [] : [`${errand.run} ${errand.node}`]));
    const others = new Set([...busy, ...this.claims.keys()]);
    others.delete(`${run} ${node}`);
    if (others.size >= this.limit)
      throw ApplicationFailure.create({ message: 'This host is full.', type: 'HostFull', nextRetryDelay: 200 });
    this.claims.set(`${run} ${node}`, Date.now());
  }
}
