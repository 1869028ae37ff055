// Short commands are started by shells that wait for them. Node forks its whole process for each child, and in a
// worker that takes several times as long as most git commands, during which nothing else runs.
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import type { Socket } from 'node:net';
import type { Readable } from 'node:stream';

export interface Command {
  argv: string[];
  /** Shared by many commands, which then share shells. */
  env: NodeJS.ProcessEnv;
  /** For this command alone. */
  variables: Record<string, string>;
  input: Buffer;
}

export interface Finished {
  /** Null if it was killed. */
  code: number | null;
  stdout: Buffer;
  stderr: string;
}

const IDLE_MS = 3000;
const MAX_IDLE = 8;
const MAX_BYTES = 16 * 1024;
const NOT_STARTED = [126, 127];

/** A shell adds 128 to the number of a signal. Git has 128 and 129 for errors of its own. */
const isSignal = (code: number): boolean => code > 129 && code !== 255;

const quoted = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;
const asOctal = (bytes: Buffer): string => Array.from(bytes, (byte) => `\\${byte.toString(8)}`).join('');

interface Read {
  bytes: Buffer;
  after: string;
  /** Whether something that the command left behind went on writing. */
  overrun: boolean;
}

/** All that the stream gives before `mark`, and the three characters that follow it. Nothing if it closes first. */
function readUntil(stream: Readable, mark: string): Promise<Read | undefined> {
  const ending = mark.length + 3;
  const chunks: Buffer[] = [];
  let recent = Buffer.alloc(0);
  return new Promise((resolve) => {
    const take = (chunk: Buffer): void => {
      chunks.push(chunk);
      recent = Buffer.concat([recent.subarray(-ending), chunk]);
      const at = recent.indexOf(mark);
      if (at < 0 || at + ending > recent.length) return;
      stream.off('data', take).off('close', closed);
      resolve({
        bytes: Buffer.concat(chunks).subarray(0, at - recent.length),
        after: recent.toString('latin1', at + mark.length, at + ending),
        overrun: at + ending < recent.length,
      });
    };
    const closed = (): void => resolve(undefined);
    stream.on('data', take).on('close', closed);
  });
}

class Shell {
  private readonly child: ChildProcessWithoutNullStreams;
  private dismissal?: NodeJS.Timeout;

  constructor(
    readonly key: string,
    env: NodeJS.ProcessEnv,
  ) {
    this.child = spawn('/bin/sh', ['+e', '-s'], { cwd: '/', env });
    this.child.on('error', () => this.dismiss()).on('exit', () => this.dismiss());
    this.child.stdin.on('error', () => undefined);
    this.child.unref();
    (this.child.stdin as Socket).unref();
  }

  async run({ argv, variables, input }: Command): Promise<Finished> {
    clearTimeout(this.dismissal);
    const { stdin, stdout, stderr } = this.child;
    for (const stream of [stdout, stderr]) (stream as Socket).ref();
    const [fed, ended] = [randomUUID(), randomUUID()];
    const settings = Object.entries(variables).map(([name, value]) => `${name}=${quoted(value)}`);
    const program = [...settings, 'command', ...argv.map(quoted)].join(' ');
    const line =
      input.length > 0 ? `{ printf '${asOctal(input)}' && printf ${fed} >&2; } | ${program}` : `${program} </dev/null`;
    // In braces, a line that our own death cuts short is not run.
    stdin.write(`{ ${line}; printf ${ended}%03d $?; printf ${ended}end >&2; }\n`);

    const [output, errors] = await Promise.all([readUntil(stdout, ended), readUntil(stderr, ended)]);
    const [code, said] = [Number(output?.after), errors?.bytes.toString() ?? ''];
    const starved = code === 0 && input.length > 0 && !said.includes(fed);
    if (!output || !errors || isSignal(code) || starved) {
      // What the command started may still write to this shell's pipes.
      this.dismiss();
      return { code: null, stdout: Buffer.alloc(0), stderr: '' };
    }
    if (output.overrun || errors.overrun) this.dismiss();
    else this.rest();
    return { code, stdout: output.bytes, stderr: said.replace(fed, '') };
  }

  private rest(): void {
    for (const stream of [this.child.stdout, this.child.stderr]) (stream as Socket).unref();
    if (idle.size >= MAX_IDLE) [...idle][0]?.dismiss();
    idle.add(this);
    this.dismissal = setTimeout(() => this.dismiss(), IDLE_MS).unref();
  }

  private dismiss(): void {
    idle.delete(this);
    for (const stream of this.child.stdio) stream?.destroy();
  }
}

const idle = new Set<Shell>();

/** Gives nothing if the command was not started: it is too large for this, or the program can't be run. */
export async function runInShell(command: Command): Promise<Finished | undefined> {
  const words = [...command.argv, ...Object.values(command.variables)].join('');
  if (words.includes('\0') || words.length + command.input.length > MAX_BYTES) return undefined;
  const key = JSON.stringify(command.env);
  const shell = [...idle].find((one) => one.key === key) ?? new Shell(key, command.env);
  idle.delete(shell);
  const finished = await shell.run(command);
  return NOT_STARTED.includes(finished.code ?? 0) ? undefined : finished;
}
