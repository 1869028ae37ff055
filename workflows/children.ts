// Keeps parent and child workflows connected when someone resets or restarts one in Temporal.
import {
  ApplicationFailure,
  CancellationScope,
  type ChildWorkflowHandle,
  type ChildWorkflowOptions,
  type ExternalWorkflowHandle,
  getExternalWorkflowHandle,
  type Workflow,
  workflowInfo,
  type WorkflowResultType,
} from '@temporalio/workflow';
import { CHILD_DETAILS } from '../src/policy/run/details';
import { uiMarkdown } from '../src/text/temporal-ui';
import { ignoreUndelivered } from './failures';

const notStartedByRun = (): Error =>
  ApplicationFailure.nonRetryable('Only `execgraph run` starts the workflows of a run.', 'NotStartedByRun');

/** Temporal's UI can start a copy of any workflow. A copy of a phase or a node would disrupt the real run. */
export function requireParent(): void {
  if (!workflowInfo().parent) throw notStartedByRun();
}

/** The same for a copy of the run's workflow: only continue-as-new may pass it a state. */
export function requireOwnInput(input: { carried?: unknown } | null | undefined): void {
  if (!input || (input.carried && !workflowInfo().continuedFromExecutionRunId)) throw notStartedByRun();
}

export const childOptions = (workflowId: string, summary: string): ChildWorkflowOptions => ({
  workflowId,
  // After a reset in Temporal, the child of the earlier history may still be there.
  workflowIdReusePolicy: 'TERMINATE_IF_RUNNING',
  workflowTaskTimeout: workflowInfo().taskTimeoutMs,
  cancellationType: 'WAIT_CANCELLATION_COMPLETED',
  staticSummary: uiMarkdown(summary),
  staticDetails: CHILD_DETAILS,
});

/** A handle that still works after a reset, when the server no longer counts this execution as the child's parent. */
export const byId = ({ workflowId }: { workflowId: string }): ExternalWorkflowHandle =>
  getExternalWorkflowHandle(workflowId);

/** Waits for the child, which is cancelled if the current scope is. */
export function resultOf<W extends Workflow>(child: ChildWorkflowHandle<W>): Promise<WorkflowResultType<W>> {
  let ended = false;
  const cancel = async (): Promise<void> => {
    if (!ended) await CancellationScope.nonCancellable(() => byId(child).cancel());
  };
  CancellationScope.current().cancelRequested.catch(cancel).catch(ignoreUndelivered);
  return child.result().finally(() => (ended = true));
}
