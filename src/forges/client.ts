// Runs a forge's own command-line client. The client holds the login, so no token passes through here.
import { type ChildProcess, spawn } from 'node:child_process';
import { onExit } from 'signal-exit';
import { sendSignal } from '../os/processes';
import { findProgram } from '../os/programs';
import type { ForgeAddress } from './address';
import { ForgeError } from './errors';
import type { Forge } from './forge';

export interface Context {
  address: ForgeAddress;
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** Told of each client process that changes something, before that process has what it needs to do so. */
  onRequest?: (pid: number) => void;
  /** For one call of the client. Default: two minutes. */
  timeoutMs?: number;
}

export interface Program {
  name: string;
  /** Where it is installed from. */
  home: string;
}

export interface Adapter {
  program: Program;
  hasLogin(context: Context): Promise<boolean>;
  open(context: Context): Forge | Promise<Forge>;
}

export interface Invocation {
  args: string[];
  input?: string;
  writes?: boolean;
  /** Drop the middle of a long output. Its start has the headers, and its end is what matters of a log. */
  endsOnly?: boolean;
}

export interface Ending {
  code: number | null;
  stdout: string;
  stderr: string;
}

const TIMEOUT_MS = 120_000;
const KEPT = { start: 64 * 1024, end: 256 * 1024 };
/** These would colour the output, or print requests into it. */
const DISTURBING = /^(DEBUG|GH_DEBUG|GH_FORCE_TTY|GLAB_DEBUG\w*|CLICOLOR_FORCE|FORCE_COLOR)$/;
const QUIET = {
  NO_COLOR: '1',
  GH_PROMPT_DISABLED: '1',
  GH_NO_UPDATE_NOTIFIER: '1',
  GLAB_NO_PROMPT: '1',
  GLAB_CHECK_UPDATE: 'false',
};

const running = new Set<ChildProcess>();
const stop = ({ pid }: ChildProcess): void => void (pid && sendSignal({ pid: -pid }, 'SIGKILL'));
// Detached, they get no Ctrl-C, and would outlive this process and with it their time limits.
onExit(() => running.forEach(stop));

export const isInstalled = ({ name }: Program, { cwd, env }: Context): boolean =>
  findProgram(name, cwd, env.PATH) !== undefined;

export function runClient(program: Program, context: Context, invocation: Invocation): Promise<Ending> {
  const { name, home } = program;
  const { address, cwd, env, onRequest, timeoutMs = TIMEOUT_MS } = context;
  return new Promise((resolve, reject) => {
    const file = findProgram(name, cwd, env.PATH);
    if (!file) {
      const message = `${name} is not on PATH, and ${address.host} is reached through it. Install it from ${home}, then log in with it.`;
      throw new ForgeError({ kind: 'no_client' }, message);
    }
    const kept = Object.fromEntries(Object.entries(env).filter(([variable]) => !DISTURBING.test(variable)));
    // Detached, it has no terminal to ask for anything on.
    const child = spawn(file, invocation.args, { cwd, env: { ...kept, ...QUIET }, detached: true });
    running.add(child);
    const timer = setTimeout(() => {
      const message = `${name} got no answer from ${address.host} in ${timeoutMs / 1000} s. Check the connection, and try again.`;
      giveUp(new ForgeError({ kind: 'unavailable' }, message));
    }, timeoutMs);
    const release = (): void => {
      clearTimeout(timer);
      running.delete(child);
    };
    const giveUp = (error: Error): void => {
      stop(child);
      release();
      reject(error);
    };

    let [stdout, stderr] = ['', ''];
    child.stdout.setEncoding('utf8').on('data', (text: string) => {
      stdout += text;
      if (invocation.endsOnly && stdout.length > KEPT.start + 2 * KEPT.end) {
        stdout = stdout.slice(0, KEPT.start) + stdout.slice(-KEPT.end);
      }
    });
    child.stderr.setEncoding('utf8').on('data', (text: string) => (stderr += text));
    child.on('error', (error) => {
      const message = `${name} could not be started: ${error.message}. Install it again from ${home}.`;
      giveUp(new ForgeError({ kind: 'no_client' }, message));
    });
    child.on('close', (code) => {
      release();
      resolve({ code, stdout, stderr });
    });
    // A client that fails early does not read its input.
    child.stdin.on('error', () => {});
    try {
      if (invocation.writes && child.pid) onRequest?.(child.pid);
      child.stdin.end(invocation.input);
    } catch (error) {
      giveUp(error as Error);
    }
  });
}

/** Asks once, unless that fails. */
export function once<T>(ask: () => Promise<T>): () => Promise<T> {
  let answer: Promise<T> | undefined;
  return () =>
    (answer ??= ask().catch((error) => {
      answer = undefined;
      throw error;
    }));
}
