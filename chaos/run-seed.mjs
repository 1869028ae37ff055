// Runs one seed's scenario in a new sandbox, and has the oracle judge it.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { interrupted, until } from '../harness/wait.mjs';
import { evidenceOf, hashRepository } from './evidence.mjs';
import { injectFaults } from './faults.mjs';
import { judge } from './oracle.cjs';
import { killAll, markedProcesses } from './processes.mjs';
import { ChaosSandbox } from './sandbox.mjs';
import { scenarioFrom } from './scenario.mjs';
import { User } from './user.mjs';

/** A run whose ledger shows no agent, check or fault for this long is stuck. */
const STUCK_MS = 90_000;
/** How long processes get to exit after `down`. A supervisor, for one, outlives the record of its job's end. */
const EXIT_MS = 5000;

/** After this long, its status must say why. */
const STILL_MS = 60_000;

function untilStuck(sandbox, user, signal) {
  let seen, quietMs;
  const isStuck = async () => {
    const progress = sandbox.ledger().filter(({ event }) => event !== 'command' && event !== 'still').length;
    quietMs = progress === seen ? quietMs + 1000 : 0;
    seen = progress;
    if (quietMs === STILL_MS) sandbox.record({ event: 'still', status: await sandbox.status(user.run) });
    return quietMs >= STUCK_MS;
  };
  return until(isStuck, 1000, signal);
}

async function runScenario(sandbox, scenario) {
  const ended = new AbortController();
  const signal = AbortSignal.any([ended.signal, interrupted]);
  const user = new User(sandbox, signal);
  const context = { sandbox, user, signal, random: scenario.random };
  // If the scenario cancels the run, the last three faults hit during the cancellation.
  const [early, late] = [scenario.faults.slice(0, -3), scenario.faults.slice(-3)];
  const faults = scenario.cancelled
    ? injectFaults(early, context, signal)
        .then(() => signal.aborted || user.decideToCancel())
        .then(() => injectFaults(late.map(withoutWaitingForSteps), context, signal))
    : injectFaults(scenario.faults, context, signal);
  await Promise.race([user.runToEnd(), untilStuck(sandbox, user, signal)]).finally(() => ended.abort());
  await faults;
  rmSync(join(sandbox.dir, 'armed'), { force: true });
  return user.run;
}

const withoutWaitingForSteps = (fault) => ({ ...fault, afterSteps: 0, afterMs: 300 + fault.afterMs });

async function survivors(sandbox) {
  await until(async () => (await markedProcesses(sandbox.mark)).length === 0, 200, AbortSignal.timeout(EXIT_MS));
  return markedProcesses(sandbox.mark);
}

/** Kills whatever the run left alive, but leaves its folder, with `evidence.json`, for the caller to keep or remove. */
export async function runSeed(seed, temporal, isConfined = false) {
  const scenario = { ...scenarioFrom(seed), isConfined };
  const sandbox = new ChaosSandbox(scenario, temporal);
  const repositoryBefore = hashRepository(sandbox);
  try {
    const run = await runScenario(sandbox, scenario);
    interrupted.throwIfAborted();
    const status = await sandbox.status(run);
    await sandbox.cli('down', '--all');
    const seen = { run, status, processesLeft: await survivors(sandbox) };
    const evidence = evidenceOf(sandbox, scenario, { ...seen, repositoryBefore });
    sandbox.write({ 'evidence.json': JSON.stringify(evidence) });
    return { sandbox, evidence, violations: judge(evidence) };
  } finally {
    await killAll(sandbox.mark);
  }
}
