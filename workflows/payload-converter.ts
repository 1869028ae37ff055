// Temporal's own JSON encoding, with fields under their stored names. Workflows and activities both use it.
import {
  BinaryPayloadConverter,
  CompositePayloadConverter,
  JsonPayloadConverter,
  type Payload,
  UndefinedPayloadConverter,
} from '@temporalio/common';
import { fromStoredFields, toStoredFields } from '../src/policy/stored-names';

class StoredJsonConverter extends JsonPayloadConverter {
  override toPayload(value: unknown): Payload {
    const utf8 = new TextEncoder();
    const data = utf8.encode(toStoredFields(JSON.stringify(value)));
    return { metadata: { encoding: utf8.encode(this.encodingType) }, data };
  }

  override fromPayload<T>({ data }: Payload): T {
    return JSON.parse(fromStoredFields(new TextDecoder().decode(data ?? undefined))) as T;
  }
}

export const payloadConverter = new CompositePayloadConverter(
  new UndefinedPayloadConverter(),
  new BinaryPayloadConverter(),
  new StoredJsonConverter(),
);
