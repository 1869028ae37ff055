import { askGit } from '../../git/git';
import { readTip } from '../../git/tip';
import { listWork } from '../../git/work';
import { hasEnded, type Status } from '../../policy/status';
import { readStatus } from '../../store/records';
import type { Run } from '../../store/runs';
import { workerIsUp } from '../../worker/record';
import { keyOf } from '../../text/key';
import type { CheckoutFacts } from '../../views/next';
import { statusText } from '../../views/status';
import { printJson } from '../output';
import { openRun } from '../reading';
import { show, stdoutScreen } from '../screen';
import type { JsonFlag, RunFlag } from '../usage/define';

const NO = 1;
/** One of the two is not in this repository, as when the branch was deleted or the run is another host's. */
const UNKNOWN = 128;

const holds = async (run: Run, descendant: string, commit: string): Promise<boolean> =>
  (await askGit(run.repo.root, ['merge-base', '--is-ancestor', commit, descendant], { answers: [NO, UNKNOWN] }))
    .code === 0;

async function afterwards(run: Run, status: Status): Promise<CheckoutFacts> {
  const { state, base, tip, nodes } = status;
  if (state === 'done') {
    const [merged, behind, onBase] = await Promise.all([
      holds(run, 'HEAD', tip),
      holds(run, tip, 'HEAD'),
      holds(run, 'HEAD', base),
    ]);
    return { checkout: merged ? 'has_commits' : onBase && !behind ? 'moved_on' : undefined };
  }
  if (!hasEnded(status)) return {};
  // A run that was ended in mid-call saved work that its status never heard of.
  const saved = new Set((await listWork(run.refs)).map(({ key }) => key));
  return {
    unlanded: nodes
      .filter(({ id, state, work }) => state !== 'done' && (work ?? saved.has(keyOf(id))))
      .map(({ id }) => id),
  };
}

export async function printStatus(run: Run, status: Status, { json }: JsonFlag): Promise<void> {
  // What other hosts landed reaches the branch here. If the remote is out of reach, the branch is said to lag.
  if (run.record.remote !== undefined) await readTip(run.refs).catch(() => {});
  const [branchHoldsTip, surroundings] = await Promise.all([
    status.tip === status.base || holds(run, `refs/heads/${status.branch}`, status.tip),
    json ? {} : afterwards(run, status),
  ]);
  const [workerUp, branchLags] = [workerIsUp(run.repo), !branchHoldsTip];
  if (json) printJson({ ...status, worker_up: workerUp, branch_lags: branchLags });
  else show(statusText(status, { screen: stdoutScreen(), workerUp, branchLags, ...surroundings }));
}

export async function status(flags: RunFlag): Promise<void> {
  const run = await openRun(flags);
  await printStatus(run, await readStatus(run), flags);
}
