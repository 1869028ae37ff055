import { setTimeout as sleep } from 'node:timers/promises';

const STEP_MS = 20;

/**
 * Polls until it gets a value, or gives `undefined` after about `limitMs`. Only the pauses between polls are counted,
 * so neither a loaded machine nor a sleeping laptop uses the time up.
 */
export async function waitFor<T>(
  poll: () => T | false | undefined | Promise<T | false | undefined>,
  limitMs = Infinity,
): Promise<T | undefined> {
  for (let waited = 0; waited <= limitMs; waited += STEP_MS) {
    const found = await poll();
    if (found) return found;
    await sleep(STEP_MS);
  }
  return undefined;
}
