import { CancellationScope, condition, isCancellation } from '@temporalio/workflow';
import { isHeartbeatTimeout } from './activity-calls';
import { ignoreCancellation } from './failures';

/** Runs `work`, and cancels it if `wanted` turns false. There is then no result, unless it ends first. */
export async function runWhile<T>(wanted: () => boolean, work: () => Promise<T>): Promise<T | undefined> {
  const scope = new CancellationScope();
  let [ended, dropped] = [false, false];
  condition(() => ended || !wanted()).then(() => {
    dropped = !ended;
    if (dropped) scope.cancel();
  }, ignoreCancellation);
  try {
    return await scope.run(work);
  } catch (error) {
    const stopped = isCancellation(error) || isHeartbeatTimeout(error);
    if (dropped && stopped && !CancellationScope.current().consideredCancelled) return undefined;
    throw error;
  } finally {
    ended = true;
  }
}

/** Like `Promise.all`, but nothing is still running when it throws. */
export async function settleAll(tasks: Promise<unknown>[]): Promise<void> {
  await Promise.allSettled(tasks);
  await Promise.all(tasks);
}
