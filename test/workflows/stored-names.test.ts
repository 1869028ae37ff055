// Open runs are replayed from their histories, so what the workflows write must keep the released names.
import { ApplicationFailure } from '@temporalio/common';
import { dataConverter } from '../../src/temporal/codec';
import { eventsUnder, type HistoryEvent } from './support/history';
import { checks } from './support/plans';
import { gates, Run } from './support/run';

/** Every object inside a value, and the value itself. */
const objectsIn = (value: any): any[] =>
  typeof value === 'object' && value !== null && !ArrayBuffer.isView(value)
    ? [value, ...Object.values(value).flatMap(objectsIn)]
    : [];

/** Read as plain JSON, so that no converter renames anything. */
async function fieldsIn(events: HistoryEvent[]): Promise<string[]> {
  const stored = objectsIn(events).filter(({ metadata, data }) => metadata?.encoding && data?.length);
  const payloads = await dataConverter.payloadCodecs[0].decode(stored);
  const values = payloads.map(({ data }) => JSON.parse(Buffer.from(data).toString()));
  return [...new Set(objectsIn(values).flatMap(Object.keys))];
}

/** A run that uses each renamed field and activity. */
async function eventfulRun(): Promise<Run> {
  const run = await Run.start(
    {
      execution_policy: { scope: 'report', parallel_execution: 'allowed' },
      ...checks('suite'),
      nodes: { intruder: checks('own'), owner: {} },
    },
    {
      agents: { intruder: [{ write: { 'owner.txt': 'mine' } }], owner: [{ open: 'started', waitFor: 'never' }] },
      replace: ({ activities }) => {
        let failed = false;
        return {
          async runChecks(input) {
            if (input.node === null || failed) return activities.runChecks(input);
            failed = true;
            throw ApplicationFailure.nonRetryable('The disk is full.');
          },
        };
      },
    },
  );
  await run.statusWhen((now) => gates(now).includes('intruder/1 blocked'));
  await run.signal('decide', { gate: 'intruder/1', action: 'retry' });
  await run.statusWhen((now) => gates(now).includes('intruder/2 scope'));
  await run.cut('owner');
  await run.decide('intruder/2', 'approve');
  await run.workflow().result();
  return run;
}

let events: HistoryEvent[];
beforeAll(async () => void (events = await eventsUnder((await eventfulRun()).workflow())));

test('payloads hold the stored fields, and none of the new ones', async () => {
  const stored = ['brief', 'guards', 'stretch', 'stretches', 'moves', 'excused', 'trespassed'];
  const inCode = [
    'callReason',
    'checksHash',
    'execution',
    'executions',
    'hostEpoch',
    'knownFailing',
    'wroteOthersFiles',
  ];
  const fields = await fieldsIn(events);
  expect([...stored, ...inCode].filter((name) => fields.includes(name))).toEqual(stored);
});

test('activities are scheduled under their stored names', () => {
  const stored = ['takeUp', 'secure', 'setAside'];
  const inCode = ['reloadWork', 'stopAndSave', 'stopAndRelease'];
  const types = events.map((event) => event.activityTaskScheduledEventAttributes?.activityType.name);
  expect([...stored, ...inCode].filter((name) => types.includes(name))).toEqual(stored);
});
