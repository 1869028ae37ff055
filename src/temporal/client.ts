import { Client, Connection, isGrpcServiceError } from '@temporalio/client';
import { failed, messageOf } from '../errors';
import { oneLine } from '../text/excerpt';
import { dataConverter } from './codec';
import type { Server } from './connection';
import { damagedDatabaseText } from './server/database';
import { serverLog } from './server/record';
import { externalSettings, type Settings } from './settings';

/** An embedded server that is alive can only be slow. An external one that is silent is most likely not there. */
const TIMEOUT_MS = { embedded: 30_000, external: 5000 };
/** One page of a history can pass gRPC's default of 4 MB. */
const LARGE_HISTORIES = { 'grpc.max_receive_message_length': 128 * 1024 * 1024 };
const GRPC = { deadlineExceeded: 4, notFound: 5, permissionDenied: 7, unauthenticated: 16 };

/** A client of a server that has answered for its namespace. */
export async function openClient(
  server: Server,
  timeoutMs?: number,
): Promise<{ client: Client; close: () => Promise<void> }> {
  const { address, namespace } = server;
  const kind = server.pid === null ? 'external' : 'embedded';
  const credentials = kind === 'external' ? externalSettings()?.credentials : {};
  try {
    await ping({ address, namespace, credentials: credentials ?? {} }, timeoutMs ?? TIMEOUT_MS[kind]);
  } catch (error) {
    throw failed(explain(error, server));
  }
  const connection = Connection.lazy({ address, ...credentials, channelArgs: LARGE_HISTORIES });
  return { client: new Client({ connection, namespace, dataConverter }), close: () => connection.close() };
}

/** One call with no retries, which fails at once and with the true cause. */
async function ping({ address, namespace, credentials }: Settings, timeoutMs: number): Promise<void> {
  const connection = Connection.lazy({ address, ...credentials, interceptors: [] });
  try {
    await connection.withDeadline(Date.now() + timeoutMs, () =>
      connection.workflowService.describeNamespace({ namespace }),
    );
  } finally {
    await connection.close();
  }
}

function explain(error: unknown, { address, namespace, pid }: Server): string {
  const { code, details } = isGrpcServiceError(error) ? error : { code: undefined, details: messageOf(error) };
  const cause =
    Number(code) === GRPC.deadlineExceeded
      ? 'timed out'
      : oneLine(details.replace(/Resolution note:.*/s, '')).replace(/\.$/, '');
  if (pid !== null) {
    return (
      damagedDatabaseText() ??
      `The embedded Temporal server at ${address} does not answer (${cause}). Restart it with \`execgraph down --all\` and \`execgraph up\`. Its log is ${serverLog()}`
    );
  }
  switch (Number(code)) {
    case GRPC.notFound:
      return `The Temporal server at ${address} has no namespace "${namespace}". Create it there, or set TEMPORAL_NAMESPACE.`;
    case GRPC.permissionDenied:
    case GRPC.unauthenticated:
      return `The Temporal server at ${address} refuses access to "${namespace}" (${cause}). Check TEMPORAL_API_KEY or your client certificate.`;
    default:
      return `Cannot reach the Temporal server at ${address} (${cause}). Start it or correct TEMPORAL_ADDRESS and its TLS settings. With no TEMPORAL_* variable or profile, execgraph starts a server of its own.`;
  }
}
