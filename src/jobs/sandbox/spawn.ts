// Starting a program in a sandbox. The supervisor imports this, so it imports no package.
import { type ChildProcess, type IOType, spawn } from 'node:child_process';
import type { Writable } from 'node:stream';
import { packageFile } from '../../os/paths';
import { tagsIn } from '../environment';
import { prepareStores } from './bubblewrap';
import { layoutOf } from './layout';
import type { LauncherInput } from './model';

/** The launcher runs outside, so it gets neither the job's variables nor its folder, through which a job could load code. */
export function spawnConfined(input: Omit<LauncherInput, 'layout'>, stdio: (IOType | number)[]): ChildProcess {
  const child = spawn(process.execPath, [packageFile('dist/sandbox-launcher.js')], {
    cwd: '/',
    env: { ...tagsIn(input.env), LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH },
    stdio: [...stdio, 'pipe'],
    detached: !input.isInteractive,
  });
  // A launcher that dies before it has read this is reported by its exit.
  const pipe = (child.stdio[3] as Writable | null)?.on('error', () => undefined);
  try {
    // This is done while the launcher loads.
    const layout = layoutOf(input.confinement);
    prepareStores(layout);
    pipe?.end(JSON.stringify({ ...input, layout }));
  } catch (error) {
    child.kill('SIGKILL');
    throw error;
  }
  return child;
}
