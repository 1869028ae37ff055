// What lets a run go on with nobody there: limits, cost, budgets, notices, the user's config and preflight.
import { execSync } from 'node:child_process';
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { awaiting, checks, gates, Site, type Step, type Trial, until } from '../support/cli';
import { emptyRepo, Repo, tempDir } from '../support/repo';

let site: Site;
let configFile: string;
/** With git alone on PATH, whatever agents this machine has. */
let bare: NodeJS.ProcessEnv;
beforeAll(async () => {
  site = await Site.open();
  configFile = join(site.env.HOME, '.config/execgraph/config.yaml');
  mkdirSync(dirname(configFile), { recursive: true });
  bare = { ...site.env, PATH: tempDir() };
  symlinkSync(execSync('command -v git', { encoding: 'utf8' }).trim(), join(bare.PATH, 'git'));
});
afterEach(() => rmSync(configFile, { force: true }));

const HOUR = 3_600_000;
const configure = (config: object) => writeFileSync(configFile, JSON.stringify(config));
const costing = (usage: object): Step[] => [{ usual: true, report: { status: 'DONE', usage } }];
const approving = (usage: object): Step[] => [{ report: { verdict: 'APPROVED', usage } }];
const names = (trial: Trial) => trial.calls().map(({ name }) => name);
const shell = (script: string) => ({ use: 'command', command: ['sh', '-c', script] });

describe('a limit', () => {
  test("holds back that agent's other nodes, says until when, and gives notice", async () => {
    const notify = 'echo "$EXECGRAPH_EVENT" >> $DIR/notices';
    const trial = await site.plan({ notify, nodes: { a: {}, b: {} } }, { a: [{ resetsIn: HOUR }] }).start();
    await until(() => trial.lines('notices').length > 0);
    const { state, waits, gates: open } = await trial.status();
    expect([state, open, names(trial), trial.lines('notices')]).toEqual(['running', [], ['a'], ['wait']]);
    expect(Date.parse(waits[0].until) - trial.calls()[0].at).toBeGreaterThanOrEqual(HOUR);
    expect((await trial.cli('status')).stdout).toMatch(/is held back until [\d-]+ \d\d:\d\d .*usage limit/);
    await trial.cli('cancel');
    expect(names(trial)).toEqual(['a']);
  });
});

describe('cost', () => {
  test('is summed by call, node and run, and what is unknown is never zero', async () => {
    const trial = site.plan(
      { execution_policy: { reviews: ['combined'] }, nodes: { a: {}, b: {} } },
      {
        a: costing({ usd: 0.1, tokens: 1000 }),
        'a:combined': approving({ usd: 0.2, tokens: 2000 }),
        'run:whole-change': approving({ usd: 1 }),
      },
    );
    const { json } = await trial.run();
    expect(json.nodes.map(({ cost }) => cost)).toEqual([
      { usd: 0.3, tokens: 3000, calls: 2, partial: false },
      { usd: null, tokens: null, calls: 2, partial: false },
    ]);
    expect(json.cost).toEqual({ usd: 1.3, tokens: 3000, calls: 5, partial: true });
    const { nodes, final } = (await trial.cli('report', '--json')).json;
    const calls = [...nodes.flatMap(({ evidence }) => evidence.calls), ...final.calls];
    expect(calls.map(({ usd }) => usd)).toEqual([0.1, 0.2, null, null, 1]);
    for (const text of [(await trial.cli('status')).stdout, await trial.report()]) {
      expect(text).toContain('at least $1.30');
      expect(text).toContain('unknown');
      expect(text).not.toContain('$0.00');
    }
  });

  test('stops at the cap, which a flag outranks and `approve` raises, and no check is repeated', async () => {
    const trial = site.plan(
      {
        execution_policy: { reviews: ['combined'], budget: { usd: 100 } },
        ...checks('echo >> $DIR/checks'),
        nodes: { a: {} },
      },
      { a: costing({ usd: 1 }) },
    );
    const { code, json, stderr } = await trial.run('--budget', '1', '--budget', '1M-tokens');
    expect(stderr).toMatch(/Warning: budget: The command agent may report no cost/);
    expect(json.budget).toEqual({ usd: 1, tokens: 1e6 });
    expect([code, gates(json), trial.landed(), names(trial)]).toEqual([3, ['run/1 budget'], [], ['a']]);

    const tooLow = await trial.cli('approve', '--budget', '0.5');
    expect([tooLow.code, tooLow.stderr]).toEqual([1, expect.stringContaining('already spent')]);
    const done = await trial.steer('approve', '--budget', '3', '--budget', '200-tokens');
    expect([done.code, done.json.budget]).toEqual([0, { usd: 3, tokens: 200 }]);
    // On the base, on the one tree that landed, and in a new workspace at the end.
    expect(trial.lines('checks')).toHaveLength(3);
  });
});

