// The commands that people type most, on the largest graph allowed.
import assert from 'node:assert/strict';
import { median, ms, timed, times } from '../figures.mjs';
import { plan } from '../graphs.mjs';
import { Trial } from '../trial.mjs';

export async function* commands(site) {
  const trial = new Trial(site, plan(2000, 10), { width: 5, policy: { require_human_activation: true } });
  await trial.start();
  await assert.rejects(site.cli('watch'), { code: 3 });
  const cases = [
    { work: '`--help`', args: ['--help'], limit: 3, shows: 'Usage' },
    { work: '`status` on 2,000 nodes', args: ['status'], limit: 6, shows: 'execgraph activate' },
    { work: '`plan` on 2,000 nodes', args: ['plan', trial.file], limit: 30, shows: 'HYBRID' },
  ];
  for (const { work, args, limit, shows } of cases) {
    assert((await site.cli(...args)).includes(shows), `${work} shows "${shows}"`);
    // In turns, so that a change in the machine's load reaches both.
    const [ours, nodes] = [[], []];
    while (ours.length < 11) {
      ours.push(await timed(() => site.cli(...args)));
      nodes.push(await timed(() => site.exec(process.execPath, ['-e', '0'])));
    }
    const ratio = median(ours) / median(nodes);
    yield {
      work,
      result: `${ms(median(ours))}, ${times(ratio)} the baseline`,
      target: `at most ${limit}×`,
      met: ratio <= limit,
      measured: `\`node -e 0\`, ${ms(median(nodes))}`,
    };
  }
}
