// Identifying and listing processes: from /proc on Linux, and from `ps` elsewhere.
import { execFile, execFileSync, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { hasCode } from '../errors';
import { waitFor } from './wait';

/** A pid alone is not enough, since the system reuses pids. */
export interface ProcessId {
  boot: string;
  pid: number;
  /** When it started, in the system's own unit. */
  start: number;
}

/** A live process. Zombies are left out everywhere, since not every pid 1 reaps them. */
export interface Process extends ProcessId {
  parent: number;
  group: number;
  paused: boolean;
}

type TaggedProcess = Process & { tagged: boolean };

interface ProcessTable {
  one(pid: number): Process | undefined;
  hasStart(pid: number, start: number): boolean;
  since(start: number, tag: string): TaggedProcess[];
}

let knownBoot: string | undefined;
const bootId = (): string =>
  (knownBoot ??= (
    process.platform === 'linux'
      ? readFileSync('/proc/sys/kernel/random/boot_id', 'utf8')
      : execFileSync('/usr/sbin/sysctl', ['-n', 'kern.bootsessionuuid'], { encoding: 'utf8' })
  ).trim());

/** Empty if the process has gone or is another user's. Any other error is thrown, not taken for an exit. */
function procFile(pid: number, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'latin1');
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ESRCH', 'EACCES', 'EPERM')) return '';
    throw error;
  }
}

/** Fields are numbered as in proc(5). Undefined for a process that has exited. */
function procStat(pid: number): { state: string; field(number: number): number } | undefined {
  const stat = procFile(pid, 'stat');
  // The fields follow the program's name, which may itself hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const [state] = fields;
  return !state || /[ZX]/.test(state) ? undefined : { state, field: (number) => Number(fields[number - 3]) };
}

const STAT = { parent: 4, group: 5, start: 22, memory: 23, codeStart: 26, environStart: 50, environEnd: 51 };
const MAX_EXEC_WAIT_MS = 200;
const MAX_LISTINGS = 20;

/** During `exec` an environment reads as empty or cut short, so this waits for a process that is in one. */
function hasVariable(pid: number, name: string): boolean {
  for (let waited = 0; waited < MAX_EXEC_WAIT_MS; waited++) {
    const environ = procFile(pid, 'environ');
    if (environ.includes(`${name}=`)) return true;
    const stat = procStat(pid);
    if (!stat?.field(STAT.memory)) return false;
    const loading = stat.field(STAT.codeStart) === 0 && /[RD]/.test(stat.state);
    const cutShort = environ.length < stat.field(STAT.environEnd) - stat.field(STAT.environStart);
    if (!loading && !cutShort) return false;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
  }
  return false;
}

const proc: ProcessTable = {
  hasStart: (pid, start) => proc.one(pid)?.start === start,
  one(pid) {
    const stat = procStat(pid);
    if (!stat) return undefined;
    const [start, parent, group] = [stat.field(STAT.start), stat.field(STAT.parent), stat.field(STAT.group)];
    return { boot: bootId(), pid, start, parent, group, paused: stat.state === 'T' };
  },
  since(start, tag) {
    const seen = new Set<string>();
    const found: TaggedProcess[] = [];
    // A process may fork and exit between being listed and being read, so list until nothing is new.
    for (let listings = 0; listings < MAX_LISTINGS; listings++) {
      const fresh = readdirSync('/proc').filter((name) => /^\d+$/.test(name) && !seen.has(name));
      if (fresh.length === 0) break;
      for (const name of fresh) {
        seen.add(name);
        const each = proc.one(Number(name));
        if (each && each.start >= start) found.push({ ...each, tagged: hasVariable(each.pid, tag) });
      }
    }
    return found;
  },
};

const PS_ROW = /^ *(\d+) +(\d+) +(\d+) +([^Z\s])\S* +(\w+ \w+ +\d+ [\d:]+ \d+) (.*)$/gm;

const PS_OPTIONS = {
  env: { PATH: '/bin:/usr/bin', LC_ALL: 'C', TZ: 'UTC' },
  encoding: 'utf8',
  maxBuffer: Infinity,
} as const;

