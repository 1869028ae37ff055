// The processes of one run, and no others: those that inherited its random mark from the commands that it started.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

const WITH_ENVIRONMENT = process.platform === 'darwin' ? ['-axwwE'] : ['axwwe'];

const ROLES = Object.entries({
  server: /^\S*temporal server start-dev/,
  worker: /^\S+ \S*dist\/cli\.js worker/,
  cli: /^\S+ \S*dist\/cli\.js/,
  supervisor: /^\S+ \S*dist\/supervisor\.js/,
  agent: /^sh \S*cast\/agent\.sh/,
  check: /^sh \S*cast\/(check|setup)\.sh/,
});

export async function processesMarked(mark) {
  const { stdout } = await promisify(execFile)('ps', [...WITH_ENVIRONMENT, '-o', 'pid=,ppid=,stat=,command='], {
    maxBuffer: Infinity,
  });
  return stdout
    .split('\n')
    .filter((line) => line.includes(` ${mark}=`))
    .map((line) => {
      const [, pid, parent, state, command] = line.match(/^\s*(\d+)\s+(\d+)\s+(\S+)\s+(.*)/);
      const role = ROLES.find(([, pattern]) => pattern.test(command))?.[0] ?? 'other';
      return { pid: Number(pid), parent: Number(parent), state, role, command: command.split(/ [A-Z_]+=/)[0] };
    })
    .filter(({ state }) => !state.startsWith('Z'));
}

/** Whether the process was still there. */
export function send({ pid }, signal) {
  try {
    return process.kill(pid, signal);
  } catch (error) {
    if (error.code === 'ESRCH') return false;
    throw error;
  }
}

/** Stops them until a look finds no new one, since any may fork meanwhile. Returns all that were stopped. */
export async function freeze(mark, wanted = () => true) {
  const frozen = new Map();
  for (;;) {
    const fresh = (await processesMarked(mark)).filter((one) => wanted(one) && !frozen.has(one.pid));
    if (fresh.length === 0) return [...frozen.values()];
    for (const one of fresh) if (send(one, 'SIGSTOP')) frozen.set(one.pid, one);
  }
}

/** None of them sees another die. */
export const killAll = async (mark) => (await freeze(mark)).filter((one) => send(one, 'SIGKILL'));