test('--unattended activates every node, turns a question into an assumption, and reports it', async () => {
  const trial = site.plan(
    { execution_policy: { require_human_activation: true }, nodes: { a: {} } },
    {
      a: [
        { report: { status: 'NEEDS_CONTEXT', question: 'Which currency?' } },
        { usual: true, report: { status: 'DONE', assumptions: ['Prices are in euros.'] } },
      ],
    },
  );
  expect((await trial.run('--unattended')).code).toBe(0);
  expect(trial.calls()[0].prompt).toContain('easiest to reverse');
  expect(await trial.report()).toMatch(/Assumptions[^#]*Which currency[^#]*Prices are in euros/);
});

describe('notify', () => {
  const asking = { a: [{ report: { status: 'NEEDS_CONTEXT', question: 'Which?' } }, { usual: true as const }] };

  test("gets the status at a gate and at the end, and the graph's command replaces the user's", async () => {
    const trial = site.plan({ notify: 'cat >> $DIR/$EXECGRAPH_EVENT; exit 1', nodes: { a: {} } }, asking);
    configure({ notify: `echo >> '${trial.dir}/configured'` });
    await trial.run();
    expect((await trial.steer('answer', 'a', 'This.')).code).toBe(0);
    await until(() => trial.lines('end').length > 0);
    const told = (event: string) => trial.lines(event).map((line) => JSON.parse(line));
    expect(told('gate').map(gates)).toEqual([['a/1 question']]);
    expect(told('end')).toMatchObject([{ run: trial.id, state: 'done' }]);
    expect(trial.lines('configured')).toEqual([]);
    await until(async () => (await trial.cli('logs', 'run')).stdout.match(/notify \(gate\)[^]*exit.* 1/));
  });

  test("from the user's config may hang without holding the run up, and outlives it", async () => {
    const trial = site.plan({ nodes: { a: {} } }, asking);
    configure({ notify: `${awaiting('go')}; echo $EXECGRAPH_EVENT >> $DIR/notices`.replaceAll('$DIR', trial.dir) });
    await trial.run();
    expect((await trial.steer('answer', 'a', 'This.')).code).toBe(0);
    trial.open('go');
    await until(() => trial.lines('notices').length === 2);
    expect(trial.lines('notices').sort()).toEqual(['end', 'gate']);
  });
});

test("a flag outranks the graph, which outranks the user's config", async () => {
  const signing = (name: string) => shell(`echo ${name} $ONE $TWO > a.txt`);
  configure({
    agents: {
      implementer: signing('config'),
      codex: { command: ['./our-codex'] },
      command: { env: { ONE: 'config', TWO: 'config' } },
    },
  });
  const signed = async (implementer?: object | string, ...flags: string[]) => {
    const trial = site.plan({ agents: { implementer }, nodes: { a: {} } });
    const { code, stderr } = await trial.run(...flags);
    return code === 0 ? trial.read('a.txt') : stderr;
  };
  expect(await signed()).toBe('config config config');
  expect(await signed({ ...signing('graph'), env: { TWO: 'graph' } })).toBe('graph config graph');
  expect(await signed(signing('graph'), '--agent', 'codex')).toContain('codex program: ./our-codex is not');
});

test("a run reads the config of the shell that started it, not the worker's", async () => {
  await site.services();
  const XDG_CONFIG_HOME = tempDir();
  const trial = site.plan({ nodes: { a: {} } }, { a: [{ sh: 'echo $ONE > a.txt' }] });
  const config = { agents: { command: { env: { ONE: 'other' } } }, notify: `echo >> '${trial.dir}/notices'` };
  new Repo(XDG_CONFIG_HOME).write({ 'execgraph/config.yaml': JSON.stringify(config) });
  await site.cliWith({ XDG_CONFIG_HOME }, 'run', trial.file, '--id', trial.id);
  expect(trial.read('a.txt')).toBe('other');
  await until(() => trial.lines('notices').length > 0);
});

test('agents get the environment of the shell that started their run or first took it up again, and it is hidden after', async () => {
  const sh = 'echo "${WHO-nobody} ${ONCE-unset}" > $EXECGRAPH_NODE.txt';
  const plan = (step: Step = {}) =>
    site.plan({ nodes: { a: {}, b: { depends_on: ['a'] } } }, { a: [{ sh, ...step }], b: [{ sh }] });
  const start = (trial: Trial, env: NodeJS.ProcessEnv) =>
    site.cliWith(env, 'run', trial.file, '--id', trial.id, '--detach');

  const key = 'planted-93b1f0c2';
  const first = plan({ waitFor: 'go', sh: `${sh}; echo $ONCE; echo $ONCE >&2; exit 1` });
  await start(first, { WHO: 'starter', ONCE: key });
  await until(() => first.calls().length > 0);
  first.setScript({ a: [{ usual: true }], b: [{ sh }] });
  await site.cli('down');
  first.open('go');
  expect((await site.cliWith({ WHO: 'reviver' }, 'watch', '--run', first.id)).code).toBe(0);
  expect(first.read('b.txt')).toBe('reviver unset');
  // The new worker never had the key, and neither has the shell that reads the logs.
  for (const text of [first.calls('a')[1].prompt, (await first.cli('logs', 'a', '--raw')).stdout]) {
    expect(text).toContain('[$ONCE]');
    expect(text).not.toContain(key);
  }

  const second = plan();
  await start(second, { ONCE: 'later' });
  await second.watch();
  expect(second.read('b.txt')).toBe('nobody later');
});

describe('preflight', () => {
  const troubled = () => {
    const repo = emptyRepo();
    repo.commit();
    repo.git('branch', 'execgraph');
    repo.git('config', 'user.useConfigOnly', 'true');
    repo.git('config', '--unset', 'user.email');
    const there = new Site(repo, bare);
    const agents = { implementer: { use: 'command', command: ['./missing.sh'] }, reviewer: 'codex' };
    return there.plan({ agents, execution_policy: { reviews: ['spec'] }, nodes: { a: {} } });
  };

  test('`run --detach` and `doctor` name every failure with its fix, and make nothing', async () => {
    const trial = troubled();
    const [run, doctor] = [await trial.run('--detach'), await trial.site.cli('doctor', trial.file, '--json')];
    const failures = doctor.json.checks.filter(({ level }) => level === 'failure');
    expect([run.code, doctor.code, doctor.json.ok]).toEqual([1, 1, false]);
    expect(failures.map(({ subject }) => subject).sort()).toEqual([
      'codex program',
      'command program',
      'git branches',
      'git identity',
    ]);
    for (const { subject, detail, fix } of failures)
      expect(run.stderr).toContain(`${subject}: ${detail}\n  Fix: ${fix}`);
    expect(trial.site.repo.git('for-each-ref', 'refs/execgraph')).toBe('');
  });

  test('`doctor` passes a sound graph', async () => {
    const { code, stdout } = await site.cli('doctor', site.plan({ nodes: { a: {} } }).file);
    const others = stdout.split(/\n(?=\S)/).filter((entry) => !entry.startsWith('ok '));
    expect([code, others]).toEqual([0, [expect.stringMatching(/^warning +sandbox: .*these tests have none/i)]]);
  });

  test.each([
    ['outside a repository', () => new Repo(tempDir()), /FAILED +git: .*`git init`/],
    ['before the first commit', emptyRepo, /FAILED +base: .*git commit/],
  ])('`doctor` helps a new user %s', async (_, repo, advice) => {
    const fresh = new Site(repo(), { ...bare, EXECGRAPH_HOME: join(tempDir(), 'new') });
    const { code, stdout } = await fresh.cli('doctor');
    expect([code, stdout]).toEqual([1, expect.stringMatching(advice)]);
    expect(stdout).toMatch(/FAILED +agent: No coding agent.*Install/);
  });

  test("a mistake in the user's config is shown with its place", async () => {
    configure({ notfy: 'true' });
    const { code, stderr } = await site.plan({ nodes: { a: {} } }).run('--detach');
    expect([code, stderr]).toEqual([2, expect.stringMatching(/config\.yaml:1:\d+: .*Did you mean "notify"/)]);
    expect((await site.cli('doctor')).stdout).toMatch(/^FAILED +config: .*"notify"\?\nok +git:/);
  });
});
