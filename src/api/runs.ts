// Reading runs. Nothing here starts a service, and it loads no heavy library, so that `status` is quick.
import { isAncestor } from '../git/commits';
import { git, isRefusal } from '../git/git';
import { originIn } from '../policy/plan';
import { hasEnded, type Status } from '../policy/status';
import { listRuns, pickRun } from '../store/discovery';
import { followStatus, readAccount, readPlan, readStatus, storeOf } from '../store/records';
import { openRepository, type Repository } from '../store/repository';
import { findRun, localStatus, type Run } from '../store/runs';
import { safeKey } from '../text/key';
import type { CheckoutFacts } from '../views/next';
import { workerIsUp } from '../worker/record';

export { followStatus, listRuns, openRepository, pickRun, readAccount, readPlan, readStatus, workerIsUp };
export type { Repository, Run };

/** `pickRun`, in the repository of the current folder. */
export const openRun = async (id?: string): Promise<Run> => pickRun(await openRepository(), id);

/** `pickRun` for a caller that asks often: it lists the runs only if this one is not known yet. */
export const namedRun = async (repo: Repository, id: string): Promise<Run> => findRun(repo, id) ?? pickRun(repo, id);

/** For a run that `listRuns` has just given, which asks the remote about each shared run that is open. */
export const listedStatus = async (run: Run): Promise<Status> =>
  (run.record.remote === undefined ? undefined : localStatus(run)) ?? readStatus(run);

/** The runs that this one goes on from, oldest first, as far back as this repository has them. */
export function runsBefore({ repo, record }: Run): { run: Run; status: Status }[] {
  const found: { run: Run; status: Status }[] = [];
  // The id of a deleted run can be taken again, so each must be older than the one after it.
  for (let { from, createdAt } = record; from !== undefined;) {
    const run = findRun(repo, from);
    const status = run && localStatus(run);
    if (!run || !status || run.record.createdAt >= createdAt) break;
    found.unshift({ run, status });
    ({ from, createdAt } = run.record);
  }
  return found;
}

/** False if this repository lacks either commit, as when the branch was deleted or the run is another host's. */
const isKnownAncestor = ({ repo }: Run, commit: string, descendant: string): Promise<boolean> =>
  isAncestor(repo, commit, descendant).catch((error: unknown) => {
    if (isRefusal(error)) return false;
    throw error;
  });

/** Whether the run's branch lacks commits that have landed. */
export async function branchLags(
  run: Run,
  { base, tip, branch }: Pick<Status, 'base' | 'tip' | 'branch'>,
): Promise<boolean> {
  const store = storeOf(run);
  // This brings what other hosts landed to the branch here. If the remote is out of reach, the branch lags.
  if (store.isShared) await store.readTip().catch(() => {});
  return tip !== base && !(await isKnownAncestor(run, tip, `refs/heads/${branch}`));
}

/** The commits on the run's branch that the run did not land, oldest first. */
export const uncheckedCommits = ({ repo }: Run, { tip, branch }: Pick<Status, 'tip' | 'branch'>): Promise<string[]> =>
  git(repo.root, ['rev-list', '--reverse', '--first-parent', `${tip}..refs/heads/${branch}`, '--']).then(
    (output) => output.split('\n').filter(Boolean),
    (error: unknown) => {
      if (isRefusal(error)) return [];
      throw error;
    },
  );

/** For an ended run: what decides which command a person needs next. */
export async function checkoutFacts(run: Run, status: Status): Promise<CheckoutFacts> {
  const { state, tip, nodes } = status;
  const base = originIn(status);
  if (state === 'done') {
    const [merged, behind, onBase] = await Promise.all([
      isKnownAncestor(run, tip, 'HEAD'),
      isKnownAncestor(run, 'HEAD', tip),
      isKnownAncestor(run, base, 'HEAD'),
    ]);
    return { checkout: merged ? 'has_commits' : onBase && !behind ? 'moved_on' : undefined };
  }
  if (!hasEnded(status)) return {};
  // A run that was ended in mid-call may have saved work that its status does not list.
  const saved = new Set((await storeOf(run).listWork()).map(({ key }) => key));
  const unlanded = nodes.filter(({ id, state, work }) => state !== 'done' && (work ?? saved.has(safeKey(id))));
  return { unlanded: unlanded.map(({ id }) => id) };
}
