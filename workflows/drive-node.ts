// The phase's side of one active node: it starts each execution of the node's workflow, and lands the result.
import { CancellationScope, condition, startChild } from '@temporalio/workflow';
import { itemAt } from '../src/policy/outline';
import { allowanceOf } from '../src/policy/run/budget';
import { accountedSpend, nodeOf, taskOf } from '../src/policy/run/state';
import { toldTo } from '../src/policy/run/tell';
import type { Allowance } from '../src/policy/work/assignment';
import { stoppedMidStep } from '../src/policy/work/infra-errors';
import type { Work } from '../src/policy/work/work';
import { safeKey } from '../src/text/key';
import { activitiesOn, isHostLost } from './activity-calls';
import { byId, childOptions, resultOf } from './children';
import { afterError, ignoreActivityFailure, ignoreUndelivered } from './failures';
import { land } from './landing';
import { allowSignal, toldSignal } from './messages';
import type { nodeWorkflow } from './node';
import { runWhile } from './scopes';
import type { StateOwner } from './state-owner';

const STOP_HOST_TIMEOUT_MS = 5000;

/** Takes an active node through executions and landings, until it is done or no longer active. */
export async function driveNode(owner: StateOwner, node: string): Promise<void> {
  const scope = CancellationScope.current();
  for (;;) {
    const { progress, work } = nodeOf(owner.state, node);
    if (progress.kind !== 'active' || !work || scope.consideredCancelled) return;
    try {
      await (work.next.kind === 'land' ? land(owner, node, work) : execute(owner, node, work));
    } catch (error) {
      if (!scope.consideredCancelled)
        owner.apply({ kind: 'returned', node, work: afterError(taskOf(owner.state, node), work, error) });
    }
  }
}

async function execute(owner: StateOwner, node: string, before: Work): Promise<void> {
  const isWanted = (): boolean => {
    const { progress } = nodeOf(owner.state, node);
    return progress.kind === 'active' && !progress.cutting;
  };
  const failed = (error: unknown): Work => afterError(taskOf(owner.state, node), before, error);
  const work = (await runWhile(isWanted, () => runChild(owner, node, before)).catch(failed)) ?? before;
  // A cancelled node keeps what it has done, and opens no gate.
  if (CancellationScope.current().consideredCancelled) {
    // The host that closes the run can save only its own workspaces.
    if (work.host)
      await CancellationScope.nonCancellable(() => stopAndRelease(owner, node, work)).catch(ignoreActivityFailure);
    return owner.apply({ kind: 'interrupted', node, work });
  }
  if (!isWanted()) await stopAndRelease(owner, node, work);
  else if (stoppedMidStep(work)) await stopAndSave(owner, node, work);
  owner.apply({ kind: 'returned', node, work });
}

/** A failure here loses nothing: the work is still in its workspace. */
const stopAndSave = ({ state }: StateOwner, node: string, { host }: Work): Promise<void> =>
  activitiesOn(state.outline, host)('stopAndSave', `stop ${node} and save its work`, { node }).catch(
    ignoreActivityFailure,
  );

/** Waits only briefly for the node's host: a person is waiting, and a lost host cleans up by itself when it is back. */
async function stopAndRelease({ state: { outline } }: StateOwner, node: string, { host }: Work): Promise<void> {
  const hostTimeout = outline.hostTimeout && Math.min(outline.hostTimeout, STOP_HOST_TIMEOUT_MS);
  const call = activitiesOn({ ...outline, hostTimeout }, host);
  await call('stopAndRelease', `stop ${node} and save its work`, { node }).catch((error: unknown) => {
    if (!isHostLost(error)) throw error;
  });
}

async function runChild(owner: StateOwner, node: string, work: Work): Promise<Work> {
  const { outline, tip, knownFailing, nodes } = owner.state;
  const { run, plan, hostTimeout, heartbeatTimeout } = outline;
  const routing = { run, plan, hostTimeout, heartbeatTimeout };
  const { executions: execution } = nodeOf(owner.state, node);
  const task = taskOf(owner.state, node);
  const cut = task.unit.dependsOn
    .map((position) => itemAt(nodes, position))
    .flatMap(({ id, progress }) => (progress.kind === 'cut' ? id : []));
  const allowanceNow = (): Allowance => {
    const current = nodeOf(owner.state, node);
    return allowanceOf(owner.state, accountedSpend(current), current.share);
  };
  let allowance = allowanceNow();
  let told = toldTo(owner.state, node);
  const [idSuffix, summarySuffix] = execution > 1 ? [`/${execution}`, `, execution ${execution}`] : ['', ''];
  const child = await startChild<typeof nodeWorkflow>('node', {
    ...childOptions(`${outline.workflowId}/node/${safeKey(node)}${idSuffix}`, `Node ${node}${summarySuffix}`),
    args: [{ ...routing, ...task, execution, tip, work, allowance, told, knownFailing, cut }],
  });
  let ended = false;
  const sendAllowanceChanges = async (): Promise<void> => {
    for (;;) {
      await condition(() => ended || JSON.stringify(allowanceNow()) !== JSON.stringify(allowance));
      if (ended) return;
      await byId(child).signal(allowSignal, (allowance = allowanceNow()));
    }
  };
  const sendWhatPeopleSay = async (): Promise<void> => {
    const isNews = ({ messages, attached } = toldTo(owner.state, node)): boolean =>
      messages.length > told.messages.length || attached !== told.attached;
    for (;;) {
      await condition(() => ended || isNews());
      if (ended) return;
      await byId(child).signal(toldSignal, (told = toldTo(owner.state, node)));
    }
  };
  sendAllowanceChanges().catch(ignoreUndelivered);
  sendWhatPeopleSay().catch(ignoreUndelivered);
  return resultOf(child).finally(() => (ended = true));
}
