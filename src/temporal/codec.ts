// Keeps every payload small, whatever a run's graph, reviews and answers hold. Temporal refuses one over 2 MB, and a
// workflow that needs to send it never moves again.
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import {
  type DataConverter,
  defaultPayloadConverter,
  type Payload,
  type SerializationContext,
} from '@temporalio/common';
import { sha256 } from '../os/hash';
import type { Status } from '../policy/status';
import type { RunStore } from '../store/store';
import { runOfWorkflow } from './queues';

/** Smaller payloads stay as they are, so that people can read them in Temporal's UI. */
const MAX_STORED_BYTES = 64 * 1024;
/** A larger one goes to the run's records, however well it compresses. */
const MAX_COMPRESSED_FROM_BYTES = 500_000;
/** The metadata key that marks a compressed or recorded payload, and keeps the encoding that it had before. */
const INNER = 'execgraph-inner-encoding';
const ENCODING = { compressed: 'binary/gzip', recorded: 'execgraph/record' };

/** The store of a run, if this process has it. */
export type StoreFinder = (run: string) => Promise<Pick<RunStore, 'readPayload' | 'writePayload'> | undefined>;

const storeFor = async (find: StoreFinder, context?: SerializationContext): ReturnType<StoreFinder> =>
  context?.workflowId === undefined ? undefined : find(runOfWorkflow(context.workflowId));

/** With a check of its own, so that one which a person sends in a signal is not taken for a record that is missing. */
const referenceTo = (hash: string, context?: SerializationContext): string =>
  `${hash}.${sha256(`${runOfWorkflow(context?.workflowId ?? '')} ${hash}`, 8)}`;

/** The answer to the `status` query. It is never stored, and goes to clients that can't read a run's records. */
function isStatus(payload: Payload): boolean {
  try {
    const { workflow_id, nodes } = defaultPayloadConverter.fromPayload<Partial<Status>>(payload);
    return typeof workflow_id === 'string' && Array.isArray(nodes);
  } catch {
    // To throw would fail the workflow's task, again and again.
    return false;
  }
}

async function shrink(payload: Payload, find: StoreFinder, context?: SerializationContext): Promise<Payload> {
  const { data, metadata } = payload;
  // A local activity's input never leaves the worker.
  const isLocal = context?.type === 'activity' && context.isLocal;
  if (!data || !metadata?.encoding || data.length <= MAX_STORED_BYTES || isLocal) return payload;
  const as = (encoding: string, bytes: Buffer): Payload => ({
    metadata: { ...metadata, encoding: Buffer.from(encoding), [INNER]: metadata.encoding! },
    data: bytes,
  });
  const compressed = await promisify(gzip)(data);
  const fits = compressed.length <= MAX_STORED_BYTES && data.length <= MAX_COMPRESSED_FROM_BYTES;
  const store = fits || isStatus(payload) ? undefined : await storeFor(find, context);
  if (!store) return as(ENCODING.compressed, compressed);
  const hash = sha256(data);
  await store.writePayload(hash, compressed);
  return as(ENCODING.recorded, Buffer.from(referenceTo(hash, context)));
}

async function expand(payload: Payload, find: StoreFinder, context?: SerializationContext): Promise<Payload> {
  const { [INNER]: encoding, ...metadata } = payload.metadata ?? {};
  if (!encoding || !payload.data) return payload;
  let compressed: Uint8Array | undefined = payload.data;
  if (Buffer.from(metadata.encoding ?? []).toString() === ENCODING.recorded) {
    const reference = Buffer.from(payload.data).toString();
    const [hash = ''] = /^[0-9a-f]{64}/.exec(reference) ?? [];
    if (reference !== referenceTo(hash, context)) return payload;
    compressed = await (await storeFor(find, context))?.readPayload(hash);
    if (!compressed) throw new Error(`The run's records lack ${hash}, which its history refers to.`);
  }
  // What is not ours after all is left for the payload converter, which takes it for malformed.
  const data = await promisify(gunzip)(compressed).catch(() => undefined);
  return data ? { metadata: { ...metadata, encoding }, data } : payload;
}

export const dataConverterWith = (find: StoreFinder): DataConverter => ({
  payloadCodecs: [
    {
      encode: (payloads, context) => Promise.all(payloads.map((payload) => shrink(payload, find, context))),
      decode: (payloads, context) => Promise.all(payloads.map((payload) => expand(payload, find, context))),
    },
  ],
});

/** For a client. What it sends is bounded, and it reads no state. */
export const dataConverter = dataConverterWith(() => Promise.resolve(undefined));
