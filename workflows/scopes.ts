import { CancellationScope, condition, isCancellation } from '@temporalio/workflow';
import { ignore } from './failures';
import { wentSilent } from './hosts';

/** Does the work for as long as it is `wanted`. When it no longer is, it is cancelled, and there may be no result. */
export async function asLongAs<T>(wanted: () => boolean, work: () => Promise<T>): Promise<T | undefined> {
  const scope = new CancellationScope();
  let [ended, dropped] = [false, false];
  condition(() => ended || !wanted()).then(() => {
    dropped = !ended;
    if (dropped) scope.cancel();
  }, ignore);
  try {
    return await scope.run(work);
  } catch (error) {
    const stopped = isCancellation(error) || wentSilent(error);
    if (dropped && stopped && !CancellationScope.current().consideredCancelled) return undefined;
    throw error;
  } finally {
    ended = true;
  }
}

/** Like `Promise.all`, but nothing is still running when it throws. */
export async function all(tasks: Promise<unknown>[]): Promise<void> {
  await Promise.allSettled(tasks);
  await Promise.all(tasks);
}
