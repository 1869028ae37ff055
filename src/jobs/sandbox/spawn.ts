// Starting a program in a sandbox. The supervisor imports this, so it imports no package.
import { type ChildProcess, type IOType, spawn } from 'node:child_process';
import type { Writable } from 'node:stream';
import { packageFile } from '../../os/paths';
import { tagsIn } from '../environment';
import type { LauncherInput } from './model';

/** The launcher runs outside, so it gets neither the job's variables nor its folder, through which a job could load code. */
export function spawnConfined(input: LauncherInput, stdio: (IOType | number)[]): ChildProcess {
  const child = spawn(process.execPath, [packageFile('dist/sandbox-launcher.js')], {
    cwd: '/',
    env: { ...tagsIn(input.env), LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH },
    stdio: [...stdio, 'pipe'],
    detached: !input.isInteractive,
  });
  // A launcher that dies before it has read this is reported by its exit.
  (child.stdio[3] as Writable | null)?.on('error', () => undefined).end(JSON.stringify(input));
  return child;
}