function psArguments(selection: string[]): string[] {
  const columns = ['pid', 'ppid', 'pgid', 'state', 'lstart', 'command'].flatMap((column) => ['-o', `${column}=`]);
  return [...selection, '-ww', ...columns, process.platform === 'linux' ? 'e' : '-E'];
}

function runPs(selection: string[], tag?: string): TaggedProcess[] {
  const { stdout, error, signal } = spawnSync('ps', psArguments(selection), PS_OPTIONS);
  if (error ?? signal) throw error ?? new Error(`ps was ended by ${signal}`);
  return parsePs(stdout, tag);
}

function parsePs(stdout: string, tag?: string): TaggedProcess[] {
  return Array.from(stdout.matchAll(PS_ROW), ([, pid, parent, group, state, start, command = '']) => ({
    boot: bootId(),
    pid: Number(pid),
    start: Date.parse(`${start} UTC`),
    parent: Number(parent),
    group: Number(group),
    paused: state === 'T',
    tagged: tag !== undefined && command.includes(`${tag}=`),
  }));
}

const RECHECK_MS = 3000;
/** By pid: the start that `ps` last gave, and when it was asked. */
const startsByPs = new Map<number, { start?: number; askedAt: number }>();

function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return hasCode(error, 'EPERM');
  }
}

/**
 * A worker asks this several times a second for each job, and `ps` is slow. So signal 0 tells whether the pid is in use.
 * Only at first sight does this wait for `ps`; later it asks in the background whether the process is still the same.
 */
function startByPs(pid: number, expected: number): number | undefined {
  if (!exists(pid)) return void startsByPs.delete(pid);
  const known = startsByPs.get(pid);
  if (known?.start !== expected || Date.now() - known.askedAt > 2 * RECHECK_MS) {
    const start = ps.one(pid)?.start;
    startsByPs.set(pid, { start, askedAt: Date.now() });
    return start;
  }
  if (Date.now() - known.askedAt > RECHECK_MS) {
    known.askedAt = Date.now();
    execFile(
      'ps',
      psArguments(['-p', String(pid)]),
      PS_OPTIONS,
      (_, stdout) => (known.start = parsePs(stdout)[0]?.start),
    );
  }
  return known.start;
}

const ps: ProcessTable = {
  hasStart: (pid, start) => startByPs(pid, start) === start,
  one: (pid) => runPs(['-p', String(pid)])[0],
  since: (start, tag) => runPs(['-A'], tag).filter((each) => each.start >= start),
};

/** `EXECGRAPH_PROCESS_TABLE=ps` takes macOS's path on Linux, so that it can be tested there. */
const table = (): ProcessTable =>
  process.platform === 'linux' && process.env.EXECGRAPH_PROCESS_TABLE !== 'ps' ? proc : ps;

/** The processes that are no older than `first`, and whether each has the environment variable `tag`. */
export const processesSince = (first: ProcessId, tag: string): TaggedProcess[] =>
  first.boot === bootId() ? table().since(first.start, tag) : [];

export function identify(pid: number): ProcessId | undefined {
  const found = table().one(pid);
  return found && { boot: found.boot, pid, start: found.start };
}

export const isAlive = (id: ProcessId): boolean => id.boot === bootId() && table().hasStart(id.pid, id.start);

/** Whether the signal was sent: the process may have gone, or may run as another user. */
export function sendSignal({ pid }: Pick<ProcessId, 'pid'>, signal: NodeJS.Signals): boolean {
  try {
    return process.kill(pid, signal);
  } catch (error) {
    if (hasCode(error, 'ESRCH', 'EPERM')) return false;
    throw error;
  }
}

export const thisProcess = (): ProcessId => identify(process.pid)!;

const STOP_GRACE_MS = 4000;

/** Ends one process: SIGTERM, then SIGKILL. Its children, such as jobs, are left alone. */
export async function stopProcess(id: ProcessId): Promise<void> {
  for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
    if (isAlive(id)) sendSignal(id, signal);
    if (await waitFor(() => !isAlive(id), STOP_GRACE_MS)) return;
  }
}
