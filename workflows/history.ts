import { workflowInfo } from '@temporalio/workflow';

// Temporal warns at 10,240 events and at 10 MiB. The rest of the room is for active work to end in.
const LONG = { events: 6000, bytes: 5 * 1024 * 1024 };

/** With `share`, whether it has reached that part of the limit. */
export function historyIsLong(share = 1): boolean {
  const { historyLength, historySize } = workflowInfo();
  return historyLength > LONG.events * share || historySize > LONG.bytes * share;
}
