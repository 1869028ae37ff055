// The order of a pull request's steps, and its history over many looks.
import { join } from 'node:path';
import { Context } from '@temporalio/activity';
import { Worker } from '@temporalio/worker';
import { startTemporal } from '../support/temporal';

test('a decision comes between two looks, and the history starts afresh while it waits', async () => {
  const server = await startTemporal();
  const steps: string[] = [];
  const executions = new Set<string>();
  const handle = await server.client.workflow.signalWithStart('pullRequest', {
    ...{ workflowId: 'pull', taskQueue: 'pull', args: [{ line: 'a' }] },
    ...{ signal: 'decide', signalArgs: [{ gate: 'proposal/1' }] },
  });
  const pullStep = async ({ step }) => {
    steps.push(step.kind);
    executions.add(Context.current().info.workflowExecution.runId);
    if (executions.size > 1) return { kind: 'end' };
    if (step.kind !== 'look') return { kind: 'look' };
    if (steps.length === 2) return { kind: 'start', proposal: 1 };
    // Signals end the pause, and lengthen the history faster than timers would.
    await Promise.all(Array.from({ length: 100 }, () => handle.signal('look')));
    return { kind: 'wait', ms: 3_600_000 };
  };
  const built = (file: string) => join(__dirname, '../../dist', file);
  const worker = await Worker.create({
    ...{ connection: server.nativeConnection, taskQueue: 'pull', activities: { pullStep } },
    workflowBundle: { codePath: built('workflows.js') },
    dataConverter: { payloadConverterPath: built('payload-converter.js') },
  });
  try {
    await worker.runUntil(handle.result());
    expect(steps.slice(0, 4)).toEqual(['decide', 'look', 'start', 'look']);
    const { events } = await server.client.workflow.getHandle('pull', [...executions][0]).fetchHistory();
    expect([executions.size, events.length < 2000]).toEqual([2, true]);
  } finally {
    await server.teardown();
  }
});
