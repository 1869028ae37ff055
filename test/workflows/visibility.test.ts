// What a run tells Temporal's UI as it goes. test/policy/details.test.ts has the wording.
import { defaultPayloadConverter, type Payload } from '@temporalio/common';
import { Worker } from '@temporalio/worker';
import { TERMINATED_DETAILS } from '../../src/policy/run/details';
import { dataConverter } from '../../src/temporal/codec';
import { workflowBundle } from '../../src/worker/build';
import { until } from '../support/cli';
import { checks } from './support/plans';
import { gates, Run } from './support/run';
import { asks, writes } from './support/script';
import { client } from './support/worker';

const read = (payload: Payload) => defaultPayloadConverter.fromPayload<any>(payload);

async function details(run: Run, runId?: string): Promise<string> {
  const { queryResult } = await client().workflowService.queryWorkflow({
    namespace: client().options.namespace,
    execution: { workflowId: run.id, runId },
    query: { queryType: '__temporal_workflow_metadata' },
  });
  return read(queryResult.payloads[0]).currentDetails;
}

/** The labels of the run's timers for a person, each with whether it is still pending. */
async function waits(run: Run): Promise<[string, boolean][]> {
  const { events } = await run.workflow().fetchHistory();
  const cancelled = events.map((event) => event.timerCanceledEventAttributes?.timerId);
  return events.flatMap(({ timerStartedEventAttributes: timer, userMetadata }): [string, boolean][] => {
    const need = timer && /^Needs a person \((.*)\)/.exec(read(userMetadata.summary))?.[1];
    return need ? [[need, !cancelled.includes(timer.timerId)]] : [];
  });
}

const isPending = async (run: Run, need: string) => (await waits(run)).some(([one, open]) => one === need && open);

/** The server's index lags behind the run. */
async function isFound(run: Run, query: string): Promise<boolean> {
  return (await client().workflow.count(`WorkflowId="${run.id}" AND ${query}`)).count === 1;
}

test('the timeline has a pending timer for as long as a person is needed, and a placeholder answers nothing', async () => {
  const run = await Run.start(
    { execution_policy: { require_human_activation: true }, nodes: { a: {} } },
    { agents: { a: [asks, {}] } },
  );
  await until(() => isPending(run, 'activation'));
  await run.activate('a');
  await until(() => isPending(run, 'question gate a/2'));

  const refused = await run.decide('a/2', 'answer', { text: '…' });
  expect([gates(refused), run.called()]).toEqual([['a/2 question'], ['a']]);
  expect(refused.decisions.at(-1).ignored).toContain('placeholder');

  expect((await run.decide('a/2', 'answer', { text: 'SQLite' })).state).toBe('done');
  await run.workflow().result();
  expect(await waits(run)).toEqual([
    ['activation', false],
    ['question gate a/2', false],
  ]);
  const options = { workflowBundle: { codePath: workflowBundle() }, dataConverter };
  await Worker.runReplayHistory(options, await run.workflow().fetchHistory(), run.id);
});

test('ExecgraphWaiting finds a paused run until it is resumed', async () => {
  const run = await Run.start({ nodes: { a: {} } }, { agents: { a: [{ open: 'working', waitFor: 'go' }] } });
  await run.reached('working');
  await run.signal('pause');
  await until(() => isFound(run, 'ExecgraphState="paused"'));
  expect([await isFound(run, 'ExecgraphWaiting=true'), await waits(run)]).toEqual([true, [['paused', true]]]);

  await run.signal('resume');
  await until(() => isFound(run, 'ExecgraphState="running"'));
  expect([await isFound(run, 'ExecgraphWaiting=true'), await waits(run)]).toEqual([false, [['paused', false]]]);
  await run.cancel();
});

test('a terminated run says so in place of its gates, and the documented query leaves it out', async () => {
  const query = 'ExecgraphWaiting=true AND ExecutionStatus="Running"';
  const run = await Run.start({ nodes: { a: {} } }, { agents: { a: [asks] } });
  await until(() => isFound(run, query));
  expect(await details(run)).toContain('Which database?');
  await run.workflow().terminate();
  await until(() => isFound(run, 'ExecutionStatus="Terminated"'));
  expect(await isFound(run, query)).toBe(false);
  expect(await details(run)).toBe(TERMINATED_DETAILS);
});

test("a node's fix round is in the run's table from its start, and stays there", async () => {
  const [first, second] = writes('broken', 'mended');
  const run = await Run.start(
    { nodes: { a: { verification: { required_checks: ['test'] } } } },
    {
      agents: { a: [first, { ...second, waitFor: 'go' }] },
      checks: { test: (files) => ({ passes: files['a.txt'] === 'mended' }) },
    },
  );
  await run.statusWhen(({ nodes }) => nodes[0].step === 'fix');
  await until(async () => /a +active +1 +fix/.test(await details(run)));
  run.open('go');
  await run.workflow().result();
  expect(await details(run)).toMatch(/FIXES.*\n1 +a +done +1 /);
});

test('after continue-as-new, the old execution points to the new one, which waits at the gate', async () => {
  const run = await Run.start(
    { ...checks('suite'), nodes: { a: {} } },
    { checks: { suite: () => ({ passes: false }) } },
  );
  await run.settled();
  const { runId } = await run.workflow().describe();
  // Large signals make the history long.
  while ((await run.workflow().describe()).runId === runId) await run.signal('resume', { padding: ' '.repeat(60_000) });
  await until(() => isPending(run, 'base gate run/1'));
  expect(await details(run, runId)).toContain('goes on in a newer execution');
  expect(await details(run)).toContain('base gate');
  await run.cancel();
});
