// The diff of a node's change, or of all that a run and those before it have landed.
import { treeOf } from '../git/commits';
import { redactedDiff } from '../git/contents';
import { credentialRedactor } from '../jobs/known-credentials';
import { workingNode } from '../policy/node-names';
import { originOf } from '../policy/plan';
import type { Status } from '../policy/status';
import { readPlan, storeOf } from '../store/records';
import { jobsDir, type Run } from '../store/runs';
import { safeKey } from '../text/key';

export interface Change {
  node: string | null;
  landed: boolean;
  from: string;
  /** A commit, or a tree for changes that an agent at work has not saved yet. */
  to: string;
  diff: string;
  truncated: boolean;
  /** Whether a likely credential is hidden in `diff`. */
  redacted: boolean;
}

/** In characters. */
const LONGEST_DIFF = 32_000_000;

type Range = Omit<Change, 'diff' | 'truncated' | 'redacted'>;

async function rangeOf(run: Run, status: Status, id: string | undefined): Promise<Range | undefined> {
  const { tip, gates } = status;
  const node = workingNode(status, id);
  if (!node) {
    const from = originOf(await readPlan(run, status.plan));
    if (tip === from) return undefined;
    await storeOf(run).fetchCommits([tip]);
    return { node: null, landed: true, from, to: tip };
  }
  // An approval holds for the commit that its gate shows, so that one comes before any later work.
  const shown = gates.find((gate) => gate.node === node.id)?.commit;
  const saved = async (): Promise<string | undefined> =>
    (await storeOf(run).listWork({ fresh: true })).find(({ key }) => key === safeKey(node.id))?.commit;
  const to = node.state === 'done' ? node.commit : (shown ?? (await saved()) ?? node.work);
  if (to) await storeOf(run).fetchCommits([to]);
  if (node.state === 'active' && node.step !== 'land') {
    // Loaded only here, since it brings much of the worker's code with it.
    const now = await (await import('./workspace')).workInProgress(run, status, node.id);
    if (now && now.tree !== (await treeOf(run.refs, to ?? now.base)))
      return { node: node.id, landed: false, from: now.base, to: now.tree };
  }
  return to ? { node: node.id, landed: node.state === 'done', from: `${to}^`, to } : undefined;
}

/** `id` names a node or an open gate; without it, all that has landed. Nothing if there is no change. */
export async function changeOf(run: Run, status: Status, id?: string): Promise<Change | undefined> {
  const range = await rangeOf(run, status, id);
  if (!range) return undefined;
  const redact = credentialRedactor(jobsDir(run));
  const { text, ...marks } = await redactedDiff(run.refs, range.from, range.to, { limit: LONGEST_DIFF, redact });
  return { ...range, diff: text, ...marks };
}
