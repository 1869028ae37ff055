// Whoever reaches Temporal can answer a gate, so no setting lets a job do that.
import { listeningPorts } from '../../os/ports';
import type { Closed } from './model';

/** A port of this machine. That of a server elsewhere counts too, since an SSH tunnel usually keeps the number. */
export const isClosedPort = ({ endpoints, pids }: Closed, port: number): boolean =>
  endpoints.some((endpoint) => endpoint.port === port) || pids.some((pid) => listeningPorts(pid).includes(port));
