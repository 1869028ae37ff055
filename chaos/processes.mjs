// Finds and signals the processes of one run, and no others: those whose environment holds the run's random `mark`.
import { execFile } from 'node:child_process';
import { readFileSync, readlinkSync } from 'node:fs';
import { promisify } from 'node:util';

const WITH_ENVIRONMENT = process.platform === 'darwin' ? ['-axwwE'] : ['axwwe'];

/** The first pattern that matches a command line gives its kind. Git exits too fast for `ps`: see `fakes/git`. */
const KINDS = Object.entries({
  server: /^\S*temporal server start-dev/,
  worker: /^\S+ \S*dist\/cli\.js worker/,
  cli: /^\S+ \S*dist\/cli\.js/,
  watchdog: /^\S+ \S*dist\/watchdog\.js/,
  supervisor: /^\S+ \S*dist\/supervisor\.js/,
  agent: /^sh \S*fakes\/agent\.sh/,
  check: /^sh \S*fakes\/(check|setup)\.sh/,
});

/** How a fake names itself in the ledger: by its pid or, in a sandbox, by its namespace and its start. */
function idOf(pid) {
  try {
    const [own, its] = ['self', pid].map((one) => readlinkSync(`/proc/${one}/ns/pid`).replace(/\D/g, ''));
    return own === its ? pid : `${its}-${readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ')[21]}`;
  } catch {
    return pid;
  }
}

export async function markedProcesses(mark) {
  const { stdout } = await promisify(execFile)('ps', [...WITH_ENVIRONMENT, '-o', 'pid=,ppid=,stat=,command='], {
    maxBuffer: Infinity,
  });
  return stdout
    .split('\n')
    .filter((line) => line.includes(` ${mark}=`))
    .map((line) => {
      const [, pid, parent, state, command] = line.match(/^\s*(\d+)\s+(\d+)\s+(\S+)\s+(.*)/);
      const kind = KINDS.find(([, pattern]) => pattern.test(command))?.[0] ?? 'other';
      const id = kind === 'agent' ? idOf(Number(pid)) : Number(pid);
      return { pid: Number(pid), id, parent: Number(parent), state, kind, command: command.split(/ [A-Z_]+=/)[0] };
    })
    .filter(({ state }) => !state.startsWith('Z'));
}

/** Returns whether the process still existed. */
export function send({ pid }, signal) {
  try {
    return process.kill(pid, signal);
  } catch (error) {
    if (error.code === 'ESRCH') return false;
    throw error;
  }
}

/** Sends SIGSTOP to the wanted processes and returns them. Lists again until none is new, since any may fork first. */
export async function freeze(mark, wanted = () => true) {
  const frozen = new Map();
  for (;;) {
    const fresh = (await markedProcesses(mark)).filter((one) => wanted(one) && !frozen.has(one.pid));
    if (fresh.length === 0) return [...frozen.values()];
    for (const one of fresh) if (send(one, 'SIGSTOP')) frozen.set(one.pid, one);
  }
}

/** Freezes the processes before it kills them, so that none can react to another's death, as in a power cut. */
export const killAll = async (mark) => (await freeze(mark)).filter((one) => send(one, 'SIGKILL'));
