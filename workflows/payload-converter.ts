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

class ForgivingConverter extends CompositePayloadConverter {
  /** Anyone can send a signal in any encoding. To throw would fail the workflow's task, again and again. */
  override fromPayload<T>(payload: Payload): T {
    try {
      return super.fromPayload(payload);
    } catch {
      return 'unreadable' as T;
    }
  }
}

export const payloadConverter = new ForgivingConverter(
  new UndefinedPayloadConverter(),
  new BinaryPayloadConverter(),
  new StoredJsonConverter(),
);
