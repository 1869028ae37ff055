// Asking a program something from inside a sandbox, with no job.
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { type Probe, PROBE_TIMEOUT_MS, probe as probeOutside } from '../../os/programs';
import type { Confinement, Env } from './model';
import { spawnConfined } from './spawn';

interface Asked {
  command: string[];
  cwd: string;
  env: Env;
  confinement?: Confinement;
}

/** In the sandbox, if there is one. */
export async function probe({ confinement, ...asked }: Asked, ...args: string[]): Promise<Probe> {
  if (!confinement) return probeOutside(asked, ...args);
  const { command, cwd, env } = asked;
  const child = spawnConfined({ argv: [...command, ...args], cwd, env, confinement }, ['ignore', 'pipe', 'pipe']);
  const timer = setTimeout(() => child.kill('SIGKILL'), PROBE_TIMEOUT_MS);
  const [stdout, stderr] = await Promise.all([
    text(child.stdout as Readable),
    text(child.stderr as Readable),
    once(child, 'exit'),
  ]).finally(() => clearTimeout(timer));
  return { ok: child.exitCode === 0, stdout, stderr };
}
