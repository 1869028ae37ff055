// `npm run histories`: runs each new scenario through the CLI, and stores its histories. See docs/upgrading.md.
import { hostname, userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { NativeConnection, Worker } from '@temporalio/worker';
import { payloadConverterPath, workflowBundle } from '../../src/worker/build';
import { checks, gates, Site, type Trial, until } from '../support/cli';
import { type Recorded, recordings, store, withTexts } from './store';

let site: Site;
let address: string;
let client: Client;
beforeAll(async () => {
  site = await Site.open();
  ({ address } = (await site.services()).server);
  client = new Client({ connection: await Connection.connect({ address }) });
});
afterAll(() => client.connection.close());

const PADDING = ' '.repeat(100_000);

/** Takes out the padding, and whatever names this machine. No decision of a workflow rests on any of it. */
const anonymous = (trial: Trial) => (text: string) =>
  [site.env.HOME, dirname(site.repo.root), trial.dir, join(__dirname, '../..')]
    .reduce((changed, path) => changed.replaceAll(path, '…'), text)
    .replaceAll(PADDING, '')
    .replaceAll(`@${hostname()}`, '@host')
    .replaceAll(`"by":${JSON.stringify(userInfo().username)}`, '"by":"user"');

async function historiesFrom(workflowId: string, runId?: string): Promise<Recorded[]> {
  const handle = client.workflow.getHandle(workflowId, runId);
  await until(async () => (await handle.describe()).closeTime);
  const flags = ['-w', workflowId, ...(runId ? ['-r', runId] : []), '-o', 'json'];
  const history = (await site.temporalAt(address, 'workflow', 'show', ...flags)).json;
  const found = [{ workflowId, history }];
  for (const event of history.events) {
    const child = event.childWorkflowExecutionStartedEventAttributes?.workflowExecution;
    const earlier = event.workflowExecutionStartedEventAttributes?.continuedExecutionRunId;
    if (child) found.push(...(await historiesFrom(child.workflowId, child.runId)));
    if (earlier) found.push(...(await historiesFrom(workflowId, earlier)));
  }
  return found;
}

/** A scenario that has a recording is skipped, since a released build may have made it. */
function record(name: string, play: () => Promise<Trial>) {
  const testIfNew = recordings().includes(name) ? test.skip : test;
  testIfNew(name, async () => {
    const trial = await play();
    store(name, withTexts(await historiesFrom((await trial.status()).workflow_id), anonymous(trial)));
  });
}

const parallel = { parallel_execution: 'allowed' };
const writes = (text: string, file = 'a.txt') => ({ write: { [file]: `${text}\n` } });
const place = { file: 'a.txt', line: 1 };
const approves = { report: { verdict: 'APPROVED' } };
const objects = { report: { verdict: 'NEEDS_CHANGES', findings: [{ severity: 'blocking', claim: 'No.', ...place }] } };

// Two phases, and a train in which the later of two changes fails and is mended.
record('landings', async () => {
  const after = { depends_on: ['a'] };
  const trial = site.plan(
    {
      execution_policy: parallel,
      ...checks('! (grep -q clash b.txt && grep -q clash c.txt)'),
      nodes: { a: checks('true'), b: after, c: after },
    },
    {
      b: [{ ...writes('clash', 'b.txt'), open: 'b', waitFor: 'c' }, writes('mended', 'b.txt')],
      c: [{ ...writes('clash', 'c.txt'), open: 'c', waitFor: 'b' }, writes('mended', 'c.txt')],
    },
  );
  expect([(await trial.run()).code, trial.calls().length]).toEqual([0, 4]);
  return trial;
});

// Under a budget: a retry, a wait for a limit, a failed check, a finding, a dispute and the review at the end.
record('reviews', async () => {
  const trial = site.plan(
    { execution_policy: { reviews: ['spec', 'quality'], budget: { usd: 9 } }, nodes: { a: checks('grep good a.txt') } },
    {
      a: [
        { exit: 1 },
        { resetsIn: 1500 },
        writes('bad'),
        writes('good'),
        { report: { status: 'DONE', disputes: [{ finding: 'F1', reason: 'Yes.', ...place }] } },
      ],
      'a:spec': [approves, objects, approves],
      'a:arbitrate': [{ report: { verdict: 'OVERRULED', reason: 'I read it.', ...place } }],
    },
  );
  expect([(await trial.run()).code, trial.calls('a:arbitrate').length]).toEqual([0, 1]);
  return trial;
});

// The gates of the base, of activation, of a question and of a blocked node; a pause; and a replan.
record('gates', async () => {
  const graph = { execution_policy: { require_human_activation: true }, ...checks('test -e a.txt') };
  const blocked = { report: { status: 'BLOCKED', summary: 'Stuck.' } };
  const trial = site.plan(
    { ...graph, nodes: { a: { tier: 'capable' }, b: { depends_on: ['a'] } } },
    { a: [{ report: { status: 'NEEDS_CONTEXT', question: 'Which?' } }, { ...blocked, usual: true }, { usual: true }] },
  );
  expect(gates((await trial.run()).json)).toEqual(['run/1 base']);
  await trial.steer('approve', 'run/1');
  await trial.steer('activate', 'a');
  await trial.steer('answer', 'a', 'This one.');
  await trial.steer('retry', 'a');
  await trial.steer('pause');
  trial.setGraph({ ...graph, nodes: { a: { tier: 'capable' }, c: { require_human_activation: false } } });
  await trial.steer('replan');
  expect([(await trial.steer('resume')).code, trial.landed()]).toEqual([0, ['a', 'c']]);
  return trial;
});

// A gate is answered under a pause, first with the placeholder. The older recording has no patch: it took that answer.
for (const name of ['placeholder-taken', 'placeholder-refused'])
  record(name, async () => {
    const asks = { report: { status: 'NEEDS_CONTEXT', question: 'Which?' } };
    const trial = site.plan({ nodes: { a: {} } }, { a: [asks, { usual: true }] });
    await trial.run();
    await trial.steer('pause');
    if ((await trial.cli('answer', 'a', '…')).code !== 0) await trial.steer('answer', 'a', 'This one.');
    expect((await trial.steer('resume')).code).toBe(0);
    return trial;
  });

// One active node is cut, and the run is cancelled under another.
record('cancel', async () => {
  const held = [{ usual: true as const, waitFor: 'never' }];
  const trial = await site.plan({ execution_policy: parallel, nodes: { a: {}, b: {} } }, { a: held, b: held }).start();
  await until(() => trial.calls().length === 2);
  expect((await trial.cli('cut', 'a')).code).toBe(0);
  expect((await trial.cli('cancel', '--json')).json.state).toBe('cancelled');
  return trial;
});

// Large signals make the history long, so the run asks the phase for the state and continues as new.
record('continue-as-new', async () => {
  const trial = site.plan({ execution_policy: { require_human_activation: true }, nodes: { a: {} } });
  const run = client.workflow.getHandle((await trial.run()).json.workflow_id);
  const { runId } = await run.describe();
  for (let count = 0; count < 60; count++) await run.signal('resume', { padding: PADDING });
  await until(async () => (await run.describe()).runId !== runId);
  expect((await trial.steer('activate', 'a')).code).toBe(0);
  return trial;
});

// The steps are scripted, since a forge would add nothing to the history: a decision, each kind of step, and a pause.
(recordings().includes('pull-request') ? test.skip : test)('pull-request', async () => {
  const [look, wait] = [{ kind: 'look' }, { kind: 'wait', ms: 10 }];
  const work = [
    { kind: 'start', proposal: 1 },
    look,
    { kind: 'publish', run: 'a-2' },
    look,
    { kind: 'reply', proposal: 1 },
  ];
  const nexts = [look, ...work, look, wait, { kind: 'end' }];
  const workflowId = 'a-1:pr:1@my-repo';
  const options = { workflowId, taskQueue: 'pull', args: [{ line: 'a-1' }] };
  const decision = { gate: 'proposal/1', action: 'approve' };
  const handle = await client.workflow.signalWithStart('pullRequest', {
    ...options,
    signal: 'decide',
    signalArgs: [decision],
  });
  const connection = await NativeConnection.connect({ address });
  const worker = await Worker.create({
    ...{ connection, taskQueue: 'pull', activities: { pullStep: async () => nexts.shift() } },
    workflowBundle: { codePath: workflowBundle() },
    dataConverter: { payloadConverterPath: payloadConverterPath() },
  });
  await worker.runUntil(handle.result()).finally(() => connection.close());
  store('pull-request', withTexts(await historiesFrom(workflowId), anonymous(site.plan({ nodes: {} }))));
});
