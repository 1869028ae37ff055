// The faults. Each returns what it hit, or nothing if its target was not there, and is then tried again.
import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../harness/wait.mjs';
import { freeze, killAll, processesMarked, send } from './processes.mjs';
import { lateSignal, malformedSignal, repeatedSignal } from './signals.mjs';

const pidsOf = (processes) => processes.map(({ pid }) => pid);

const killOne =
  (role) =>
  async ({ sandbox, random }) => {
    const marked = await processesMarked(sandbox.mark);
    // A supervisor that only waits for its next job is no target.
    const isAtWork = ({ pid }) => role !== 'supervisor' || marked.some(({ parent }) => parent === pid);
    const all = marked.filter((one) => one.role === role && isAtWork(one));
    // A script's subshell looks like the script.
    const victim = random.pick(all.filter(({ parent }) => !pidsOf(all).includes(parent)));
    return victim && send(victim, 'SIGKILL') && { killed: [victim.pid] };
  };

async function reboot({ sandbox }) {
  const killed = await killAll(sandbox.mark);
  return killed.length > 0 && { killed: pidsOf(killed) };
}

/** For longer than a heartbeat's timeout: everything, as when a laptop sleeps, or one service alone. */
async function freezeAndThaw({ sandbox, random }) {
  const whom = random.pick(['all', 'all', 'worker', 'server']);
  const frozen = await freeze(sandbox.mark, ({ role }) => whom === 'all' || role === whom);
  if (frozen.length === 0) return undefined;
  await sleep(random.between(3200, 4500));
  for (const one of random.shuffle(frozen)) send(one, 'SIGCONT');
  return { detail: whom };
}

/** These two take effect a little later, and whoever carries them out notes the hit. */
const DEFERRED = { deferred: true };

function armGit({ sandbox, random }) {
  sandbox.write({ arming: `0.00${random.between(0, 4)}\n` });
  renameSync(join(sandbox.dir, 'arming'), join(sandbox.dir, 'armed'));
  return DEFERRED;
}

async function doubleCommands({ user }) {
  await user.openSecondTerminal();
  return DEFERRED;
}

export const FAULTS = {
  cli: killOne('cli'),
  worker: killOne('worker'),
  server: killOne('server'),
  supervisor: killOne('supervisor'),
  agent: killOne('agent'),
  check: killOne('check'),
  git: armGit,
  reboot,
  freeze: freezeAndThaw,
  'repeated signal': repeatedSignal,
  'late signal': lateSignal,
  'malformed signal': malformedSignal,
  'two CLIs': doubleCommands,
};

const STEPS = ['start', 'end', 'passed', 'failed'];
const LOOK_MS = 40;
const RETRY_MS = 200;
const TRIES = 8;

/** Deals the faults one after another, until they are spent or `signal` aborts. One that finds no target goes last. */
export async function deal(faults, stage, signal) {
  const steps = () => stage.sandbox.ledger().filter(({ event }) => STEPS.includes(event)).length;
  const queue = [...faults];
  for (let due = 0, fault; !signal.aborted && (fault = queue.shift());) {
    due += fault.afterSteps;
    await until(() => steps() >= due, LOOK_MS, signal);
    await sleep(fault.afterMs);
    let hit;
    for (let tries = 0; !signal.aborted && tries < TRIES && !(hit = await FAULTS[fault.kind](stage)); tries++)
      await sleep(RETRY_MS);
    if (!hit) queue.push({ ...fault, afterSteps: 1 });
    else if (!hit.deferred) stage.sandbox.note({ event: 'fault', kind: fault.kind, ...hit });
  }
}
