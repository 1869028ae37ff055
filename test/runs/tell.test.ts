import { awaiting, checks, gates, isAlive, Site, until } from '../support/cli';

let site: Site;
beforeAll(async () => void (site = await Site.open()));

const working = { write: { 'a.txt': 'half\n' }, waitFor: 'never' };
const DONE = { report: { status: 'DONE' } };

test('a working agent is stopped and called again with the words and its work, at no retry, also by a new worker', async () => {
  const trial = await site
    .plan(
      { execution_policy: { reviews: ['spec'] }, nodes: { a: {}, b: { depends_on: ['a'] } } },
      { a: [working, { waitFor: 'never' }, { waitFor: 'never' }, DONE] },
    )
    .start();
  await until(() => trial.calls('a').length === 1);
  expect((await trial.cli('diff', 'a')).stdout).toContain('+half');
  expect((await trial.cli('tell', 'b', 'Mind', 'the gap.')).stdout).toContain('in its next prompt');
  expect((await trial.cli('tell', 'a', 'Use UTC.')).stdout).toContain('Its agent is stopped');
  await until(() => trial.calls('a').length === 2);
  expect(isAlive(trial.calls('a')[0].pid)).toBe(false);

  process.kill((await site.services()).workers[0].pid, 'SIGKILL');
  expect((await trial.cli('tell', 'a', 'Use ISO dates.')).code).toBe(0);
  await until(() => trial.calls('a').length === 3);
  expect((await trial.cli('tell', '--all', 'Add no dependency.')).stdout).toContain('Stopped, to go on with it: a.');
  expect([(await trial.watch()).code, trial.read('a.txt')]).toEqual([0, 'half']);

  const promptOf = (name: string) => trial.calls(name).at(-1).prompt;
  expect(trial.calls('a').map(({ tier }) => tier)).toEqual(Array(4).fill('standard'));
  expect(promptOf('a')).toMatch(/do only what is missing:\n- a\.txt[^]*Use UTC[^]*Use ISO dates[^]*Add no dependency/);
  for (const name of ['a:spec', 'b']) expect(promptOf(name)).toContain('A person told the implementer: Use UTC.');
  expect(promptOf('b')).toContain('Mind the gap.');
  for (const name of ['a:spec', 'b', 'b:spec', 'run:whole-change'])
    expect(promptOf(name).split('Add no dependency.')).toHaveLength(2);
  expect(await trial.report()).toMatch(/tell: “Use UTC[^]*tell all: “Add no dependency/);
});

test('work that is being checked goes back to its agent before anyone is asked, and a gate stays open', async () => {
  const trial = await site
    .plan(
      { nodes: { a: checks(`touch $DIR/checking; echo >> $DIR/checking; ${awaiting('go')}`, { manual: 'Look.' }) } },
      { a: [{ usual: true }, { write: { 'a.txt': 'second\n' } }, { write: { 'a.txt': 'third\n' } }] },
    )
    .start();
  await until(() => trial.lines('checking').length > 0);
  expect((await trial.cli('tell', 'a', 'One.')).code).toBe(0);
  trial.open('go');
  expect([gates((await trial.watch()).json), trial.calls().length]).toEqual([['a/1 manual'], 2]);
  expect(trial.calls()[1].prompt).toMatch(/You had reported this task complete[^]*- One\./);

  expect((await trial.cli('tell', 'a', 'Two.')).stdout).toContain('once the manual gate a/1 is answered');
  expect((await trial.status()).messages).toEqual([{ node: 'a', text: 'Two.' }]);
  expect(gates((await trial.steer('approve', 'a')).json)).toEqual(['a/2 manual']);
  expect([(await trial.steer('approve', 'a')).code, trial.read('a.txt')]).toEqual([0, 'third']);
});

test('what cannot be told is refused, and what was not heard goes on to the next run', async () => {
  const trial = site.plan({ nodes: { a: {}, b: { depends_on: ['a'], require_human_activation: true } } });
  await trial.run();
  const refused = [['a', 'Late.'], ['bb', 'Hi.'], ['b'], ['b', ' '], ['b', 'x'.repeat(20_001)], ['--all', 'b', 'Hi.']];
  const results = await Promise.all(refused.map((args) => trial.cli('tell', ...args)));
  expect(results.map(({ code, stderr }) => `${code} ${stderr}`)).toEqual(
    [
      /^1 .*a is already done/m,
      /^2 .*Did you mean "b"/,
      /^2 Give a node and a text/,
      /^2 .*empty/,
      /^2 .*limit/,
      /^2 .*not both/,
    ].map((pattern) => expect.stringMatching(new RegExp(pattern, 's'))),
  );

  const { workflow_id } = await trial.status();
  await site.temporal('workflow', 'signal', '-w', workflow_id, '--name', 'tell', '-i', '{"node":"b","text":"For b."}');
  await trial.cli('tell', '--all', 'For all.');
  await trial.cli('cancel');
  expect((await site.cli('run', '--from', trial.id, '--yes', '--json')).json.state).toBe('done');
  expect(trial.calls('b')[0].prompt).toMatch(/For b\.[^]*For all\./);
});
