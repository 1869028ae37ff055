import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import type { DataConverter, Payload } from '@temporalio/common';

/** Smaller payloads stay as they are, so that people can read them in Temporal's UI. */
const COMPRESS_OVER_BYTES = 64 * 1024;
/** The metadata key that marks a compressed payload, and keeps the encoding that it had before. */
const INNER = 'execgraph-inner-encoding';

async function compress(payload: Payload): Promise<Payload> {
  const { data, metadata } = payload;
  if (!data || !metadata?.encoding || data.length <= COMPRESS_OVER_BYTES) return payload;
  return {
    metadata: { ...metadata, encoding: Buffer.from('binary/gzip'), [INNER]: metadata.encoding },
    data: await promisify(gzip)(data),
  };
}

async function expand(payload: Payload): Promise<Payload> {
  const { [INNER]: encoding, ...metadata } = payload.metadata ?? {};
  if (!encoding || !payload.data) return payload;
  return { metadata: { ...metadata, encoding }, data: await promisify(gunzip)(payload.data) };
}

/** For every client, worker and replay. */
export const dataConverter: DataConverter = {
  payloadCodecs: [
    {
      encode: (payloads) => Promise.all(payloads.map(compress)),
      decode: (payloads) => Promise.all(payloads.map(expand)),
    },
  ],
};
