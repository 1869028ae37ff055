// A phase's care of one active node: its stretches, each a child workflow, and its landings.
import {
  CancellationScope,
  ChildWorkflowCancellationType,
  condition,
  startChild,
  workflowInfo,
} from '@temporalio/workflow';
import { at } from '../src/policy/outline';
import { CHILD_DETAILS } from '../src/policy/run/details';
import { allowanceOf } from '../src/policy/run/scheduler';
import { nodeOf, taskOf } from '../src/policy/run/state';
import type { Allowance } from '../src/policy/work/attempts';
import { brokeOff } from '../src/policy/work/trouble';
import type { Work } from '../src/policy/work/work';
import { keyOf } from '../src/text/key';
import { uiWords } from '../src/text/temporal-ui';
import { afterError, ignore } from './failures';
import { byId, resultOf } from './family';
import type { Holder } from './holder';
import { callsOn, isHostLost } from './hosts';
import { land } from './landing';
import { allowSignal } from './messages';
import type { nodeWorkflow } from './node';
import { asLongAs } from './scopes';

const SET_ASIDE_MS = 5000;

/** Takes an active node through stretches and landings, until it is done or gives up its slot. */
export async function carry(holder: Holder, node: string): Promise<void> {
  const scope = CancellationScope.current();
  for (;;) {
    const { progress, work } = nodeOf(holder.state, node);
    if (progress.kind !== 'active' || !work || scope.consideredCancelled) return;
    try {
      await (work.next.kind === 'land' ? land(holder, node, work) : stretch(holder, node, work));
    } catch (error) {
      if (!scope.consideredCancelled)
        holder.apply({ kind: 'returned', node, work: afterError(taskOf(holder.state, node), work, error) });
    }
  }
}

async function stretch(holder: Holder, node: string, before: Work): Promise<void> {
  const wanted = (): boolean => {
    const { progress } = nodeOf(holder.state, node);
    return progress.kind === 'active' && !progress.cutting;
  };
  const failed = (error: unknown): Work => afterError(taskOf(holder.state, node), before, error);
  const work = (await asLongAs(wanted, () => runChild(holder, node, before)).catch(failed)) ?? before;
  // A cancelled node keeps what it has done, and opens no gate.
  if (CancellationScope.current().consideredCancelled) {
    // The host that closes the run can save only its own workspaces.
    if (work.host) await CancellationScope.nonCancellable(() => setAside(holder, node, work)).catch(ignore);
    return holder.apply({ kind: 'interrupted', node, work });
  }
  if (!wanted()) await setAside(holder, node, work);
  else if (brokeOff(work)) await secure(holder, node, work);
  holder.apply({ kind: 'returned', node, work });
}

/** If this fails too, the work is still in its workspace. */
const secure = ({ state }: Holder, node: string, { host }: Work): Promise<void> =>
  callsOn(state.outline, host)('secure', `stop ${node} and save its work`, { node }).catch(ignore);

/** A person is waiting for this, and a silent host does it by itself when it is back. */
async function setAside({ state: { outline } }: Holder, node: string, { host }: Work): Promise<void> {
  const site = { ...outline, hostTimeout: outline.hostTimeout && Math.min(outline.hostTimeout, SET_ASIDE_MS) };
  await callsOn(site, host)('setAside', `stop ${node} and save its work`, { node }).catch((error: unknown) => {
    if (!isHostLost(error)) throw error;
  });
}

async function runChild(holder: Holder, node: string, work: Work): Promise<Work> {
  const { outline, tip, excused, nodes } = holder.state;
  const { run, plan, hostTimeout } = outline;
  const { stretches } = nodeOf(holder.state, node);
  const task = taskOf(holder.state, node);
  const cut = task.unit.dependsOn
    .map((position) => at(nodes, position))
    .filter(({ progress }) => progress.kind === 'cut');
  const allowanceNow = (): Allowance => allowanceOf(holder.state, nodeOf(holder.state, node).spend);
  let allowance = allowanceNow();
  const child = await startChild<typeof nodeWorkflow>('node', {
    workflowId: `${outline.workflowId}/node/${keyOf(node)}${stretches > 1 ? `/${stretches}` : ''}`,
    workflowIdReusePolicy: 'TERMINATE_IF_RUNNING',
    workflowTaskTimeout: workflowInfo().taskTimeoutMs,
    cancellationType: ChildWorkflowCancellationType.WAIT_CANCELLATION_COMPLETED,
    staticSummary: uiWords(`Node ${node}${stretches > 1 ? `, stretch ${stretches}` : ''}`),
    staticDetails: CHILD_DETAILS,
    args: [
      {
        run,
        plan,
        hostTimeout,
        ...task,
        stretch: stretches,
        tip,
        work,
        allowance,
        excused,
        cut: cut.map(({ id }) => id),
      },
    ],
  });
  let ended = false;
  const keepAllowance = async (): Promise<void> => {
    for (;;) {
      await condition(() => ended || JSON.stringify(allowanceNow()) !== JSON.stringify(allowance));
      if (ended) return;
      await byId(child).signal(allowSignal, (allowance = allowanceNow()));
    }
  };
  keepAllowance().catch(ignore);
  return resultOf(child).finally(() => (ended = true));
}
