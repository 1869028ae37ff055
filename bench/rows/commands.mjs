// The commands that people type most, on the largest graph allowed.
import assert from 'node:assert/strict';
import { median, ms, timed, times } from '../figures.mjs';
import { plan } from '../graphs.mjs';
import { TimedRun } from '../timed-run.mjs';

export async function* commands(sandbox) {
  const run = new TimedRun(sandbox, plan(2000, 10), { width: 5, policy: { require_human_activation: true } });
  await run.start();
  await assert.rejects(sandbox.cli('watch'), { code: 3 });
  const cases = [
    { work: '`--help`', args: ['--help'], limit: 3, shows: 'Usage' },
    { work: '`status` on 2,000 nodes', args: ['status'], limit: 6, shows: 'execgraph activate' },
    { work: '`plan` on 2,000 nodes', args: ['plan', run.file], limit: 30, shows: 'HYBRID' },
  ];
  for (const { work, args, limit, shows } of cases) {
    assert((await sandbox.cli(...args)).includes(shows), `${work} shows "${shows}"`);
    // Alternate the command and the baseline, so that a change in the machine's load affects both.
    const [ours, baseline] = [[], []];
    while (ours.length < 11) {
      ours.push(await timed(() => sandbox.cli(...args)));
      baseline.push(await timed(() => sandbox.output(process.execPath, ['-e', '0'])));
    }
    const ratio = median(ours) / median(baseline);
    yield {
      work,
      result: `${ms(median(ours))}, ${times(ratio)} the baseline`,
      target: `at most ${limit}×`,
      met: ratio <= limit,
      measured: `\`node -e 0\`, ${ms(median(baseline))}`,
    };
  }
}
