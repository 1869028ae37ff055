// Proving a run's branch again, in real clones. It uses no server, worker or agent, and changes nothing of the run.
import { mkdtemp, realpath } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadPlan, type RunContext, runContext, RunMemory } from '../../activities/context';
import { Operations } from '../../activities/operations';
import { runChecks } from '../../activities/steps/checks';
import { isAncestor } from '../git/commits';
import { pinAgain } from '../git/pinned-refs';
import { branchOf, listRefs, refOf } from '../git/refs';
import { landedBetween } from '../git/trailers';
import { Supervisors } from '../jobs/launch';
import { ResourceLocks } from '../jobs/resource-locks';
import { removeTree } from '../os/remove';
import type { Tell } from '../os/tell';
import { wholeTreeNames } from '../policy/checks';
import { originOf } from '../policy/plan';
import { sandboxText } from '../policy/sandbox/settings';
import { type Verification, type VerifiedCommit, verifiedCommit } from '../policy/verification';
import { readAccount, readStatus, storeOf } from '../store/records';
import { localStatus, type Run } from '../store/runs';
import { commitLabel } from '../views/verification';
import { cloneInto } from '../workspaces/clone';
import { missingCopies } from '../workspaces/copies';
import { requireSandbox, sandboxFor } from './sandbox';

export interface VerifyOptions {
  /** Every commit, and not only the last. */
  all?: boolean;
  /** Confines the checks, even if the run's were not. */
  sandbox?: boolean;
  /** Gets each commit's result as soon as it is known. */
  onCommit?: (verified: VerifiedCommit) => void;
  tell?: Tell;
  /** Stops the checks, and removes the clones. */
  signal?: AbortSignal;
}

type Landed = Pick<VerifiedCommit, 'commit' | 'nodes'>;

/** The branch is what people will merge, so it is checked as it stands, unless it only lags the run's tip. */
async function lastCommit(run: Run, tell: Tell): Promise<string> {
  const tip = await storeOf(run).readTip();
  const [branch, followed] = [branchOf(run.refs), refOf(run.refs, 'followed')];
  const tracking = (remote: string): string => `refs/remotes/${remote}/execgraph/${run.id}`;
  const refs = await listRefs(run.refs, [branch, followed, tracking('*')]);
  const others = [...refs.keys()].filter((ref) => ref !== followed);
  const [name = branch] = [branch, tracking('origin'), ...others].filter((ref) => refs.has(ref));
  const head = refs.get(name) ?? tip;
  if (head === tip) return tip;
  const shortName = name.replace(/^refs\/(heads|remotes)\//, '');
  if (head === refs.get(followed) && (await isAncestor(run.refs, head, tip))) {
    tell(`${shortName} lags the run's tip, ${tip.slice(0, 8)}. The tip is checked.`);
    return tip;
  }
  tell(`${shortName} has changed since the run left it at ${tip.slice(0, 8)}. It is checked as it stands.`);
  return head;
}

/** A whole-tree check did not guard a commit if it had failed since the base, or if a later replan added it. */
async function excusedOn(run: Run, { graph, units }: RunContext, landed: Landed, isLast: boolean): Promise<string[]> {
  const unit = isLast ? undefined : units.get(landed.nodes.at(-1) ?? '');
  const account = unit && (await readAccount(run, unit.id));
  if (!account) return localStatus(run)?.excused_checks ?? [];
  return wholeTreeNames(graph).filter((name) => !account.checks.includes(name));
}

/** The run's own context, but with its jobs and results in `dir`, and with real clones for workspaces. */
async function contextIn(
  run: Run,
  dir: string,
  { sandbox, tell }: VerifyOptions,
): Promise<RunContext & { hash: string }> {
  const { plan: hash } = await readStatus(run);
  const loaded = await loadPlan(run, hash);
  const confined = await sandboxFor(loaded.graph.sandbox, sandbox || loaded.plan.options.sandbox);
  await requireSandbox(confined, run.refs);
  if (confined) tell?.(sandboxText(confined.sandbox, loaded.graph));
  const plan = { ...loaded.plan, options: { ...loaded.plan.options, sandbox: confined !== undefined } };
  const context = runContext({ ...run, dir }, { ...loaded, plan }, new RunMemory());
  const pinned = await pinAgain(run.refs, originOf(context.plan), context.plan.pinned);
  const fresh = { ...context.pools.fresh, pinned, fill: cloneInto };
  return { ...context, hash, pools: { ...context.pools, fresh } };
}

export async function verify(run: Run, options: VerifyOptions = {}): Promise<Verification> {
  const { all = false, onCommit, tell = () => {}, signal } = options;
  const dir = await mkdtemp(join(await realpath(tmpdir()), 'execgraph-verify-'));
  const operations = new Operations({ resourceLocks: new ResourceLocks(), supervisors: new Supervisors() });
  const stop = (): void => void operations.stop(() => true);
  signal?.addEventListener('abort', stop);
  try {
    const context = await contextIn(run, dir, options);
    const tip = await lastCommit(run, tell);
    const landed = await landedBetween(run.refs, originOf(context.plan), tip);
    for (const entry of await missingCopies(run.refs.root, context.graph.workspace.copy))
      tell(`Warning: \`workspace.copy\` names ${entry}, which is not in this checkout, so the clone won't have it.`);

    const commits: VerifiedCommit[] = [];
    for (const one of landed.length === 0 ? [{ commit: tip, nodes: [] }] : landed.slice(all ? 0 : -1)) {
      const knownFailing = await excusedOn(run, context, one, one.commit === tip);
      signal?.throwIfAborted();
      tell(`Checking ${commitLabel(one)} in a fresh clone.`);
      const node = context.units.get(one.nodes.at(-1) ?? '')?.id ?? null;
      const input = { run: run.id, plan: context.hash, node, commit: one.commit, occasion: 'verify', knownFailing };
      const { result } = operations.startOrJoin(context, { key: one.commit, owner: 'verify', node }, (operation) =>
        runChecks(operation, { ...input, wholeTree: true, passedBefore: [], fresh: true }),
      );
      const verified = verifiedCommit(one, await result, knownFailing);
      commits.push(verified);
      onCommit?.(verified);
    }
    return { run: run.id, branch: `execgraph/${run.id}`, tip, ok: commits.every(({ ok }) => ok), commits };
  } catch (error) {
    signal?.throwIfAborted();
    throw error;
  } finally {
    signal?.removeEventListener('abort', stop);
    await removeTree(dir);
  }
}
