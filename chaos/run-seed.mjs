// One seed, from an empty folder to a verdict.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { interrupted, until } from '../harness/wait.mjs';
import { evidenceOf, repositoryOf } from './evidence.mjs';
import { deal } from './faults.mjs';
import { judge } from './oracle.cjs';
import { killAll, processesMarked } from './processes.mjs';
import { ChaosSandbox } from './sandbox.mjs';
import { scenarioFrom } from './scenario.mjs';
import { User } from './user.mjs';

/** A run whose ledger shows no agent, check or fault for this long is stuck. */
const STUCK_MS = 90_000;
/** A supervisor records its job's end just before it exits. */
const EXIT_MS = 5000;

function untilStuck(sandbox, signal) {
  let seen, quietMs;
  const isStuck = () => {
    const progress = sandbox.ledger().filter(({ event }) => event !== 'command').length;
    quietMs = progress === seen ? quietMs + 1000 : 0;
    seen = progress;
    return quietMs >= STUCK_MS;
  };
  return until(isStuck, 1000, signal);
}

async function play(sandbox, scenario) {
  const over = new AbortController();
  const signal = AbortSignal.any([over.signal, interrupted]);
  const user = new User(sandbox, signal);
  const stage = { sandbox, user, random: scenario.random };
  // A run that is to be cancelled gets its last three faults while that goes on.
  const [early, late] = [scenario.faults.slice(0, -3), scenario.faults.slice(-3)];
  const faults = scenario.cancelled
    ? deal(early, stage, signal)
        .then(() => signal.aborted || user.decideToCancel())
        .then(() => deal(late.map(promptly), stage, signal))
    : deal(scenario.faults, stage, signal);
  await Promise.race([user.seeThrough(), untilStuck(sandbox, signal)]).finally(() => over.abort());
  await faults;
  rmSync(join(sandbox.dir, 'armed'), { force: true });
  return user.run;
}

const promptly = (fault) => ({ ...fault, afterSteps: 0, afterMs: 300 + fault.afterMs });

async function survivors(sandbox) {
  await until(async () => (await processesMarked(sandbox.mark)).length === 0, 200, AbortSignal.timeout(EXIT_MS));
  return processesMarked(sandbox.mark);
}

/** The folder of a run with violations is kept, with its evidence. */
export async function runSeed(seed, temporal) {
  const scenario = scenarioFrom(seed);
  const sandbox = new ChaosSandbox(scenario, temporal);
  const repositoryBefore = repositoryOf(sandbox);
  try {
    const run = await play(sandbox, scenario);
    interrupted.throwIfAborted();
    const { code, stdout } = await sandbox.cli('status', '--run', run, '--json');
    await sandbox.cli('down');
    const seen = { run, status: code === 0 ? JSON.parse(stdout) : null, processesLeft: await survivors(sandbox) };
    const evidence = evidenceOf(sandbox, scenario, { ...seen, repositoryBefore });
    sandbox.write({ 'evidence.json': JSON.stringify(evidence) });
    return { sandbox, evidence, violations: judge(evidence) };
  } finally {
    await killAll(sandbox.mark);
  }
}
