import { randomBytes } from 'node:crypto';
import { defaultPayloadConverter } from '@temporalio/common';
import { statusOf } from '../../src/policy/run/status-of';
import { dataConverter, dataConverterWith } from '../../src/temporal/codec';
import { stateOf } from '../policy/support';

const [codec] = dataConverter.payloadCodecs;

test('ordinary payloads stay legible', async () => {
  const payloads = [{ node: 'api' }, undefined, 'x'.repeat(64 * 1024 - 2)].map((value) =>
    defaultPayloadConverter.toPayload(value),
  );
  expect(await codec.encode(payloads)).toEqual(payloads);
  expect(await codec.decode(payloads)).toEqual(payloads);
});

test('a payload over 64 KiB is compressed, and comes back the same', async () => {
  const value = Array.from({ length: 5000 }, (_, n) => ({ id: `nœud-${n}`, state: 'planned' }));
  const [small] = await codec.encode([defaultPayloadConverter.toPayload(value)]);
  expect(small.data.length).toBeLessThan(20_000);
  expect(defaultPayloadConverter.fromPayload((await codec.decode([small]))[0])).toEqual(value);
});

test.each([
  ['that stays large when compressed', randomBytes(100_000).toString('hex')],
  ['that is very large', 'x'.repeat(5_000_000)],
])("a payload %s goes to its run's records, under its hash", async (_, value) => {
  const records = new Map();
  const storeOf = async (run) => ({
    readPayload: async (hash) => records.get(`${run} ${hash}`),
    writePayload: async (hash, bytes) => void records.set(`${run} ${hash}`, bytes),
  });
  const [recording] = dataConverterWith(storeOf).payloadCodecs;
  const context = { type: 'workflow', namespace: 'default', workflowId: 'shop-1@shop/phase/1' } as const;
  const payload = defaultPayloadConverter.toPayload(value);
  const [small, again] = await recording.encode([payload, payload], context);
  expect([small.data.length, again, [...records.keys()]]).toEqual([
    73,
    small,
    [`shop-1 ${String(small.data).slice(0, 64)}`],
  ]);
  expect(await recording.decode([small], { ...context, workflowId: 'shop-2@shop' })).toEqual([small]);
  expect(defaultPayloadConverter.fromPayload((await recording.decode([small], context))[0])).toBe(value);
  records.clear();
  await expect(recording.decode([small], context)).rejects.toThrow("The run's records lack");
});

describe('of the largest payloads', () => {
  const [recording] = dataConverterWith(async () => ({ writePayload: async () => {} }) as any).payloadCodecs;
  const context = { type: 'workflow', namespace: 'default', workflowId: 'shop-1@shop' } as const;
  const state = stateOf({ nodes: { a: {} } });
  const reason = 'x'.repeat(600_000);
  const status = { ...statusOf(state), reason };
  const payloadOf = (value: unknown) => defaultPayloadConverter.toPayload(value);

  test.each([
    ['as it is made', status],
    ['with its keys in another order', Object.fromEntries(Object.entries(status).reverse())],
  ])('a status stays readable to a client, %s', async (_, value) => {
    const sent = await recording.encode([payloadOf(value)], context);
    expect(defaultPayloadConverter.fromPayload((await codec.decode(sent))[0])).toEqual(value);
  });

  test.each([
    ["the run's state", payloadOf({ ...state, reason })],
    ['an input that holds a status', payloadOf({ run: status.run, plan: status.plan, status })],
    ['broken JSON', { ...payloadOf(''), data: Buffer.from(reason) }],
  ])('%s is not taken for a status', async (_, payload) => {
    const [sent] = await recording.encode([payload], context);
    expect(String(sent.metadata.encoding)).toBe('execgraph/record');
  });
});
