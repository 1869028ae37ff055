import { until } from '../support/cli';
import { expectProven, guarded, SHARED, team, workflowOf } from './team';

test('after a reset, a node goes back to the host that has its agent, whichever host answers first', async () => {
  const { remote, first, second } = await team();
  await first.start();
  const run = first.site.plan(guarded({ a: {} }), { a: [{ usual: true, waitFor: 'go' }] });
  await run.start(...SHARED);
  await until(() => run.calls()[0]);
  await second.start();
  const status = await run.status();
  const node = workflowOf(status, 'node/a');
  const { runId } = await node.describe();

  first.worker.child.kill('SIGSTOP');
  try {
    const reset = [
      'workflow',
      'reset',
      '-w',
      `${status.workflow_id}/phase/1`,
      '--type',
      'FirstWorkflowTask',
      '--reason',
      'test',
    ];
    expect(await second.site.temporalAt(second.site.env.TEMPORAL_ADDRESS, ...reset)).toMatchObject({ code: 0 });
    await until(async () => {
      const now = await node.describe();
      return (
        now.runId !== runId && now.raw.pendingActivities.some(({ activityType }) => activityType.name === 'implement')
      );
    });
  } finally {
    first.worker.child.kill('SIGCONT');
  }
  run.open('go');
  expectProven(remote, run, (await run.watch()).json);
  expect([first.calls(run).length, second.calls(run).length]).toEqual([1, 0]);
});
