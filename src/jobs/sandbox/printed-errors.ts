// Finds, among the errors that a job printed, those that its sandbox caused.
import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { listeningPorts } from '../../os/ports';
import { type Refusal, suspectsIn } from '../../policy/sandbox/refusals';
import { isUnder } from '../../policy/sandbox/settings';
import { outputTail, STREAMS } from '../output';
import { isClosedPort } from './closed';
import { followLinks, mountAt, showsRealFiles } from './layout';
import type { OutsideInput } from './model';

const TAIL_BYTES = 256 * 1024;
const NEVER_HIDDEN = /^\/(dev|proc)(\/|$)/;

function pathRefusal(kind: 'read' | 'write', named: string, input: OutsideInput): Refusal[] {
  const { real } = followLinks(named);
  const mount = mountAt(input.layout.mounts, real);
  // What is to be written need not exist yet.
  const path = [real, ...(kind === 'write' ? [dirname(real)] : [])].find(existsSync);
  if (!path || path === '/' || path === input.env.HOME || NEVER_HIDDEN.test(path)) return [];
  const isThere = path === mount?.path && mount.kind !== 'hidden';
  const isOpen =
    kind === 'read' ? showsRealFiles(mount) || isThere : mount?.kind !== 'read' && (showsRealFiles(mount) || isThere);
  if (isOpen || isUnder(followLinks(input.cwd).real, path)) return [];
  // A graph is shared, and a report is posted.
  const { HOME } = input.env;
  const shown = (one: string): string => (HOME && one.startsWith(`${HOME}/`) ? `~${one.slice(HOME.length)}` : one);
  const isOurs = input.confinement.untrusted.some((folder) => isUnder(followLinks(folder).real, path));
  if (isOurs || (kind === 'write' && mount?.kind === 'hidden'))
    return [{ kind: 'always', what: `${kind === 'read' ? 'reading' : 'writing'} ${shown(real)}` }];
  return [{ kind: kind === 'write' && mount?.isToolchain ? 'toolchain' : kind, path: shown(path) }];
}

export function refusalsInOutput(dir: string, input: OutsideInput): Refusal[] {
  const { withheld, network, closed } = input.confinement;
  const output = STREAMS.map((stream) => outputTail(dir, stream, TAIL_BYTES)).join('\n');
  return suspectsIn(output, withheld, input.env.HOME).flatMap((suspect): Refusal[] => {
    switch (suspect.kind) {
      case 'read':
      case 'write':
        return pathRefusal(suspect.kind, suspect.path, input);
      case 'port':
        if (network.ports.includes(suspect.port) || !listeningPorts().includes(suspect.port)) return [];
        return [isClosedPort(closed, suspect.port) ? { kind: 'always', what: "Temporal's server" } : suspect];
      case 'variable':
        return Object.hasOwn(input.env, suspect.name) ? [] : [suspect];
      default:
        return [];
    }
  });
}
