// Background loops ignore the failures that are expected, and no others.
import { ApplicationFailure, CancelledFailure } from '@temporalio/common';
import type { Outline } from '../../src/policy/outline';
import type { Status } from '../../src/policy/status';
import { eventsUnder, firstInHistory, type HistoryEvent, taskFailure } from './support/history';
import { checks } from './support/plans';
import { gates, Run, type Scenario, states } from './support/run';
import { asks } from './support/script';
import { workerState } from './support/worker';

const ONE_NODE = { nodes: { a: {} } };

const withOutline =
  (change: (outline: Outline) => object): Scenario['replace'] =>
  ({ activities }) => ({
    async readOutline(input) {
      const outline = await activities.readOutline(input);
      return { ...outline, ...change(outline) };
    },
  });

/**
 * A snapshot is a local activity, so its workflow task stays open until it returns, and what that task sends goes out
 * only then. Holding one lets a test close the receiver in between.
 */
const holdingSnapshot =
  (matches: (status: Status) => boolean): Scenario['replace'] =>
  (host) => ({
    async saveSnapshot(snapshot) {
      if (matches(snapshot.status)) await host.pass({ open: 'held', waitFor: 'release' });
      return host.activities.saveSnapshot(snapshot);
    },
  });

const refusedSignal = (event: HistoryEvent) => event.signalExternalWorkflowExecutionFailedEventAttributes;
const failedTasks = async (run: Run) => (await eventsUnder(run.workflow())).flatMap((one) => taskFailure(one) ?? []);

describe('a bug in a background loop', () => {
  test.each([
    {
      loop: "the run's display",
      child: undefined,
      source: 'workflows/visibility.ts',
      // This leaves a hole in the status's list of nodes, which only the table in Temporal's UI trips over.
      change: ({ units: [unit] }: Outline) => ({ units: [{ ...unit, members: [{ ...unit.members[0], place: 1 }] }] }),
    },
    {
      loop: "a phase's snapshots",
      child: 'phase/1',
      source: 'workflows/state-owner.ts',
      // Nothing needs the run's id to be text until a status quotes it in the commands of a gate.
      change: () => ({ run: {} }),
    },
  ])('of $loop fails its workflow task, and stops no other run', async ({ child, source, change }) => {
    const other = await Run.start(ONE_NODE, { agents: { a: [{ open: 'started', waitFor: 'go' }] } });
    await other.reached('started');

    const broken = await Run.start(ONE_NODE, {
      agents: { a: [{ ...asks, open: 'started' }] },
      replace: withOutline(change),
    });
    if (child) await broken.reached('started');
    expect(await firstInHistory(broken.workflow(child), taskFailure)).toMatchObject({
      message: expect.stringContaining('TypeError'),
      cause: { stackTrace: expect.stringContaining(source) },
    });

    other.open('go');
    expect([(await other.settled()).state, workerState()]).toEqual(['done', 'RUNNING']);
    // It stays open, so a fixed build can go on with it.
    expect((await broken.workflow(child).describe()).status.name).toBe('RUNNING');
    await broken.workflow().terminate();
  });
});

