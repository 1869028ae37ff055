// A failure here means that a run in progress would not survive an upgrade to this build. See docs/upgrading.md.
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { dataConverter } from '../../src/temporal/codec';
import { workflowBundle } from '../../src/worker/build';
import * as workflows from '../../workflows';
import { load, type Recorded, recordings, withTexts } from './store';

Runtime.install({
  logger: new DefaultLogger('ERROR', () => {}),
  telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' }, forward: {} } },
});

const recorded = recordings().flatMap(load);

async function faultsIn(histories: Recorded[]) {
  const options = { workflowBundle: { codePath: workflowBundle() }, dataConverter };
  const faults = [];
  let replayed = 0;
  for await (const { workflowId, error } of Worker.runReplayHistories(options, histories)) {
    replayed++;
    if (error) faults.push(`${workflowId}: ${error.message}`);
  }
  expect(replayed).toBe(histories.length);
  return faults;
}

test('this build replays every recorded history', async () => {
  expect(await faultsIn(recorded)).toEqual([]);
});

test('a history with a step that this build would not take is noticed', async () => {
  const [run] = withTexts(load('landings'), (text) => (text === 'closeRun' ? 'anotherStep' : text));
  expect(await faultsIn([run])).toEqual([expect.stringMatching(/nondeterminism/i)]);
});

test('the histories cover every workflow, and each way of closing', () => {
  const types = recorded.map(({ history }) => history.events[0].workflowExecutionStartedEventAttributes.workflowType);
  expect(new Set(types.map(({ name }) => name))).toEqual(new Set(Object.keys(workflows)));
  expect(recorded.map(({ history }) => history.events.at(-1).eventType)).toEqual(
    expect.arrayContaining(
      ['COMPLETED', 'CANCELED', 'CONTINUED_AS_NEW'].map((end) => `EVENT_TYPE_WORKFLOW_EXECUTION_${end}`),
    ),
  );
});

test('the histories name no path or host of the machine that recorded them', () => {
  const found = [];
  withTexts(recorded, (text) => {
    found.push(...(text.match(/(?<![\w…/:.])\/[a-z]+\/[\w.-]+|\b\d+@(?!host|my-repo)[\w.-]+/gi) ?? []));
    return text;
  });
  expect(found).toEqual([]);
});
