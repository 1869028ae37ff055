// When a job may start on this host: by its named resources, the cap on checks, and jobs that must run alone.

export interface LockRequest {
  /** The job's folder. */
  dir: string;
  /** For messages, such as "the check `npm test` of api, in the run shop-1". */
  title: string;
  /** The run and node that the job belongs to. */
  holder: string;
  /** The node's resources. Its own jobs share these. */
  holds: string[];
  /** Resources that this job shares with no other. */
  resources: string[];
  /** For a check or a setup step: how many of those may run at once. */
  cap?: number;
  /** `alone`: beside no other check. */
  check?: { alone: boolean };
  /** The agent or a check of an `exclusive` node. */
  exclusive?: boolean;
}

export interface Lock extends LockRequest {
  state: 'waiting' | 'held';
  askedAt: number;
}

function conflict(a: LockRequest, b: LockRequest): boolean {
  const areChecks = a.check !== undefined && b.check !== undefined;
  // The checks of one stage are declared to run together.
  if ((a.exclusive || b.exclusive) && !(areChecks && a.holder === b.holder)) return true;
  if (areChecks && (a.check?.alone || b.check?.alone)) return true;
  const needs = ({ holds, resources }: LockRequest): string[] =>
    a.holder === b.holder ? resources : [...holds, ...resources];
  return needs(a).some((resource) => needs(b).includes(resource));
}

/** What a waiting job waits for. First come, first served among those that conflict, so that none is starved. */
export function blockersOf(lock: Lock, all: readonly Lock[]): Lock[] {
  const others = all.filter(({ dir }) => dir !== lock.dir);
  const isAhead = (other: Lock): boolean =>
    other.state === 'held' || other.askedAt < lock.askedAt || (other.askedAt === lock.askedAt && other.dir < lock.dir);
  const conflicting = others.filter((other) => isAhead(other) && conflict(lock, other));
  if (conflicting.length > 0 || lock.cap === undefined) return conflicting;
  // Each run's cap holds for as long as one of its checks is among them.
  const capped = others.filter(({ state, cap }) => state === 'held' && cap !== undefined);
  const isFull = ({ cap = Infinity }: Lock): boolean => capped.length >= cap;
  if ([lock, ...capped].some(isFull)) return capped;
  // A run with a lower cap would never get its turn while others kept starting checks.
  const waitsForTurn = (other: Lock): boolean => !all.some((one) => one.state === 'held' && conflict(other, one));
  return others.filter((other) => isAhead(other) && isFull(other) && waitsForTurn(other));
}
