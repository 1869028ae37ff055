// The one way that git is run.
import { AsyncLocalStorage } from 'node:async_hooks';
import { type ChildProcess, spawn } from 'node:child_process';
import { delimiter, isAbsolute, resolve as absolute } from 'node:path';
import { onExit } from 'signal-exit';
import { sendSignal } from '../os/processes';
import { tail } from '../text/excerpt';

/** Where a run's commits and refs are kept. */
export interface RunRefs {
  /** The top folder of the user's checkout. */
  root: string;
  /** The git folder that all its worktrees share. */
  gitDir: string;
  run: string;
  remote?: string;
  /** The environment of the shell that started the run, for git's identity, signing and credentials. */
  env?: NodeJS.ProcessEnv;
  /** What a worker remembers for a run, since each git command costs it 10 ms. `commits` are those that it made. */
  cache?: { signsCommits?: boolean; commits: Map<string, Commit> };
}

export interface Commit {
  tree: string;
  parent: string;
  message: string;
}

export type GitRepository = Pick<RunRefs, 'root' | 'env'>;

export interface GitOptions {
  input?: string | Buffer;
  /** Default: this process's environment. */
  env?: NodeJS.ProcessEnv;
  /** Variables set on purpose, after the inherited ones that locate a repository are removed. */
  variables?: Record<string, string>;
  config?: string[];
  /** `latin1` keeps every byte of a file's name. */
  encoding?: 'utf8' | 'latin1';
  /** Exit codes besides 0 that are results rather than failures. */
  okCodes?: number[];
  /** Default: by the command. */
  timeoutMs?: number;
}

export class GitError extends Error {
  override readonly name = 'GitError';

  constructor(
    readonly command: string | undefined,
    /** Null if git was killed. */
    readonly exitCode: number | null,
    readonly stderr: string,
    /** The limit that it ran into, if it did. */
    readonly timeoutMs?: number,
  ) {
    const how = timeoutMs ? `did not finish in ${timeoutMs / 1000} s` : exitCode === null ? 'was killed' : 'failed';
    super(`git ${command} ${how}${stderr && `: ${stderr}`}`);
  }
}

/** Whether git exited with an error of its own. A git that was killed has refused nothing, and may be run again. */
export const isRefusal = (error: unknown): error is GitError => error instanceof GitError && error.exitCode !== null;

export const isTimeout = (error: unknown): error is GitError & { timeoutMs: number } =>
  error instanceof GitError && error.timeoutMs !== undefined;

const cancellation = new AsyncLocalStorage<AbortSignal | undefined>();

/** Every git command that `work` starts is stopped when `signal` aborts. It is implicit so that no caller can forget it. */
export const withGitSignal = <T>(signal: AbortSignal | undefined, work: () => T): T => cancellation.run(signal, work);

const STDERR_LIMIT = 4000;
const NETWORK_COMMANDS = ['fetch', 'push', 'ls-remote', 'lfs'];
/** These run the user's filters, which may download large files. */
const FILTERING_COMMANDS = ['read-tree', 'checkout', 'checkout-index', 'update-index', 'add'];
const TIMEOUT_MS = { usual: 10 * 60_000, filtering: 60 * 60_000 };
/** How long git has to remove its lock files. */
const KILL_AFTER_MS = 2000;
const CONFIG = [
  'core.hooksPath=/dev/null',
  'core.fsmonitor=false',
  'core.quotePath=false',
  'gc.auto=0',
  'maintenance.auto=false',
  'submodule.recurse=false',
  'i18n.commitEncoding=UTF-8',
];
const LOCATING_VARIABLES =
  /^GIT_(DIR|COMMON_DIR|(IMPLICIT_)?WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|NAMESPACE|PREFIX|CONFIG|(GRAFT|SHALLOW)_FILE|QUARANTINE_PATH|\w+_PATHSPECS|DIFF_OPTS)$/;

export const isRemoteError = (error: unknown): boolean =>
  error instanceof GitError && NETWORK_COMMANDS.includes(error.command ?? '');

/** In a workspace, a relative folder on these would have git run a job's program or library. */
const SEARCH_PATHS = ['PATH', 'LD_LIBRARY_PATH'];

const withoutRelativeFolders = ([name, value]: [string, string | undefined]): [string, string | undefined] => [
  name,
  SEARCH_PATHS.includes(name) ? value?.split(delimiter).filter(isAbsolute).join(delimiter) : value,
];

/** Without the inherited variables that locate a repository, git finds it from the working folder alone. */
const environmentOf = ({ env = process.env, variables }: GitOptions): NodeJS.ProcessEnv => ({
  ...Object.fromEntries(
    Object.entries(env)
      .filter(([name]) => !LOCATING_VARIABLES.test(name))
      .map(withoutRelativeFolders),
  ),
  LC_ALL: 'C',
  GIT_TERMINAL_PROMPT: '0',
  GIT_OPTIONAL_LOCKS: '0',
  GIT_LITERAL_PATHSPECS: '1',
  ...variables,
});

