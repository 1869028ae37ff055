// Calling activities: on the run's own queue, or in a shared run on the host that has the node's workspace.
import {
  ActivityCancellationType,
  ActivityFailure,
  type ActivityOptions,
  scheduleActivity,
  TimeoutFailure,
} from '@temporalio/workflow';
import type { Activities, OnPlan } from '../activities';
import type { Outline } from '../src/policy/outline';
import { isEmpty, type Work } from '../src/policy/work/work';
import { uiLabel } from '../src/text/temporal-ui';

export type Call = <Name extends keyof Activities>(
  name: Name,
  summary: string,
  input: Omit<Parameters<Activities[Name]>[0], keyof OnPlan>,
) => ReturnType<Activities[Name]>;

/** The run, its plan, and how long a host may be silent if the run is shared. */
export type Site = Pick<Outline, 'run' | 'plan' | 'hostTimeout'>;

const OPTIONS: ActivityOptions = {
  // Jobs enforce their own timeouts, in awake time. Temporal's only serve to notice a dead worker.
  startToCloseTimeout: '365 days',
  heartbeatTimeout: '3 seconds',
  retry: { initialInterval: '100 milliseconds', maximumInterval: '500 milliseconds' },
  // The default would let clean-up race a live agent.
  cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
};

export const isShared = ({ hostTimeout }: Site): boolean => hostTimeout !== null;

export function callsOn({ run, plan, hostTimeout }: Site, host?: string): Call {
  const where = host === undefined ? {} : { taskQueue: host, scheduleToStartTimeout: hostTimeout ?? undefined };
  return (name, summary, input) =>
    scheduleActivity(name, [{ run, plan, ...input }], { ...OPTIONS, ...where, summary: uiLabel(summary) }) as never;
}

/** The host that has the node's workspace, else any with room. In a run that is not shared there is no choice. */
export async function hostFor(site: Site, node: string, { host, moves, saved }: Work): Promise<string | undefined> {
  if (!isShared(site)) return undefined;
  const commit = saved && !isEmpty(saved) ? saved.commit : null;
  return host ?? callsOn(site)('claimHost', `find a host for ${node}`, { node, moves, commit });
}

/** For the run's own checks and review. Each keeps to one host, so that a restarted worker adopts its job. */
export function callsOnOneHost(site: Site): Call {
  if (!isShared(site)) return callsOn(site);
  const call = async (...args: Parameters<Call>): Promise<unknown> => {
    for (;;) {
      const host = await callsOn(site)('findHost', 'for the run itself', {});
      try {
        return await callsOn(site, host)(...args);
      } catch (error) {
        if (!isHostLost(error)) throw error;
      }
    }
  };
  return call as Call;
}

const timeoutOf = (error: unknown): TimeoutFailure['timeoutType'] =>
  error instanceof ActivityFailure && error.cause instanceof TimeoutFailure ? error.cause.timeoutType : undefined;

/** No worker took the activity from the host's queue in time. */
export const isHostLost = (error: unknown): boolean => timeoutOf(error) === 'SCHEDULE_TO_START';

/** An activity that was asked to stop is not retried, so if its worker is gone it ends like this. */
export const wentSilent = (error: unknown): boolean => timeoutOf(error) === 'HEARTBEAT';
