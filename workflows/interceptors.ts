import type { WorkflowInterceptorsFactory } from '@temporalio/workflow';

/** The SDK fails the workflow's task, again and again, for a signal whose name has the prefix that it reserves. */
export const interceptors: WorkflowInterceptorsFactory = () => ({
  internals: [
    {
      activate(input, next) {
        for (const { signalWorkflow: signal } of input.activation.jobs ?? []) {
          if (signal?.signalName) signal.signalName = signal.signalName.replace(/^_+(?=temporal_)/, '');
        }
        next(input);
      },
    },
  ],
});
