import { defaultPayloadConverter } from '@temporalio/common';
import { dataConverter } from '../../src/temporal/codec';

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
