// A check that runs again gets a clean checkout, so that what its first try left behind proves nothing.
import { awaiting, checks, gates, Site } from '../support/cli';

let site: Site;
beforeAll(async () => void (site = await Site.open()));

const beside = { stage: 1, run: awaiting('tried') };
const noRounds = { execution_policy: { max_fix_rounds: 0 } };

test('a check that fails beside another but passes alone is a flake, and no agent is blamed', async () => {
  const crowded = { stage: 1, name: 'crowded', run: 'test -e built && test -e $DIR/tried || ! touch $DIR/tried' };
  const trial = site.plan({ nodes: { a: checks('touch built', crowded, beside) } });
  expect([(await trial.run()).code, trial.calls().length]).toEqual([0, 1]);
  expect(await trial.report()).toMatch(/Flak[^#]*crowded/);
});

test.each([
  ['failed', 'false', 2],
  ['was killed', 'test -e $DIR/killed && exit 1; touch $DIR/killed; kill -9 $$', 3],
])('a check that %s does not pass thanks to a file that it left', async (_, ending, runs) => {
  const run = `echo >> $DIR/runs; test -e made && exit; touch made $DIR/tried; ${ending}`;
  const trial = site.plan({ ...noRounds, nodes: { a: checks({ stage: 1, run }, beside) } });
  const { json } = await trial.run();
  expect([gates(json), trial.landed()]).toEqual([['a/1 blocked'], []]);
  expect(trial.lines('runs').length).toBeGreaterThanOrEqual(2);
  expect(trial.lines('runs').length).toBeLessThanOrEqual(runs);
});
