// Keeps the machine from going to sleep while it is idle. A closed lid may still put it to sleep.
import { type ChildProcess, spawn } from 'node:child_process';
import { findProgram } from './programs';

/** Each holds on for as long as `cat` runs, which ends with this process however that ends. */
const INHIBITORS = [
  ['caffeinate', '-i', 'cat'],
  ['systemd-inhibit', '--what=idle:sleep', '--who=execgraph', '--why=A run is at work', 'cat'],
];

export class KeepAwake {
  private inhibitor?: ChildProcess;

  /** An inhibitor that fails, as where no session has the right, is not tried again until the next time. */
  set(isNeeded: boolean): void {
    if (isNeeded) this.inhibitor ??= start();
    else {
      this.inhibitor?.stdin?.end();
      this.inhibitor = undefined;
    }
  }
}

function start(): ChildProcess | undefined {
  const [program, ...args] = INHIBITORS.find(([name = '']) => findProgram(name, '/', process.env.PATH)) ?? [];
  if (program === undefined) return undefined;
  const child = spawn(program, args, { stdio: ['pipe', 'ignore', 'ignore'] }).on('error', () => {});
  child.stdin.on('error', () => {});
  return child;
}
