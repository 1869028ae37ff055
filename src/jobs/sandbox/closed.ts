// Whoever reaches Temporal can answer a gate, so no setting lets a job do that.
import { lookup } from 'node:dns/promises';
import { listeningPorts } from '../../os/ports';
import type { Closed } from './model';

/** A port of this machine. That of a server elsewhere counts too, since an SSH tunnel usually keeps the number. */
export const isClosedPort = ({ endpoints, pids }: Closed, port: number): boolean =>
  endpoints.some((endpoint) => endpoint.port === port) || pids.some((pid) => listeningPorts(pid).includes(port));

export const addressesOf = (host: string): Promise<string[]> =>
  lookup(host.replace(/^\[(.*)\]$/, '$1'), { all: true }).then(
    (found) => found.map(({ address }) => address),
    () => [],
  );
