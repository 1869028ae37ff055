// Who a process is, and which processes there are: from /proc on Linux, and from `ps` elsewhere.
import { execFileSync, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { hasCode } from '../../src/errors';

/** A pid alone is given to a stranger sooner or later. */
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
  hasVariable(name: string): boolean;
}

interface ProcessTable {
  one(pid: number): Process | undefined;
  all(): Process[];
}

let knownBoot: string | undefined;
const bootId = (): string =>
  (knownBoot ??= (
    process.platform === 'linux'
      ? readFileSync('/proc/sys/kernel/random/boot_id', 'utf8')
      : execFileSync('/usr/sbin/sysctl', ['-n', 'kern.bootsessionuuid'], { encoding: 'utf8' })
  ).trim());

/** Empty if the process has gone or is another user's. Any other failure must not pass for a death. */
function procFile(pid: number, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ESRCH', 'EACCES', 'EPERM')) return '';
    throw error;
  }
}

const proc: ProcessTable = {
  one(pid) {
    const stat = procFile(pid, 'stat');
    // The fields follow the program's name, which may itself hold spaces and brackets.
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    const [state, parent, group] = fields;
    if (!state || state === 'Z' || state === 'X') return undefined;
    return {
      boot: bootId(),
      pid,
      start: Number(fields[19]),
      parent: Number(parent),
      group: Number(group),
      paused: state === 'T',
      hasVariable: (name) => procFile(pid, 'environ').includes(`${name}=`),
    };
  },
  all: () => readdirSync('/proc').flatMap((name) => (/^\d+$/.test(name) ? (proc.one(Number(name)) ?? []) : [])),
};

const PS_ROW = /^ *(\d+) +(\d+) +(\d+) +([^Z\s])\S* +(\w+ \w+ +\d+ [\d:]+ \d+) (.*)$/gm;

function runPs(selection: string[]): Process[] {
  const withEnvironment = process.platform === 'linux' ? 'e' : '-E';
  const columns = ['pid', 'ppid', 'pgid', 'state', 'lstart', 'command'].flatMap((column) => ['-o', `${column}=`]);
  const { stdout, error, signal } = spawnSync('ps', [...selection, '-ww', ...columns, withEnvironment], {
    env: { PATH: '/bin:/usr/bin', LC_ALL: 'C', TZ: 'UTC' },
    encoding: 'utf8',
    maxBuffer: Infinity,
  });
  if (error ?? signal) throw error ?? new Error(`ps was ended by ${signal}`);
  return Array.from(stdout.matchAll(PS_ROW), ([, pid, parent, group, state, start, command = '']) => ({
    boot: bootId(),
    pid: Number(pid),
    start: Date.parse(`${start} UTC`),
    parent: Number(parent),
    group: Number(group),
    paused: state === 'T',
    hasVariable: (name) => command.includes(`${name}=`),
  }));
}

const ps: ProcessTable = { one: (pid) => runPs(['-p', String(pid)])[0], all: () => runPs(['-A']) };

/** `EXECGRAPH_PROCESS_TABLE=ps` takes macOS's path on Linux, so that it can be tested there. */
const table = (): ProcessTable =>
  process.platform === 'linux' && process.env.EXECGRAPH_PROCESS_TABLE !== 'ps' ? proc : ps;

export const allProcesses = (): Process[] => table().all();

export function identify(pid: number): ProcessId | undefined {
  const found = table().one(pid);
  return found && { boot: found.boot, pid, start: found.start };
}

export const isAlive = (id: ProcessId): boolean => id.boot === bootId() && identify(id.pid)?.start === id.start;

/** Whether the signal was sent: the process may have gone, or may run as another user. */
export function sendSignal({ pid }: ProcessId, signal: NodeJS.Signals): boolean {
  try {
    return process.kill(pid, signal);
  } catch (error) {
    if (hasCode(error, 'ESRCH', 'EPERM')) return false;
    throw error;
  }
}
