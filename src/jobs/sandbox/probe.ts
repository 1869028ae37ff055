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
  const program = { argv: [...command, ...args], cwd, env, confinement };
  const { sandbox, outside } = spawnConfined(program, ['ignore', 'pipe', 'pipe']);
  const timer = setTimeout(() => [outside, sandbox].forEach((half) => half.kill('SIGKILL')), PROBE_TIMEOUT_MS);
  const streams = [sandbox.stdout, sandbox.stdio[4], outside.stderr].map((stream) => text(stream as Readable));
  const [[stdout = '', ...errors]] = await Promise.all([Promise.all(streams), once(outside, 'exit')]).finally(() =>
    clearTimeout(timer),
  );
  return { ok: outside.exitCode === 0, stdout, stderr: errors.join('') };
}