describe('a message that is not delivered does no harm', () => {
  /** Returns once the agent of the node `b` is at work. */
  async function startWithHeldSnapshot(graph: object, matches: (status: Status) => boolean): Promise<Run> {
    const agents = { a: [{ waitFor: 'b started', usage: { usd: 1 } }], b: [{ open: 'b started', waitFor: 'go' }, {}] };
    const run = await Run.start(graph, { options: { parallel: true }, agents, replace: holdingSnapshot(matches) });
    await run.reached('b started');
    return run;
  }

  async function closeNodeWhileHeld(run: Run, how: string): Promise<void> {
    await run.reached('held');
    if (how === 'was terminated') await run.workflow('node/b').terminate();
    else {
      run.open('go');
      await run.workflow('node/b').result();
    }
    run.open('release');
  }

  test.each([
    ['has returned', { a: 'done', b: 'done' }],
    ['was terminated', { a: 'done', b: 'blocked' }],
  ])('a new allowance for a node that %s', async (how, ending) => {
    const graph = { execution_policy: { budget: { usd: 10 } }, nodes: { a: {}, b: {} } };
    const run = await startWithHeldSnapshot(graph, ({ cost }) => cost.usd === 1);
    await closeNodeWhileHeld(run, how);
    const { workflowExecution } = await firstInHistory(run.workflow('phase/1'), refusedSignal);
    expect(workflowExecution.workflowId).toBe(`${run.id}/node/b`);
    expect([states(await run.settled()), await failedTasks(run)]).toEqual([ending, []]);
  });

  test.each(['has returned', 'was terminated'])('a cancel request for a cut node that %s', async (how) => {
    const run = await startWithHeldSnapshot({ nodes: { b: {} } }, ({ signals }) => signals === 1);
    await Promise.all([run.cut('b'), closeNodeWhileHeld(run, how)]);
    expect([states(await run.settled()), run.landed(), await failedTasks(run)]).toEqual([{ b: 'cut' }, [], []]);
  });

  test('a copy of the state for a run that has closed', async () => {
    // Closing the real parent would end the phase too, so this phase is given another run's workflow to report to.
    const closed = await Run.start({ nodes: { earlier: { state: 'done' } } });
    await closed.workflow().result();
    const replace = withOutline(() => ({ workflowId: closed.id }));
    const run = await Run.start(ONE_NODE, { agents: { a: [asks, {}] }, replace });
    expect(gates(await run.settled())).toEqual(['a/1 question']);
    const { workflowExecution } = await firstInHistory(closed.workflow('phase/1'), refusedSignal);
    expect(workflowExecution.workflowId).toBe(closed.id);
    expect([(await run.decide('a/1', 'answer', { text: 'Any.' })).state, await failedTasks(run)]).toEqual(['done', []]);
  });
});

test('a phase that is terminated ends the run, which says why', async () => {
  const run = await Run.start(ONE_NODE, { agents: { a: [asks] } });
  await run.settled();
  await run.workflow('phase/1').terminate();
  await expect(run.workflow().result()).rejects.toMatchObject({ cause: { type: 'RunFailed' } });
  expect(run.host.status).toMatchObject({ state: 'failed', reason: 'A workflow was terminated in Temporal.' });
  expect(await failedTasks(run)).toEqual([]);
});

test.each<[string, Scenario, (run: Run) => Promise<unknown>]>([
  ['checks the base', { checks: { suite: () => ({ open: 'busy', waitFor: 'never' }) } }, (run) => run.reached('busy')],
  ['has an agent at work', { agents: { a: [{ open: 'busy', waitFor: 'never' }] } }, (run) => run.reached('busy')],
  [
    'lands a node',
    { checks: { suite: (_, node) => (node ? { open: 'busy', waitFor: 'never' } : {}) } },
    (run) => run.reached('busy'),
  ],
  ['waits at a gate', { agents: { a: [asks] } }, (run) => run.settled()],
])('a cancel while the run %s ends every loop quietly', async (_, scenario, reach) => {
  const run = await Run.start({ ...checks('suite'), ...ONE_NODE }, scenario);
  await reach(run);
  expect([(await run.cancel()).state, run.landed()]).toEqual(['cancelled', []]);
  await expect(run.workflow().result()).rejects.toMatchObject({ cause: expect.any(CancelledFailure) });
  expect(await failedTasks(run)).toEqual([]);
});

test('a snapshot that cannot be saved is tried again later', async () => {
  let failures = 0;
  const run = await Run.start(
    { nodes: { a: {}, b: {} } },
    {
      agents: { b: [asks] },
      replace: ({ activities }) => ({
        async saveSnapshot(snapshot) {
          // More than the activity's own attempts, so it is the loop that must try again.
          if (states(snapshot.status).a !== 'ready' && ++failures <= 3)
            throw ApplicationFailure.create({ message: 'The disk is full.', nextRetryDelay: 1 });
          return activities.saveSnapshot(snapshot);
        },
      }),
    },
  );
  const status = await run.settled();
  expect([states(status), gates(status)]).toEqual([{ a: 'done', b: 'blocked' }, ['b/1 question']]);
  expect([failures > 3, await failedTasks(run)]).toEqual([true, []]);
});

test("a `mirror` signal that is not a phase's state is ignored", async () => {
  const run = await Run.start(ONE_NODE, { agents: { a: [{ open: 'started', waitFor: 'go' }] } });
  await run.reached('started');
  await run.workflow().signal('mirror', { consumed: 0, train: [] });
  expect(await run.workflow().query('status')).toMatchObject({ state: 'running' });
  run.open('go');
  expect([(await run.settled()).state, await failedTasks(run)]).toEqual(['done', []]);
});
