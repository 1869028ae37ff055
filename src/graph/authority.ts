// Decides from the policy and the flags whether independent nodes may run at once, and how many.
import { badInput } from '../errors';
import type { Authority, ExecutionPolicy, OverlapFlags } from './model';

const DEFAULT_CAP = 5;

export function authorityOf(
  { parallelExecution, maxActiveGroups }: Pick<ExecutionPolicy, 'parallelExecution' | 'maxActiveGroups'>,
  { parallel, sequential, optimistic = false }: OverlapFlags,
): Authority {
  if (parallel && sequential) throw badInput('--parallel and --sequential contradict each other. Give one of them.');
  if (parallel && parallelExecution === 'never') {
    throw badInput('The graph says parallel_execution: never. Leave out --parallel, or change that policy.');
  }
  const grant = (overlap: Authority['overlap'], cap: number, justification: string): Authority => ({
    overlap,
    cap,
    optimistic,
    justification,
  });
  const serial = (cause: string): Authority => grant('none', 1, `One node at a time, because of ${cause}.`);
  const cap = maxActiveGroups ?? DEFAULT_CAP;

  if (sequential) return serial('--sequential');
  if (parallelExecution === 'never') return serial('parallel_execution: never');
  if (parallel === 1) return serial('--parallel 1');
  if (parallel) {
    const lifted = parallel !== true ? parallel : cap === 1 ? DEFAULT_CAP : cap;
    return grant('all', lifted, `Up to ${lifted} independent nodes at once, authorised by --parallel.`);
  }
  if (cap === 1) return serial('max_active_groups: 1. --parallel lifts that');
  if (parallelExecution === 'allowed') {
    return grant('all', cap, `Up to ${cap} independent nodes at once, authorised by parallel_execution: allowed.`);
  }
  return grant(
    'named',
    cap,
    'One node at a time, because of parallel_execution: explicit_only. ' +
      `--parallel, or naming several nodes in one activate, authorises up to ${cap} at once.`,
  );
}
