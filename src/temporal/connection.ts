// Finding the server: an external one if configured, else the embedded one. It loads no client, so `status` can use it.
import { runningServer, type ServerRecord } from './server/record';

export interface Server {
  address: string;
  namespace: string;
  /** The embedded server's process, or `null` for an external server. */
  pid: number | null;
  ui: string | null;
}

export const embeddedServer = ({ process, ports }: ServerRecord): Server => ({
  address: `127.0.0.1:${ports.grpc}`,
  namespace: 'default',
  pid: process.pid,
  ui: `http://127.0.0.1:${ports.ui}`,
});

/** The server that the user has configured, if any. It may be unreachable. */
export async function externalServer(): Promise<Server | undefined> {
  const settings = (await import('./settings')).externalSettings();
  if (!settings) return undefined;
  const ui = process.env.EXECGRAPH_UI_URL?.replace(/\/+$/, '') || null;
  return { address: settings.address, namespace: settings.namespace, pid: null, ui };
}

/** The configured server, else the embedded one if it is up. Starts nothing. */
export async function findServer(): Promise<Server | undefined> {
  const external = await externalServer();
  if (external) return external;
  const record = runningServer();
  return record?.state === 'ready' ? embeddedServer(record) : undefined;
}

export const workflowPage = ({ ui, namespace }: Server, workflowId: string): string | null =>
  ui && `${ui}/namespaces/${encodeURIComponent(namespace)}/workflows/${encodeURIComponent(workflowId)}`;

export const ONLY_THIS_HOST =
  "Warning: this is the embedded server, which other hosts can't reach. To share runs, set TEMPORAL_ADDRESS to one server on every host.";
