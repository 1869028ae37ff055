// How a run's workflows know each other, whatever people do to them in Temporal.
import {
  ApplicationFailure,
  CancellationScope,
  type ChildWorkflowHandle,
  type ExternalWorkflowHandle,
  getExternalWorkflowHandle,
  type Workflow,
  workflowInfo,
  type WorkflowResultType,
} from '@temporalio/workflow';
import { ignore } from './failures';

const refusal = (): Error =>
  ApplicationFailure.nonRetryable('Only `execgraph run` starts the workflows of a run.', 'NotStartedByRun');

/** A copy of a phase or a node, which Temporal's UI offers to start, would take over the children of the true one. */
export function requireParent(): void {
  if (!workflowInfo().parent) throw refusal();
}

/** The same for a copy of a run: only an earlier execution hands it a state. */
export function requireOwnInput(input: { carried?: unknown } | null | undefined): void {
  if (!input || (input.carried && !workflowInfo().continuedFromExecutionRunId)) throw refusal();
}

/** After a reset the server no longer takes this execution for the parent, and passes on only what is sent by id. */
export const byId = ({ workflowId }: { workflowId: string }): ExternalWorkflowHandle =>
  getExternalWorkflowHandle(workflowId);

/** Waits for the child, which is cancelled if the current scope is. */
export function resultOf<W extends Workflow>(child: ChildWorkflowHandle<W>): Promise<WorkflowResultType<W>> {
  let ended = false;
  const cancel = async (): Promise<void> => {
    if (!ended) await CancellationScope.nonCancellable(() => byId(child).cancel());
  };
  CancellationScope.current().cancelRequested.catch(cancel).catch(ignore);
  return child.result().finally(() => (ended = true));
}
