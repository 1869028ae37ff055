// The two calls that starting a server takes. They use its HTTP API, to avoid loading Temporal's client.
import { request } from 'node:http';
import { sha256 } from '../../os/hash';
import { stateDir } from '../../os/paths';
import type { Ports } from './record';

const RETENTION_DAYS = 90;

/** An empty namespace that only this state folder's server has. */
export const ownNamespace = (): string => `home-${sha256(stateDir(), 12)}`;

/** Whether the server on these ports is serving, and is this state folder's. */
export const isServing = (ports: Ports): Promise<boolean> => succeeds(ports, `/namespaces/${ownNamespace()}`);

/** By default the history of a closed workflow is gone after a day, while its run may still wait at a gate. */
export const extendRetention = (ports: Ports): Promise<boolean> =>
  succeeds(ports, '/namespaces/default/update', {
    config: { workflowExecutionRetentionTtl: `${RETENTION_DAYS * 24 * 60 * 60}s` },
  });

function succeeds(ports: Ports, path: string, body?: object): Promise<boolean> {
  return new Promise((resolve) => {
    const options = { method: body ? 'POST' : 'GET', agent: false, signal: AbortSignal.timeout(2000) };
    request(`http://127.0.0.1:${ports.http}/api/v1${path}`, options)
      .on('response', (response) => resolve(response.resume().statusCode === 200))
      .on('error', () => resolve(false))
      .end(JSON.stringify(body));
  });
}
