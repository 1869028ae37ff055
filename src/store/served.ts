// Where `execgraph serve` listens, so that notices can link to it and a second `serve` finds the first.
import { join } from 'node:path';
import { readIfIntact, writeDocumentFile } from '../os/documents';
import { isAlive, type ProcessId, thisProcess } from '../os/processes';
import type { Status } from '../policy/status';
import { gateLink, originAt, runLink, urgencyOf } from '../policy/pages';
import type { Repository } from './repository';

export interface Served {
  port: number;
  /** Good only while its process lives. */
  token: string;
}

const fileOf = (repo: Repository): string => join(repo.dir, 'served.json');

export const recordServed = (repo: Repository, served: Served): Promise<void> =>
  writeDocumentFile(fileOf(repo), { ...served, process: thisProcess() });

export function lastServed(repo: Repository): (Served & { isUp: boolean }) | undefined {
  const record = readIfIntact<Served & { process: ProcessId }>(fileOf(repo));
  return record && { port: record.port, token: record.token, isUp: isAlive(record.process) };
}

export function servedPort(repo: Repository): number | undefined {
  const served = lastServed(repo);
  return served?.isUp ? served.port : undefined;
}

/** The page of the run's newest gate, or of the run, if one is served. It holds no token. */
export function servedPage(repo: Repository, { run, gates }: Pick<Status, 'run' | 'gates'>): string | undefined {
  const port = servedPort(repo);
  if (port === undefined) return undefined;
  const [gate] = gates.toSorted((a, b) => b.opened_at.localeCompare(a.opened_at) || urgencyOf(a) - urgencyOf(b));
  return `${originAt(port)}/${gate ? gateLink(run, gate) : runLink(run)}`;
}
