import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { checks, gates, isAlive, Site, states, until } from '../support/cli';

let site: Site;
beforeAll(async () => void (site = await Site.open()));

const asks = { report: { status: 'NEEDS_CONTEXT', question: 'Which database?' } };

test('a question goes to a person, other nodes go on, and the answer goes back to the agent', async () => {
  const trial = site.plan({ nodes: { a: {}, b: {}, c: { depends_on: ['a'] } } }, { a: [asks, { usual: true }] });
  const { code, json } = await trial.run();
  expect([code, states(json), json.nodes[0].outcome]).toEqual([
    3,
    { a: 'blocked', b: 'done', c: 'planned' },
    'human_gate',
  ]);
  expect(json.gates).toMatchObject([{ id: 'a/1', node: 'a', kind: 'question', question: 'Which database?' }]);
  expect(json.gates[0].commands[0]).toMatch(/^execgraph answer a\/1 /);

  const refusals = await Promise.all([
    trial.cli('approve', 'a'),
    trial.cli('answer', 'aa', 'x'),
    trial.cli('answer', 'a/2', 'x'),
    site.cliWith({ EXECGRAPH_NODE: 'b' }, 'answer', 'a', 'x', '--run', trial.id),
  ]);
  expect(refusals.map(({ code }) => code)).toEqual([2, 2, 2, 2]);
  expect(refusals.map(({ stderr }) => stderr)).toEqual(
    ['takes no approve', 'Did you mean "a"', 'not open', 'EXECGRAPH_NODE'].map((text) => expect.stringContaining(text)),
  );

  const done = await trial.steer('answer', 'a', 'PostgreSQL');
  expect(done.code).toBe(0);
  expect(trial.calls('a')[1].prompt).toContain('A person answered: PostgreSQL');
  expect(done.json.decisions).toMatchObject([
    { action: 'answer', gate: 'a/1', by: expect.any(String), at: expect.any(String) },
  ]);
});

test('a retry with a message reaches the agent, and needs no name when one gate is open', async () => {
  const noLogin = { report: { ending: 'no_login', detail: 'The token has expired.' } };
  const trial = site.plan({ nodes: { a: {} } }, { a: [noLogin, { usual: true }] });
  const { code, json } = await trial.run();
  expect([code, json.gates[0].question]).toEqual([
    3,
    expect.stringContaining('is not logged in: The token has expired.'),
  ]);
  expect((await trial.steer('retry', '-m', 'Keep it whole.')).code).toBe(0);
  expect(trial.calls()[1].prompt).toContain('They say: Keep it whole.');
});

test('fix rounds are bounded, and retry takes up an edit made by hand with no further call', async () => {
  const trial = site.plan(
    {
      execution_policy: { max_fix_rounds: 2 },
      nodes: { a: checks('grep -q right a.txt || { echo "a.txt is wrong"; false; }') },
    },
    { a: ['1', '2', '3'].map((text) => ({ write: { 'a.txt': text } })) },
  );
  const { json } = await trial.run();
  expect(trial.calls()).toHaveLength(3);
  expect(trial.calls()[1].prompt).toMatch(/exited with 1:\s+a\.txt is wrong/);
  expect((await trial.cli('logs', 'a')).stdout).toContain('a.txt is wrong');
  expect((await trial.cli('diff', 'a')).stdout).toContain('+3');

  writeFileSync(join(/Its workspace: (.*)/.exec(json.gates[0].question)[1], 'a.txt'), 'right');
  expect((await trial.steer('retry', 'a')).code).toBe(0);
  expect([trial.read('a.txt'), trial.calls().length]).toEqual(['right', 3]);
});

