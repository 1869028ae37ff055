// A run's last status, corrected from git: a workflow that was terminated could not record its last steps.
import { safeKey } from '../../text/key';
import { hasEnded, isoTime, type NodeStatus, type Status } from '../status';
import type { Landed } from './reducer';

interface GitFacts {
  tip: string;
  /** What landed after the status was taken. */
  landed: Landed[];
  /** Unlanded commits, by their node's key. */
  work: { key: string; commit: string }[];
}

/** The status of a run whose workflow was ended from outside. */
export function endedStatus(status: Status, state: 'cancelled' | 'failed', reason: string, now: number): Status {
  if (hasEnded(status)) return status;
  const at = isoTime(Math.max(now, Date.parse(status.updated_at) + 1));
  return { ...status, state, reason, step: null, gates: [], waits: [], updated_at: at, ended_at: at };
}

export const withCloseError = (status: Status, cause: string): Status => ({
  ...closingStatus(status, { tip: status.tip, landed: [], work: [] }),
  reason: [status.reason, `It could not clean up after itself: ${cause}`].filter(Boolean).join('\n'),
});

export function closingStatus(status: Status, { tip, landed, work }: GitFacts): Status {
  const commits = new Map(landed.flatMap(({ commit, nodes }) => nodes.map((id) => [id, commit])));
  const saved = new Map(work.map(({ key, commit }) => [key, commit]));
  const close = (node: NodeStatus): NodeStatus => {
    const spans = node.spans.map(([from, to]): NodeStatus['spans'][number] => [from, to ?? status.updated_at]);
    const commit = commits.get(node.id);
    if (commit) return { ...node, state: 'done', outcome: 'done', commit, step: null, work: null, spans };
    if (node.state === 'done') return node;
    const state = node.state === 'active' ? 'ready' : node.state;
    return { ...node, state, step: null, work: saved.get(safeKey(node.lands_with ?? node.id)) ?? node.work, spans };
  };
  return { ...status, tip, nodes: status.nodes.map(close) };
}
