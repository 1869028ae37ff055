// A hosted Temporal bills heartbeats, so a run on an external server sends fewer.
import { MockActivityEnvironment } from '@temporalio/testing';
import { runAttempt } from '../../activities/attempt';
import { externalHeartbeatTimeout } from '../../src/policy/plan';
import { Site } from '../support/cli';
import { makeRepo, tempDir } from '../support/repo';
import { startTemporal } from '../support/temporal';

test.each([
  [undefined, 20_000],
  [300_000, 20_000],
  [10_000, 10_000],
  [1000, 3000],
])('with a host timeout of %s ms, a worker may miss its heartbeats for %i ms', (hostTimeout, timeout) =>
  expect(externalHeartbeatTimeout({ hostTimeout })).toBe(timeout),
);

test.each([
  [3000, 100],
  [20_000, 15],
  [undefined, 0],
])('with a heartbeat timeout of %s ms, an attempt of a minute sends %i', async (heartbeatTimeoutMs, count) => {
  const workflowExecution = { workflowId: 'shop', runId: 'first' };
  const activity = new MockActivityEnvironment({ heartbeatTimeoutMs, workflowExecution });
  const context: any = { plan: { workflowId: 'shop' }, run: { dir: tempDir() }, redact: String };
  const onHeartbeat = jest.fn();
  activity.on('heartbeat', onHeartbeat);
  jest.useFakeTimers();
  try {
    await activity.run(() =>
      runAttempt(
        async () => context,
        async () => jest.advanceTimersByTime(60_000),
      ),
    );
    // None follows its end.
    jest.advanceTimersByTime(60_000);
  } finally {
    jest.useRealTimers();
  }
  expect(onHeartbeat).toHaveBeenCalledTimes(count);
});

/** The heartbeat timeouts of the activities of a finished run's phase and node. */
async function timeoutsOn(site: Site): Promise<string[]> {
  const { workflow_id, nodes } = (await site.plan({ nodes: { a: {} } }).run()).json;
  const shown = await Promise.all(
    [`phase/${nodes[0].phase}`, 'node/a'].map((child) =>
      site.temporal('workflow', 'show', '-w', `${workflow_id}/${child}`, '-o', 'json'),
    ),
  );
  const scheduled = shown.flatMap(({ json }) =>
    json.events.flatMap((e) => e.activityTaskScheduledEventAttributes ?? []),
  );
  return [...new Set(scheduled.map(({ heartbeatTimeout }) => heartbeatTimeout))];
}

test('only on an external server do activities get the long timeout', async () => {
  expect(await timeoutsOn(await Site.open())).toEqual(['3s']);
  const temporal = await startTemporal();
  const site = await Site.open(makeRepo(), { TEMPORAL_ADDRESS: temporal.address });
  try {
    expect(await timeoutsOn(site)).toEqual(['20s']);
  } finally {
    await site.close().finally(() => temporal.teardown());
  }
});
