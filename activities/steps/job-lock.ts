// Every job but `notify` runs under a lock, which says what may not run beside it.
import type { JobLabel } from '../../src/policy/jobs';
import type { LockRequest } from '../../src/policy/locks';
import { head, oneLine } from '../../src/text/excerpt';
import { unitOf } from '../context';
import type { Operation } from '../operations';

const DEFAULT_MAX_CONCURRENT_CHECKS = 8;

export interface LockedJob {
  dir: string;
  label: Pick<JobLabel, 'node' | 'kind' | 'title'>;
  /** Its own, besides those of its node. */
  resources?: string[];
  /** For a check: whether no other may run beside it. */
  alone?: boolean;
}

function requestFor(operation: Operation, { dir, label, resources = [], alone = false }: LockedJob): LockRequest {
  const { run, graph } = operation;
  const { node, kind, title } = label;
  const footprint =
    node !== null && (kind === 'implement' || kind === 'check') ? unitOf(operation, node).footprint : undefined;
  const isCommand = kind === 'check' || kind === 'setup' || kind === 'autofix';
  const what = isCommand ? `the ${kind} \`${head(oneLine(title), 60)}\`` : 'an agent';
  return {
    dir,
    title: `${what}${node === null ? '' : ` of ${node}`}, in the run ${run.id} of ${run.refs.root}`,
    // A workspace for a node's checks is set up while its agent works, so a setup must not share the node's resources.
    holder: kind === 'setup' ? dir : `${run.dir} ${node}`,
    holds: footprint?.resources ?? [],
    resources,
    exclusive: footprint?.exclusive,
    cap:
      kind === 'check' || kind === 'setup'
        ? (graph.policy.maxConcurrentChecks ?? DEFAULT_MAX_CONCURRENT_CHECKS)
        : undefined,
    check: kind === 'check' ? { alone } : undefined,
  };
}

export const withJobLock = <T>(
  operation: Operation,
  job: LockedJob,
  work: () => Promise<T>,
): Promise<{ result: T; overlapped: boolean }> =>
  operation.resourceLocks.withLock(requestFor(operation, job), operation.signal, work);
