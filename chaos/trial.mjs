// One seed, from an empty folder to a verdict.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { evidenceOf, repositoryOf } from './evidence.mjs';
import { deal } from './faults.mjs';
import { judge } from './oracle.cjs';
import { killAll, processesMarked } from './processes.mjs';
import { scenarioFrom } from './scenario.mjs';
import { Site } from './site.mjs';
import { User } from './user.mjs';

/** A run whose ledger shows no agent, check or fault for this long is stuck. */
const STUCK_MS = 90_000;
/** A supervisor records its job's end just before it exits. */
const EXIT_MS = 5000;

async function untilStuck(site, signal) {
  const progress = () => site.ledger().filter(({ event }) => event !== 'command').length;
  for (let seen, quietMs = 0; !signal.aborted && quietMs < STUCK_MS; quietMs += 1000) {
    if (seen !== (seen = progress())) quietMs = 0;
    await sleep(1000, undefined, { signal }).catch(() => {});
  }
}

async function play(site, scenario, interrupted) {
  const over = new AbortController();
  const signal = AbortSignal.any([over.signal, interrupted]);
  const user = new User(site, signal);
  const stage = { site, user, random: scenario.random };
  // A run that is to be cancelled gets its last three faults while that goes on.
  const [early, late] = [scenario.faults.slice(0, -3), scenario.faults.slice(-3)];
  const faults = scenario.cancelled
    ? deal(early, stage, signal)
        .then(() => signal.aborted || user.decideToCancel())
        .then(() => deal(late.map(promptly), stage, signal))
    : deal(scenario.faults, stage, signal);
  await Promise.race([user.seeThrough(), untilStuck(site, signal)]).finally(() => over.abort());
  await faults;
  rmSync(join(site.dir, 'armed'), { force: true });
  return user.run;
}

const promptly = (fault) => ({ ...fault, afterSteps: 0, afterMs: 300 + fault.afterMs });

async function survivors(site) {
  const deadline = Date.now() + EXIT_MS;
  for (; ; await sleep(200)) {
    const left = await processesMarked(site.mark);
    if (left.length === 0 || Date.now() > deadline) return left;
  }
}

/** The folder of a run with violations is kept, with its evidence. */
export async function runTrial(seed, temporal, interrupted) {
  const scenario = scenarioFrom(seed);
  const site = new Site(scenario, temporal);
  const repositoryBefore = repositoryOf(site);
  try {
    const run = await play(site, scenario, interrupted);
    interrupted.throwIfAborted();
    const { code, stdout } = await site.cli('status', '--run', run, '--json');
    await site.cli('down');
    const seen = { run, status: code === 0 ? JSON.parse(stdout) : null, processesLeft: await survivors(site) };
    const evidence = evidenceOf(site, scenario, { ...seen, repositoryBefore });
    site.write('evidence.json', JSON.stringify(evidence));
    return { dir: site.dir, evidence, violations: judge(evidence) };
  } finally {
    await killAll(site.mark);
  }
}
