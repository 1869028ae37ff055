// `npm run chaos`: seeded runs of random graphs under faults, judged from the outside. See docs/durability.md.
import { execFileSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import { CACHE, CLI } from '../harness/sandbox.mjs';
import { interrupted } from '../harness/wait.mjs';
import { FAULTS } from './faults.mjs';
import { runSeed } from './run-seed.mjs';

function count(text) {
  if (!/^[1-9]\d{0,14}$/.test(text)) throw new InvalidArgumentError('It must be a whole number above 0.');
  return Number(text);
}

const options = new Command('npm run chaos --')
  .option('--seed <n>', "the first run's seed; each further run takes the next number (default: random)", count)
  .option('--runs <n>', 'how many runs', count, 40)
  .option('--at-once <n>', 'how many runs side by side', count, 2)
  .option('--short', 'two runs on fixed seeds, as in CI')
  .option('--sandbox', "confine the runs' jobs")
  .option('--keep', 'keep the folders of runs that passed too')
  .parse()
  .opts();

function installedTemporal() {
  const cache = join(CACHE, 'execgraph');
  const cached = existsSync(cache) ? readdirSync(cache).map((name) => join(cache, name)) : [];
  const folders = [...process.env.PATH.split(delimiter), ...cached.sort().reverse()];
  return folders.map((folder) => join(folder, 'temporal')).find(existsSync);
}

/** execgraph downloads the Temporal program the first time it starts a server, so start one and stop it. */
function fetchTemporal() {
  const home = mkdtempSync(join(tmpdir(), 'execgraph-chaos-'));
  const own = Object.entries(process.env).filter(([name]) => !name.startsWith('TEMPORAL_'));
  const env = { ...Object.fromEntries(own), XDG_CONFIG_HOME: home, EXECGRAPH_HOME: home };
  for (const command of ['up', 'down']) execFileSync(process.execPath, [CLI, command], { cwd: home, env });
  rmSync(home, { recursive: true });
  return installedTemporal();
}

const temporal = installedTemporal() ?? fetchTemporal();
const first = options.seed ?? (options.short ? 1 : randomInt(1, 1e9));
const seeds = Array.from({ length: options.short ? 2 : options.runs }, (_, index) => first + index);
const secondsSince = (start) => Math.round((Date.now() - start) / 1000);
const results = [];

async function runAndReport(seed) {
  const start = Date.now();
  const { sandbox, evidence, violations } = await runSeed(seed, temporal, options.sandbox);
  const faults = evidence.ledger.filter(({ event }) => event === 'fault');
  results.push({ faults, violations, evidence });
  const facts = `${evidence.status?.state}, ${evidence.commits.length} of ${evidence.nodes.length} nodes landed`;
  console.log(`seed ${seed}: ${facts}, ${faults.length} faults, ${secondsSince(start)} s`);
  for (const { rule, detail } of violations) console.log(`  VIOLATED: ${rule}: ${detail}`);
  if (violations.length > 0)
    console.log(`  Run it again: npm run chaos -- --seed ${seed} --runs 1${options.sandbox ? ' --sandbox' : ''}`);
  if (violations.length > 0 || options.keep) console.log(`  Its ledger, logs and repository are in ${sandbox.dir}`);
  else sandbox.remove();
}

async function runRemainingSeeds() {
  for (let seed; !interrupted.aborted && (seed = seeds.shift());) {
    await runAndReport(seed).catch((error) => {
      process.exitCode = 1;
      console.log(`seed ${seed}: no verdict: ${interrupted.aborted ? 'interrupted' : error.stack}`);
    });
  }
}

const start = Date.now();
await Promise.all(Array.from({ length: options.atOnce }, runRemainingSeeds));

const faults = results.flatMap((result) => result.faults);
const violations = results.flatMap((result) => result.violations);
const calls = results.flatMap(({ evidence }) => evidence.ledger.filter(({ event }) => event === 'start'));
const commits = results.flatMap(({ evidence }) => evidence.commits);
console.log('\nFaults that hit:');
for (const kind of Object.keys(FAULTS))
  console.log(`${String(faults.filter((fault) => fault.kind === kind).length).padStart(5)}  ${kind}`);
console.log(
  `\n${results.length} runs from seed ${first}, ${calls.length} agent calls, ${commits.length} commits, ` +
    `${faults.length} faults, ${violations.length} violations, ${secondsSince(start)} s`,
);
if (violations.length > 0) process.exitCode = 1;