test('a cut stops an active agent and keeps its work, and opens a dependency gate unless told not to', async () => {
  const trial = site.plan(
    { nodes: { a: {}, b: { depends_on: ['a'] }, c: {}, d: { depends_on: ['c'] } } },
    { a: [asks], c: [{ usual: true, waitFor: 'never' }] },
  );
  await trial.start();
  const { pid } = await until(() => trial.calls('c')[0]);
  const { json } = await trial.steer('cut', 'c', '--keep-dependents');
  expect([states(json), isAlive(pid)]).toEqual([{ a: 'blocked', b: 'planned', c: 'cut', d: 'done' }, false]);

  expect(gates((await trial.steer('cut', 'a')).json)).toEqual(['b/1 dependency']);
  const done = await trial.steer('approve', 'b');
  expect([done.code, states(done.json)]).toEqual([0, { a: 'cut', b: 'done', c: 'cut', d: 'done' }]);
  expect(site.repo.files(done.json.nodes[2].work)).toContain('c.txt');
  expect(trial.calls('b')[0].prompt).toContain('a was cut from the plan');
  expect(await trial.report()).toMatch(/Deviations[^#]*It was cut/);
});

test('a check that is red on the base opens a gate, guards once it has passed, and must pass at the end', async () => {
  const trial = site.plan(
    {
      ...checks('test -f b.txt', 'test -f never.txt'),
      nodes: { a: {}, b: { depends_on: ['a'] }, c: { depends_on: ['b'], files: ['b.txt', 'c.txt'] } },
    },
    { c: [{ write: { 'b.txt': null, 'c.txt': 'c' } }, { write: { 'b.txt': 'b' } }] },
  );
  const first = await trial.run();
  expect([gates(first.json), trial.calls()]).toEqual([['run/1 base'], []]);
  const last = await trial.steer('approve', 'run/1');
  expect([trial.landed(), trial.calls('c').length, gates(last.json)]).toEqual([['a', 'b', 'c'], 2, ['run/2 final']]);
  expect(last.json.gates[0].question).toContain('never.txt');
  expect((await trial.steer('approve')).code).toBe(0);
  expect(await trial.report()).toContain('never.txt');
});

test('--allow-red-base answers the base gate, but not a setup that fails', async () => {
  const red = site.plan({ ...checks('test -f a.txt'), nodes: { a: {} } });
  expect((await red.run('--allow-red-base')).code).toBe(0);
  const broken = site.plan({ workspace: { setup: 'test -f $DIR/mended' }, nodes: { a: {} } });
  expect([gates((await broken.run('--allow-red-base')).json), broken.calls()]).toEqual([['run/1 base'], []]);
  broken.open('mended');
  expect((await broken.steer('retry')).code).toBe(0);
});

test('pause lets active work end and starts nothing new; cancel stops the agent and keeps its work', async () => {
  const trial = site.plan(
    { nodes: { a: {}, b: { depends_on: ['a'] } } },
    { a: [{ usual: true, waitFor: 'go' }], b: [{ usual: true, waitFor: 'never' }] },
  );
  await trial.start();
  await until(() => trial.calls('a')[0]);
  await trial.cli('pause');
  trial.open('go');
  const paused = await trial.watch();
  expect([paused.code, paused.json.state, states(paused.json)]).toEqual([3, 'paused', { a: 'done', b: 'ready' }]);

  await trial.cli('resume');
  const { pid } = await until(() => trial.calls('b')[0]);
  const { code, json } = await trial.cli('cancel', '--json');
  expect([code, json.state, isAlive(pid), trial.landed()]).toEqual([0, 'cancelled', false, ['a']]);
  expect(site.repo.files(`refs/execgraph/runs/${trial.id}/work/b`)).toContain('b.txt');
  expect([(await trial.watch()).code, (await trial.cli('resume')).code]).toEqual([1, 1]);
});

test('a gate is answered, and the status read, while nothing is running', async () => {
  const trial = site.plan({ nodes: { a: {} } }, { a: [asks, { usual: true }] });
  await trial.run();
  await site.cli('down');
  const status = await trial.status();
  expect([status.worker_up, gates(status)]).toEqual([false, ['a/1 question']]);
  expect((await trial.steer('answer', 'a', 'Any.')).code).toBe(0);
});
