// A stand-in for an agent whose quota ends, and the forecast of what a run will take.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gates, Site, type Trial, until } from '../support/cli';

let site: Site;
let configFile: string;
beforeAll(async () => {
  site = await Site.open();
  configFile = join(site.env.HOME, '.config/execgraph/config.yaml');
  mkdirSync(dirname(configFile), { recursive: true });
});
afterEach(() => rmSync(configFile, { force: true }));

const HOUR = 3_600_000;
const AGENT = join(__dirname, '../support/agent.cjs');
const scripted = (who: string, fallback?: object) => ({
  command: [process.execPath, AGENT, '$DIR'],
  env: { SCRIPTED_AGENT: who },
  fallback,
});
const pair = { implementer: scripted('first', scripted('second')) };
const callers = (trial: Trial) => trial.calls().map(({ name, agent }) => `${name} ${agent}`);

test('at a limit the fallback finishes the partial work, takes later calls, and is named in the report', async () => {
  const trial = site.plan(
    { agents: pair, execution_policy: { reviews: ['combined'] }, nodes: { a: { files: ['a*'] }, b: {} } },
    {
      a: [{ write: { 'a-half.txt': 'half\n' }, resetsIn: HOUR }, { usual: true }],
      b: [{ usual: true, waitFor: 'go' }],
    },
  );
  await trial.start();
  await until(() => trial.calls('b').length > 0);
  const { waits } = await trial.status();
  expect(waits).toMatchObject([{ agent: 'command', reason: 'rate or usage limit', fallback: 'command (fallback)' }]);
  trial.open('go');
  expect((await trial.watch()).json.state).toBe('done');
  expect(callers(trial)).toEqual([
    ...['a first', 'a second', 'a:combined second'],
    ...['b second', 'b:combined second', 'run:whole-change second'],
  ]);
  expect(trial.calls('a')[1].prompt).toMatch(/usage limit[^]*a-half\.txt|a-half\.txt[^]*usage limit/);
  expect(trial.files()).toEqual(expect.arrayContaining(['a-half.txt', 'a.txt', 'b.txt']));
  expect(await trial.report()).toMatch(
    /Implemented by command, met a limit; then command \\?\(fallback\\?\), for command/,
  );
  const { nodes } = (await trial.cli('report', '--json')).json;
  expect(nodes[0].evidence.calls[1]).toMatchObject({
    agent: 'command',
    name: 'command (fallback)',
    fallback_for: 'command',
  });
});

test('other nodes learn of the limit while the fallback still works, and calls return after the reset', async () => {
  const trial = site.plan(
    { agents: pair, nodes: { a: {}, b: { depends_on: ['a'] } } },
    { a: [{ resetsIn: 8000 }, { usual: true, waitFor: 'go' }] },
  );
  await trial.start();
  await until(async () => (await trial.status()).waits.length > 0 || trial.calls().length > 1);
  await until(async () => trial.calls().length > 1 && (await trial.status()).waits.length === 0);
  trial.open('go');
  expect((await trial.watch()).json.state).toBe('done');
  expect(callers(trial).at(-1)).toBe('b first');
});

test('the run waits when all are held back, and a reviewer of the same kind is not held with them', async () => {
  const trial = site.plan(
    {
      agents: { ...pair, reviewer: scripted('reviewer') },
      execution_policy: { reviews: ['combined'], parallel_execution: 'allowed' },
      nodes: { a: {}, b: {} },
    },
    {
      a: [{ waitFor: 'b-began', resetsIn: HOUR }, { report: { ending: 'outage' } }],
      b: [{ usual: true, open: 'b-began', waitFor: 'go' }],
    },
  );
  await trial.start();
  await until(async () => (await trial.status()).waits.length === 2);
  trial.open('go');
  await until(async () => (await trial.status()).nodes[1].state === 'done');
  const status = await trial.status();
  expect([status.state, gates(status), status.nodes[0].state]).toEqual(['running', [], 'ready']);
  expect(callers(trial)).toContain('b:combined reviewer');
  await trial.cli('cancel');
});

test('with no credit anywhere a person is asked, and `retry` goes back to the first agent at once', async () => {
  const broke = { report: { ending: 'no_credit' } };
  const trial = site.plan({ agents: pair, nodes: { a: {} } }, { a: [broke, broke, { usual: true }] });
  expect(gates((await trial.run()).json)).toEqual(['a/1 blocked']);
  expect((await trial.steer('retry', 'a')).json.state).toBe('done');
  expect(callers(trial)).toEqual(['a first', 'a second', 'a first']);
});

test("a fallback in the user's config gets its keys, which the stored plan never holds", async () => {
  const trial = site.plan({ agents: undefined, nodes: { a: {} } }, { a: [{ resetsIn: HOUR }, { usual: true }] });
  const config = { agents: { implementer: scripted('first', scripted('key-of-the-second')) } };
  writeFileSync(configFile, JSON.stringify(config).replaceAll('$DIR', trial.dir));
  expect((await trial.run()).json.state).toBe('done');
  expect(callers(trial)).toEqual(['a first', 'a key-of-the-second']);
  expect(site.repo.git('log', '-p', `--glob=refs/execgraph/runs/${trial.id}/*`)).not.toContain('key-of-the-second');
});

test('preflight refuses a fallback that is not installed', async () => {
  const trial = site.plan({
    agents: { implementer: scripted('first', { command: ['no-such-agent'] }) },
    nodes: { a: {} },
  });
  const { code, stderr } = await trial.run();
  expect([code, trial.calls()]).toEqual([1, []]);
  expect(stderr).toContain('no-such-agent is not on PATH');
});

test('`plan` and `status` give time and cost only once the repository has runs to go by', async () => {
  const fresh = await Site.open();
  const costing = [{ usual: true as const, report: { status: 'DONE', usage: { usd: 0.5 } } }];
  const first = fresh.plan({ nodes: { a: {}, b: {} } }, { a: costing, b: costing });
  const planned = async () => (await fresh.cli('plan', first.file, '--json')).json.forecast;
  expect(await planned()).toMatchObject({ agent_calls: [2, 8], ms: null, usd: null });
  expect((await first.run()).json.forecast).toBeNull();
  expect(await planned()).toMatchObject({ ms: expect.any(Number), usd: 1, basis: { nodes: 2, runs: 1 } });
  expect((await fresh.cli('plan', first.file)).stdout).toMatch(/Forecast +about .* and \$1\.00, going by 2 finished/);

  const second = fresh.plan({ execution_policy: { require_human_activation: true }, nodes: { c: {}, d: {}, e: {} } });
  await second.run();
  expect((await second.cli('status')).stdout).toMatch(/Left: 3 nodes, 3 to 12 agent calls; about .* and \$1\.50/);
  const other = fresh.plan({ agents: { implementer: 'codex' }, nodes: { a: {} } });
  expect((await fresh.cli('plan', other.file, '--json')).json.forecast.ms).toBeNull();
});
