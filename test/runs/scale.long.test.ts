import { Client, Connection } from '@temporalio/client';
import { gates, Site, states, until } from '../support/cli';

let site: Site;
let connection: Connection;
beforeAll(async () => {
  site = await Site.open();
  connection = await Connection.connect({ address: (await site.services()).server.address });
});
afterAll(() => connection.close());

/** A history is long at 5 MiB, so padded signals get there far sooner than nodes would. */
const PADDING = 'x'.repeat(100_000);

const handleOf = (workflowId: string) => new Client({ connection }).workflow.getHandle(workflowId);
const executionOf = async (workflowId: string) => (await handleOf(workflowId).describe()).runId;
const asks = { report: { status: 'NEEDS_CONTEXT', question: 'Which database?' } };

test('open gates, and a stream of signals, outlast continuing as new again and again', async () => {
  const spare = Array.from({ length: 200 }, (_, place) => `n${place}`);
  const gated = Object.fromEntries(spare.map((id) => [id, { require_human_activation: true }]));
  const trial = site.plan(
    { nodes: { a: {}, b: { depends_on: ['a'], require_human_activation: true }, ...gated } },
    { a: [asks, asks, { usual: true }] },
  );
  const { workflow_id } = (await trial.run()).json;
  const run = handleOf(workflow_id);
  await run.signal('activate', { id: 'early', nodes: ['b'] });
  await run.signal('decide', { id: 'first', gate: 'a/1', action: 'answer', text: 'SQLite' });
  await until(async () => gates(await trial.status())[0] === 'a/2 question');
  const [question] = (await trial.status()).gates;

  // Nothing waits for a signal's effect, so they come while the state changes hands.
  const executions = new Set<string>();
  for (const id of spare) {
    await run.signal('decide', { id, gate: `${id}/1`, action: 'cut', PADDING });
    executions.add(await executionOf(workflow_id));
  }
  await run.signal('decide', { id: 'first', gate: 'a/2', action: 'answer', text: 'A repeat.' });
  await run.signal('resume', { id: 'last' });
  const status = await until(async () => trial.status().then((now) => now.decisions.at(-1).id === 'last' && now));

  expect(executions.size).toBeGreaterThan(1);
  expect(status.decisions.map(({ id, ignored }) => ignored ?? id)).toEqual(['early', 'first', ...spare, 'last']);
  expect(status.gates).toEqual([question]);

  const { code, json } = await trial.steer('answer', 'a/2', 'PostgreSQL');
  expect([code, trial.landed(), trial.calls('a').length]).toEqual([0, ['a', 'b'], 3]);
  expect(trial.calls('a')[2].prompt).toContain('PostgreSQL');
  expect(json.nodes.filter(({ state }) => state === 'cut')).toHaveLength(spare.length);
});

test('a long history lets active work end, and a gate answered meanwhile is taken up in the next execution', async () => {
  const trial = site.plan(
    { execution_policy: { parallel_execution: 'allowed' }, nodes: { a: {}, b: {} } },
    { a: [asks, { usual: true }], b: [{ usual: true, waitFor: 'go' }] },
  );
  await trial.start();
  const { workflow_id } = await until(async () => trial.status().then((now) => now.gates.length > 0 && now));
  const [run, first] = [handleOf(workflow_id), await executionOf(workflow_id)];
  const phase = handleOf(`${workflow_id}/phase/1`);
  const askedBack = async () =>
    (await phase.fetchHistory()).events!.some(
      (event) => event.workflowExecutionSignaledEventAttributes?.signalName === 'handBack',
    );
  for (let count = 0; count < 60; count++) await run.signal('resume', { PADDING });
  await until(askedBack);

  expect((await trial.cli('answer', 'a', 'PostgreSQL')).code).toBe(0);
  expect([states(await trial.status()), await executionOf(workflow_id)]).toEqual([{ a: 'ready', b: 'active' }, first]);

  trial.open('go');
  expect((await trial.watch()).code).toBe(0);
  expect(await executionOf(workflow_id)).not.toBe(first);
  expect([trial.landed(), trial.calls('b').length]).toEqual([['b', 'a'], 1]);
  expect(trial.calls('a')[1].prompt).toContain('PostgreSQL');
});
