// Landing under a slow whole-tree check.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { wide } from '../graphs.mjs';
import { TimedRun } from '../timed-run.mjs';

const CHECK_SECONDS = 4;
const LIMIT = 2.5;

/** The time from the last agent's exit to the end of `execgraph run`, as a multiple of the check's duration. */
async function landing(sandbox, maxChecks) {
  const log = join(sandbox.dir, `checked-${maxChecks}`);
  const run = await new TimedRun(sandbox, wide(5, 1), {
    width: 5,
    policy: { max_concurrent_checks: maxChecks },
    verification: { required_checks: [`sleep ${CHECK_SECONDS} && git rev-parse HEAD^{tree} >> '${log}'`] },
  }).measure();
  const checked = readFileSync(log, 'utf8');
  const landed = sandbox.git('log', '--format=%T', `main..${run.status.branch}`);
  for (const tree of landed.split('\n')) assert(checked.includes(tree), `the tree ${tree} was checked`);
  return (run.finished - Math.max(...run.nodes.map(({ id }) => run.when(id, 'ended')))) / CHECK_SECONDS;
}

export async function* train(sandbox) {
  await sandbox.up();
  const together = await landing(sandbox, undefined);
  yield {
    work: `Five nodes finish together under a ${CHECK_SECONDS} s whole-tree check, to the run's end`,
    result: `${together.toFixed(2)} check-times`,
    target: `at most ${LIMIT}`,
    met: together <= LIMIT,
    measured: `one check at a time, ${(await landing(sandbox, 1)).toFixed(2)}`,
  };
}
