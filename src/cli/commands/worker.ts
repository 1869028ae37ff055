import { isIP } from 'node:net';
import { replayOpenRuns, runWorker } from '../../api/worker';
import { badInput, EXIT, messageOf } from '../../errors';
import type { JsonFlag } from '../flags';
import { print, printJson, warn } from '../output';

interface WorkerFlags extends JsonFlag {
  remote?: string;
  maxNodes?: string;
  metrics?: string;
  /** The root of the repository, when another command starts the worker. */
  background?: string;
  /** The same, when another command asks whether this build could take over. */
  replay?: string;
}

export async function worker(flags: WorkerFlags): Promise<void> {
  const maxNodes = flags.maxNodes === undefined ? undefined : count(flags.maxNodes);
  const metrics = flags.metrics === undefined ? undefined : bindAddress(flags.metrics);
  const onReady = (): void => void (flags.json && printJson({ workers: [{ pid: process.pid }] }));
  // Temporal's threads and the jobs being followed would keep the process alive. By then `main` has printed any error.
  const exitSoon = (): void => void setImmediate(() => process.exit());
  if (flags.replay !== undefined) return checkReplay(flags.replay).finally(exitSoon);
  await runWorker(flags.background, { remote: flags.remote, metrics, maxNodes, onReady }, warn).finally(exitSoon);
}

async function checkReplay(root: string): Promise<void> {
  const problem = await replayOpenRuns(root).catch(messageOf);
  if (problem === undefined) return;
  print(problem);
  process.exitCode = EXIT.failed;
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
