// When the `notify` command runs: a gate opens, a long wait begins, or the run ends.
import { hasEnded, type Status } from './status';

export interface Notice {
  /** `pull_request`: it was opened, or is no longer followed. */
  event: 'gate' | 'wait' | 'end' | 'pull_request';
  /** Notices with the same event and `about` are sent once. */
  about: string;
}

const LONG_WAIT_MS = 10_000;

export function noticeOf(before: Status | undefined, status: Status): Notice | undefined {
  if (hasEnded(status)) return { event: 'end', about: status.state };
  const known = new Set(before?.gates.map(({ id }) => id));
  const opened = status.gates.filter(({ id }) => !known.has(id));
  if (opened.length > 0) return { event: 'gate', about: opened.map(({ id }) => id).join(' ') };
  const wait = status.waits.find(({ until }) => Date.parse(until) - Date.parse(status.updated_at) > LONG_WAIT_MS);
  // An outage is tried again every few minutes, and one notice for each hour is enough.
  return wait && { event: 'wait', about: `${wait.name ?? wait.agent} ${wait.until.slice(0, 'YYYY-MM-DDTHH'.length)}` };
}
