import { setTimeout as sleep } from 'node:timers/promises';

const interruption = new AbortController();
for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => interruption.abort());

/** Aborts on Ctrl-C. The process does not exit by itself then, so that callers can stop what they started. */
export const interrupted = interruption.signal;

/** Polls until `condition` holds or `signal` aborts. */
export async function until(condition, everyMs, signal = interrupted) {
  while (!signal.aborted && !(await condition())) await sleep(everyMs, undefined, { signal }).catch(() => {});
}
