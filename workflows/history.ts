import { workflowInfo } from '@temporalio/workflow';

// Temporal warns at 10,240 events and at 10 MiB. These limits leave room for active nodes to finish.
const LONG = { events: 6000, bytes: 5 * 1024 * 1024 };

/** Whether this workflow's history has passed the limit, or the fraction `share` of it. */
export function historyIsLong(share = 1): boolean {
  const { historyLength, historySize } = workflowInfo();
  return historyLength > LONG.events * share || historySize > LONG.bytes * share;
}
