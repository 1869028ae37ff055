import { isIP } from 'node:net';
import { badInput } from '../../errors';
import { externalServer, ONLY_THIS_HOST } from '../../temporal/connection';
import { openRepository } from '../../store/repository';
import { ensureServer } from '../../temporal/server/embedded';
import { claimForForeground, claimIfFree } from '../../worker/claim';
import { printJson, warn } from '../output';
import type { JsonFlag } from '../usage/define';

export interface WorkerFlags extends JsonFlag {
  remote?: string;
  maxNodes?: string;
  metrics?: string;
  /** The root of the repository, when another command starts the worker. */
  background?: string;
}

export async function worker(flags: WorkerFlags): Promise<void> {
  const maxNodes = flags.maxNodes === undefined ? undefined : count(flags.maxNodes);
  const metrics = flags.metrics === undefined ? undefined : bindAddress(flags.metrics);
  const repo = await openRepository(flags.background);
  if (!flags.background && !(await externalServer())) {
    if (flags.remote !== undefined) warn(ONLY_THIS_HOST);
    await ensureServer(warn);
  }
  const claim = await (flags.background ? claimIfFree(repo, 'background') : claimForForeground(repo));
  if (!claim) return;

  // Temporal's threads and the jobs being followed would keep the process alive. By then `main` has reported.
  const exitSoon = (): void => void setImmediate(() => process.exit());
  const onReady = (): void => {
    warn(`The worker (pid ${process.pid}) serves ${repo.root} on ${claim.server}.`);
    if (flags.json) printJson({ workers: [{ pid: process.pid }] });
  };
  const { serve } = await import('../../worker/serve');
  await serve(repo, claim, { remote: flags.remote, metrics, maxNodes, onReady }).finally(exitSoon);
}

function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw badInput(`--max-nodes takes a whole number from 1, not "${text}".`);
  return Number(text);
}

/** A port alone means loopback. */
function bindAddress(text: string): string {
  const [, given, port] = /^(?:(.*):)?(\d+)$/.exec(text) ?? [];
  const host = !given || given === 'localhost' ? '127.0.0.1' : given;
  if (!isIP(host.replace(/^\[(.*)\]$/, '$1')) || !(Number(port) >= 1 && Number(port) <= 65_535)) {
    throw badInput(`--metrics takes a port, or an IP address and a port such as 127.0.0.1:9464, not "${text}".`);
  }
  return `${host}:${port}`;
}
