// A terminated workflow runs no more code, so it answers Temporal's UI with the gates that it last had. The answer
// leaves through the worker, which can ask the server, and is never part of a history.
import type { Client } from '@temporalio/client';
import { type DataConverter, defaultPayloadConverter, type Payload } from '@temporalio/common';
import { TERMINATED_DETAILS } from '../policy/run/details';
import { closedAs } from './closed-workflows';

/** How the SDK's answer to the query `__temporal_workflow_metadata` starts, for a run. */
const RUN_METADATA = Buffer.from('{"definition":{"type":"run",');

/** Despite its type, the `data` of a payload that has none can be a plain empty array. */
const isRunMetadata = ({ data }: Payload): boolean =>
  !!data?.length && RUN_METADATA.equals(data.subarray(0, RUN_METADATA.length));

export function withTerminatedDetails(converter: DataConverter, client: Client): DataConverter {
  const corrected = async (payload: Payload, workflowId?: string): Promise<Payload> => {
    if (!workflowId || !isRunMetadata(payload) || (await closedAs(client, workflowId)) !== 'TERMINATED') return payload;
    const metadata = defaultPayloadConverter.fromPayload<object>(payload);
    return defaultPayloadConverter.toPayload({ ...metadata, currentDetails: TERMINATED_DETAILS });
  };
  return {
    ...converter,
    payloadCodecs: [
      {
        encode: (payloads, context) => Promise.all(payloads.map((one) => corrected(one, context?.workflowId))),
        decode: (payloads) => Promise.resolve(payloads),
      },
      ...(converter.payloadCodecs ?? []),
    ],
  };
}
