// Starting a program in a sandbox. The supervisor imports this, so it imports no package.
import { type ChildProcess, type IOType, spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { packageFile } from '../../os/paths';
import { shellWord } from '../../text/escape';
import { tagsIn } from '../environment';
import { bubblewrapArguments, prepareStores } from './bubblewrap';
import { layoutOf } from './layout';
import type { ConfinedProgram, Layout } from './model';

export interface Confined {
  /** It has the program's input and output. */
  sandbox: ChildProcess;
  /** It ends when the program does, and the sandbox ends with it. */
  outside: ChildProcess;
}

/** The shell stays as bubblewrap's parent, since a sandbox dies with its parent and must outlive a supervisor. */
function scriptFor({ confinement: { bubblewrap, dropsWrites } }: ConfinedProgram, layout: Layout): string {
  if (!bubblewrap) throw new Error('its sandbox needs bubblewrap, which is not installed');
  const inside = [process.execPath, packageFile('dist/sandbox-inside.js')];
  const command = (withOverlays: boolean): string =>
    [bubblewrap, ...bubblewrapArguments(layout, { withOverlays, dropsWrites }), '--', ...inside]
      .map(shellWord)
      .join(' ');
  return [
    // Bubblewrap would die at once of the SIGINT that begins a job's grace period, and take the job with it.
    'trap "" INT QUIT TSTP',
    command(true),
    // Overlays need bubblewrap 0.10, Linux 5.11 and a disk that suits them, and only trying shows all three.
    `[ $? != 1 ] || ${command(false)}`,
  ].join('\n');
}

/**
 * The two halves start side by side, joined by Node's channel for messages. Neither gets the job's variables or folder,
 * through which a job could have them load its code.
 */
export function spawnConfined(program: ConfinedProgram, [stdin, stdout, stderr]: (IOType | number)[]): Confined {
  const layout = layoutOf(program.confinement);
  prepareStores(layout);
  const env = { ...tagsIn(program.env), LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH, NODE_CHANNEL_FD: '3' };
  const options = { cwd: '/', env, detached: !program.isInteractive };
  const sandbox = spawn('/bin/sh', ['-c', scriptFor(program, layout)], {
    ...options,
    stdio: [stdin, stdout, 'pipe', 'pipe', stderr],
  });
  const [errors, channel] = sandbox.on('error', () => undefined).stdio.slice(2) as [Socket, Socket];
  const outside = spawn(process.execPath, [packageFile('dist/sandbox-outside.js')], {
    ...options,
    stdio: ['pipe', 'ignore', stderr, channel, errors],
  });
  for (const end of [channel, errors]) end.destroy();
  // If it dies before it has read this, its exit reports that.
  outside.stdin?.on('error', () => undefined).end(JSON.stringify({ ...program, layout }));
  return { sandbox, outside };
}
