// The faults. Each returns what it hit, for the ledger. One that finds no target returns nothing, and is tried again.
import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../harness/wait.mjs';
import { followup } from './followup.mjs';
import { collectGarbage, renameRepository, reset, terminate, unwatchedKill } from './mishaps.mjs';
import { freeze, killAll, markedProcesses, send } from './processes.mjs';
import { lateSignal, malformedSignal, repeatedSignal } from './signals.mjs';
import { tell } from './tell.mjs';

const pidsOf = (processes) => processes.map(({ pid }) => pid);

const killOne =
  (kind) =>
  async ({ sandbox, random }) => {
    const marked = await markedProcesses(sandbox.mark);
    // A supervisor counts only while it has a child: with none, it is not running a job.
    const isAtWork = ({ pid }) => kind !== 'supervisor' || marked.some(({ parent }) => parent === pid);
    const all = marked.filter((one) => one.kind === kind && isAtWork(one));
    // Skip a script's subshell, or a child that the worker has just forked: each has its parent's command line.
    const victim = random.pick(all.filter(({ parent }) => !pidsOf(all).includes(parent)));
    return victim && send(victim, 'SIGKILL') && { killed: [victim.id] };
  };

async function reboot({ sandbox }) {
  const killed = await killAll(sandbox.mark);
  return killed.length > 0 && { killed: killed.map(({ id }) => id) };
}

/** Freezes one service, or everything as when a laptop sleeps, for longer than the heartbeat timeout. */
async function freezeAndThaw({ sandbox, random }) {
  const whom = random.pick(['all', 'all', 'worker', 'server']);
  const frozen = await freeze(sandbox.mark, ({ kind }) => whom === 'all' || kind === whom);
  if (frozen.length === 0) return undefined;
  await sleep(random.between(3200, 4500));
  for (const one of random.shuffle(frozen)) send(one, 'SIGCONT');
  return { detail: whom };
}

/** Returned by a fault that takes effect later. `fakes/git`, the agent or `User` writes its ledger entry when it does. */
const DEFERRED = { deferred: true };

/** Makes `fakes/git` kill the next git after 0 to 4 ms. The rename keeps it from reading a half-written file. */
function armGit({ sandbox, random }) {
  sandbox.write({ arming: `0.00${random.between(0, 4)}\n` });
  renameSync(join(sandbox.dir, 'arming'), join(sandbox.dir, 'armed'));
  return DEFERRED;
}

/** Makes the next agent do what `fakes/agent.sh` has under that name. */
const armAgent =
  (name) =>
  ({ sandbox, random }) => {
    sandbox.write({ arming: `${random.chance(0.5)}\n` });
    renameSync(join(sandbox.dir, 'arming'), join(sandbox.dir, name));
    return DEFERRED;
  };

async function doubleCommands({ user }) {
  await user.openSecondTerminal();
  return DEFERRED;
}

export const FAULTS = {
  cli: killOne('cli'),
  worker: killOne('worker'),
  server: killOne('server'),
  watchdog: killOne('watchdog'),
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
  'unwatched kill': unwatchedKill,
  tell,
  followup,
  gc: collectGarbage,
  stash: armAgent('stash'),
  'largest report': armAgent('largest'),
  rename: renameRepository,
  terminate,
  reset,
};

/** The ledger's events that count as a step of progress. */
const STEPS = ['start', 'end', 'passed', 'failed'];
const POLL_MS = 40;
const RETRY_MS = 200;
const TRIES = 8;

/** Injects the faults in order, until none is left or `signal` aborts. One that finds no target moves to the end. */
export async function injectFaults(faults, context, signal) {
  const steps = () => context.sandbox.ledger().filter(({ event }) => STEPS.includes(event)).length;
  const queue = [...faults];
  for (let due = 0, fault; !signal.aborted && (fault = queue.shift());) {
    due += fault.afterSteps;
    await until(() => steps() >= due, POLL_MS, signal);
    await sleep(fault.afterMs);
    let hit;
    for (let tries = 0; !signal.aborted && tries < TRIES && !(hit = await FAULTS[fault.kind](context)); tries++)
      await sleep(RETRY_MS);
    if (!hit) queue.push({ ...fault, afterSteps: 1 });
    else if (!hit.deferred && !hit.isRecorded) context.sandbox.record({ event: 'fault', kind: fault.kind, ...hit });
  }
}