const running = new Set<ChildProcess>();
// Detached, they get no Ctrl-C, and would outlive this process and with it their time limits.
onExit(() => running.forEach(stopGroup));

/** Ends git and what it has started, such as a filter or a signing program. */
function stopGroup(child: ChildProcess): void {
  const send = (signal: NodeJS.Signals): void => void (child.pid && sendSignal({ pid: -child.pid }, signal));
  send('SIGTERM');
  const timer = setTimeout(send, KILL_AFTER_MS, 'SIGKILL');
  child.once('close', () => clearTimeout(timer));
  // A program that left the group may hold the pipes open.
  const closePipes = (): void => [child.stdout, child.stderr].forEach((pipe) => pipe?.destroy());
  setTimeout(closePipes, KILL_AFTER_MS).unref();
}

/** Hands git's output to `take` as it comes, until that returns false. Resolves to the exit code. */
export function streamGit(
  cwd: string,
  args: string[],
  options: GitOptions,
  take: (chunk: Buffer) => boolean,
): Promise<number> {
  const { timeoutMs = TIMEOUT_MS[FILTERING_COMMANDS.includes(args[0] ?? '') ? 'filtering' : 'usual'] } = options;
  const config = [...CONFIG, ...(options.config ?? [])].flatMap((setting) => ['-c', setting]);
  const signal = cancellation.getStore();
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    // Detached, it has a process group of its own, and no terminal on which ssh could ask for a password.
    const child = spawn('git', ['-C', absolute(cwd), ...config, ...args], {
      env: environmentOf(options),
      detached: true,
    });
    running.add(child);
    let stderr = '';
    let stoppedAs: 'satisfied' | 'timed_out' | 'cancelled' | undefined;
    const stop = (why: typeof stoppedAs): void => {
      if (stoppedAs === undefined) stopGroup(child);
      stoppedAs ??= why;
    };
    const cancel = (): void => stop('cancelled');
    const timer = setTimeout(stop, timeoutMs, 'timed_out');
    signal?.addEventListener('abort', cancel);
    child.on('error', reject);
    child.stdout.on('data', (chunk: Buffer) => void (stoppedAs ?? (take(chunk) || stop('satisfied'))));
    child.stderr.setEncoding('utf8').on('data', (text: string) => (stderr = tail(stderr + text, STDERR_LIMIT)));
    child.on('close', (code) => {
      running.delete(child);
      clearTimeout(timer);
      signal?.removeEventListener('abort', cancel);
      if (stoppedAs === 'satisfied') resolve(0);
      else if (stoppedAs === 'cancelled') reject(signal?.reason as Error);
      else if (stoppedAs === 'timed_out') reject(new GitError(args[0], null, stderr.trim(), timeoutMs));
      else if (code !== null && (code === 0 || options.okCodes?.includes(code))) resolve(code);
      else reject(new GitError(args[0], code, stderr.trim()));
    });
    // If git exits before it has read its input, its exit code says why.
    child.stdin.on('error', () => undefined).end(options.input);
  });
}

/** Git's exit code, which is 0 or one of `okCodes`, and its exact output. */
export async function runGit(
  cwd: string,
  args: string[],
  options: GitOptions = {},
): Promise<{ code: number; output: string }> {
  const chunks: Buffer[] = [];
  const code = await streamGit(cwd, args, options, (chunk) => chunks.push(chunk) > 0);
  return { code, output: Buffer.concat(chunks).toString(options.encoding) };
}

/** Git's output, without its last newline. */
export async function git(cwd: string, args: string[], options: GitOptions = {}): Promise<string> {
  const { output } = await runGit(cwd, args, options);
  return output.endsWith('\n') ? output.slice(0, -1) : output;
}

/** Runs git in the user's repository. */
export const gitIn = ({ root, env }: GitRepository, args: string[], options?: GitOptions): Promise<string> =>
  git(root, args, { env, ...options });

/** The records of git's output, which `-z` separates with NUL. */
export const records = (output: string, separator = '\0'): string[] => output.split(separator).filter(Boolean);

/** The settings that match a pattern, in the order that git reads them. */
export async function readConfig(
  repository: GitRepository,
  pattern: string,
  source: string[] = [],
  options: GitOptions = {},
): Promise<Map<string, string>> {
  const output = await gitIn(repository, ['config', ...source, '-z', '--get-regexp', pattern], {
    ...options,
    okCodes: [1],
  });
  return new Map(
    records(output).map((setting) => {
      const [name = '', ...value] = setting.split('\n');
      return [name, value.length > 0 ? value.join('\n') : 'true'];
    }),
  );
}
