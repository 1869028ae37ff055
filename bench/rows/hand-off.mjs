// The time between one agent and the next: saving, checking, landing, and preparing the next workspace.
import { join } from 'node:path';
import { median, ms } from '../figures.mjs';
import { chain } from '../graphs.mjs';
import { TimedRun } from '../timed-run.mjs';

const COUNT = 21;
const LIMIT = 0.6;

async function bareChildren({ address }) {
  const { Client } = await import('@temporalio/client');
  const { DefaultLogger, NativeConnection, Runtime, Worker } = await import('@temporalio/worker');
  Runtime.install({ logger: new DefaultLogger('ERROR'), shutdownSignals: [] });
  const connection = await NativeConnection.connect({ address });
  const taskQueue = 'bare';
  const activities = { nothing: async () => {} };
  const workflowsPath = join(import.meta.dirname, '../bare-workflows.cjs');
  const worker = await Worker.create({ connection, taskQueue, activities, workflowsPath });
  const durations = await worker.runUntil(
    new Client({ connection }).workflow.execute('parent', { taskQueue, workflowId: 'bare', args: [COUNT] }),
  );
  await connection.close();
  return median(durations) / 1000;
}

export async function* handOff(sandbox) {
  const { server } = await sandbox.up();
  const run = await new TimedRun(sandbox, chain(COUNT + 1, 0.5), { width: 1 }).measure();
  const gap = median(run.nodes.slice(1).map(({ id, after }) => run.when(id, 'started') - run.when(after[0], 'ended')));
  yield {
    work: "One agent's exit to its dependent's start, with a check and the landing between",
    result: ms(gap),
    target: `at most ${ms(LIMIT)}`,
    met: gap <= LIMIT,
    measured: `a bare child workflow with five empty activities, ${ms(await bareChildren(server))}`,
  };
}
