// Calling activities: on the run's own queue, or in a shared run on the host that has the node's workspace.
import {
  ActivityCancellationType,
  ActivityFailure,
  type ActivityOptions,
  scheduleActivity,
  TimeoutFailure,
} from '@temporalio/workflow';
import type { Activities, PlanRef } from '../activities';
import type { Outline } from '../src/policy/outline';
import { storedActivityName } from '../src/policy/stored-names';
import { isEmpty, type Work } from '../src/policy/work/work';
import { uiLabel } from '../src/text/temporal-ui';

/** Schedules an activity. `summary` is its label in Temporal's UI. */
export type CallActivity = <Name extends keyof Activities>(
  name: Name,
  summary: string,
  input: Omit<Parameters<Activities[Name]>[0], keyof PlanRef>,
) => ReturnType<Activities[Name]>;

/** The run, its plan, and how long a host may be silent if the run is shared. */
export type Routing = Pick<Outline, 'run' | 'plan' | 'hostTimeout' | 'heartbeatTimeout'>;

const OPTIONS: ActivityOptions = {
  // Jobs enforce their own timeouts, in time that the machine is awake. These only detect a dead worker.
  startToCloseTimeout: '365 days',
  heartbeatTimeout: '3 seconds',
  retry: { initialInterval: '100 milliseconds', maximumInterval: '500 milliseconds' },
  // The default would let clean-up race a live agent.
  cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
};

export const isShared = ({ hostTimeout }: Routing): boolean => hostTimeout !== null;

/** `host` is the task queue of one host. Without it, any worker of the run may take the activity. */
export function activitiesOn({ run, plan, hostTimeout, heartbeatTimeout }: Routing, host?: string): CallActivity {
  const where = host === undefined ? {} : { taskQueue: host, scheduleToStartTimeout: hostTimeout ?? undefined };
  return (name, summary, input) =>
    scheduleActivity(storedActivityName(name), [{ run, plan, ...input }], {
      ...OPTIONS,
      ...where,
      ...(heartbeatTimeout && { heartbeatTimeout }),
      summary: uiLabel(summary),
    }) as never;
}

/** The host that has the node's workspace, else any with room. In a run that is not shared there is no choice. */
export async function hostFor(
  routing: Routing,
  node: string,
  { host, hostEpoch, saved }: Work,
): Promise<string | undefined> {
  if (!isShared(routing)) return undefined;
  const commit = saved && !isEmpty(saved) ? saved.commit : null;
  return host ?? activitiesOn(routing)('claimHost', `find a host for ${node}`, { node, hostEpoch, commit });
}

/** For the base and final checks and the final review. Each stays on one host, so a restarted worker adopts its job. */
export function activitiesOnOneHost(routing: Routing): CallActivity {
  if (!isShared(routing)) return activitiesOn(routing);
  const call = async (...args: Parameters<CallActivity>): Promise<unknown> => {
    for (;;) {
      const host = await activitiesOn(routing)('findHost', 'for the run itself', {});
      try {
        return await activitiesOn(routing, host)(...args);
      } catch (error) {
        if (!isHostLost(error)) throw error;
      }
    }
  };
  return call as CallActivity;
}

const timeoutOf = (error: unknown): TimeoutFailure['timeoutType'] =>
  error instanceof ActivityFailure && error.cause instanceof TimeoutFailure ? error.cause.timeoutType : undefined;

/** No worker took the activity from the host's queue in time. */
export const isHostLost = (error: unknown): boolean => timeoutOf(error) === 'SCHEDULE_TO_START';

/** How a cancelled activity ends if its worker has died, since Temporal does not retry it. */
export const isHeartbeatTimeout = (error: unknown): boolean => timeoutOf(error) === 'HEARTBEAT';
