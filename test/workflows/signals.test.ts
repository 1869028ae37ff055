// Temporal's UI lets a person send any signal to any workflow of a run.
import { RawValue } from '@temporalio/common';
import { eventsUnder, taskFailure } from './support/history';
import { Run } from './support/run';

const raw = (encoding: string, text: string, more = {}) =>
  RawValue.fromPayload({ metadata: { encoding: Buffer.from(encoding), ...more }, data: Buffer.from(text) });

const NAMES = ['deliver', 'handBack', 'mirror', 'progress', 'allow', 'decide', 'constructor', '__temporal_x'];
const ARGUMENTS = [
  undefined,
  { gate: 'a/1', action: 'activate' },
  [null],
  [{ number: 1, signal: { name: 'activate', nodes: 7 } }],
  { node: 'a', execution: 1, step: 'fix' },
  { consumed: 1, train: [], budget: null },
  raw('json/plain', '{'),
  raw('json/protobuf', '{}'),
  raw('json/plain', '{"gate":"run/1","action":"approve","budget":{"usd":1e999}}'),
  raw('execgraph/record', '0'.repeat(64), { 'execgraph-inner-encoding': Buffer.from('json/plain') }),
  raw('binary/gzip', 'junk', { 'execgraph-inner-encoding': Buffer.from('json/plain') }),
];

test('no signal of another shape, to the run, a phase or a node, fails a task or changes anything', async () => {
  const run = await Run.start({ nodes: { a: {} } }, { agents: { a: [{ open: 'working', waitFor: 'go' }] } });
  await run.reached('working');
  for (const child of ['node/a', 'phase/1', undefined]) {
    const all = NAMES.flatMap((name) => ARGUMENTS.map((argument) => [name, argument] as const));
    await Promise.all(all.map(([name, argument]) => run.workflow(child).signal(name, argument)));
  }
  run.open('go');
  const { state, cost } = await run.settled();
  expect([state, cost.calls, run.landed()]).toEqual(['done', 1, ['a']]);
  const failures = (await eventsUnder(run.workflow())).flatMap((event) => taskFailure(event) ?? []);
  expect(failures).toEqual([]);
});
