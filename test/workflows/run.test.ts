// What the run and its phases decide: who starts and when, the order of landings, gates, signals, limits and budgets.
import { checks, reviews } from './support/plans';
import { gates, mostAtOnce, Run, states } from './support/run';
import { asks, type Step } from './support/script';

const parallel = { execution_policy: { parallel_execution: 'allowed' } };
const HOUR = 3_600_000;

describe('activation', () => {
  test('by default nothing starts until it is activated, and independent nodes do not overlap', async () => {
    const run = await Run.start({
      execution_policy: { require_human_activation: undefined },
      nodes: { a: {}, b: {}, c: {}, d: { depends_on: ['c'] } },
    });
    const first = await run.settled();
    expect([first.state, run.called()]).toEqual(['waiting', []]);
    expect(gates(first)).toEqual(['a/1 activation', 'b/1 activation', 'c/1 activation']);

    expect(states(await run.activate('a'))).toEqual({ a: 'done', b: 'ready', c: 'ready', d: 'planned' });

    await run.signal('activate', { all: true });
    const last = await run.settled();
    expect([last.state, mostAtOnce(last)]).toEqual(['done', 1]);
  });

  test('naming several nodes lets just those overlap, and an early activation is remembered', async () => {
    const run = await Run.start(
      { execution_policy: { require_human_activation: true }, nodes: { a: {}, b: {}, c: { depends_on: ['a'] } } },
      { agents: { a: [{ waitFor: 'b started' }], b: [{ open: 'b started', waitFor: 'go' }] } },
    );
    await run.settled();
    await run.activate('c');
    await run.signal('activate', { nodes: ['a', 'b'] });
    const beside = await run.statusWhen((now) => states(now).a === 'done');
    expect([states(beside), gates(beside)]).toEqual([{ a: 'done', b: 'active', c: 'ready' }, []]);
    run.open('go');
    expect([(await run.settled()).state, run.landed()]).toEqual(['done', ['a', 'b', 'c']]);
  });
});

describe('landing', () => {
  test('waiting commits are checked at the same time, each on those ahead, and land in order', async () => {
    const ids = ['a', 'b', 'c', 'd'];
    const run = await Run.start(
      { ...parallel, ...checks('suite'), nodes: { a: {}, b: {}, c: {}, d: {} } },
      {
        agents: Object.fromEntries(ids.map((id) => [id, [{ waitFor: `finish ${id}` }]])),
        checks: { suite: (_, node) => (node ? { open: `checking ${node}`, waitFor: `pass ${node}` } : {}) },
      },
    );
    const landingChecks = () => run.host.checked.filter(({ node }) => node !== null);
    for (const id of ids) {
      run.open(`finish ${id}`);
      await run.reached(`checking ${id}`);
    }
    expect(landingChecks().filter(({ ended }) => ended)).toEqual([]);

    for (const id of ['d', 'c', 'a']) {
      run.open(`pass ${id}`);
      await run.host.until(() => landingChecks().some(({ node, ended }) => node === id && ended));
    }
    await run.statusWhen((now) => states(now).a === 'done');
    expect(run.landed()).toEqual(['a']);

    run.open('pass b');
    const { state, nodes } = await run.settled();
    expect([state, run.landed()]).toEqual(['done', ids]);
    const checked = landingChecks().map(({ files }) => files);
    expect(checked.map((files) => files.map((path) => path[0]).join(''))).toEqual(['a', 'ab', 'abc', 'abcd']);
    expect(nodes.map(({ commit }) => Object.keys(run.host.repo.files(commit)))).toEqual(checked);
  });

  test('a node that a replan cuts does not land, even if its landing has begun', async () => {
    const graph = { ...parallel, ...checks('suite') };
    const run = await Run.start(
      { ...graph, nodes: { a: {}, b: {} } },
      {
        agents: { b: [{ waitFor: 'second' }] },
        checks: { suite: (_, node) => (node === 'b' ? { open: 'landing', waitFor: 'go' } : {}) },
      },
    );
    await run.statusWhen((now) => states(now).a === 'done');
    run.open('second');
    await run.reached('landing');
    await run.replan({ ...graph, nodes: { a: {}, b: { state: 'cut' } } }, ['b']);
    run.open('go');
    expect([states(await run.settled()), run.landed()]).toEqual([{ a: 'done', b: 'cut' }, ['a']]);
  });
});

describe('signals', () => {
  test('a late, repeated or malformed one answers nothing', async () => {
    const run = await Run.start({ nodes: { a: {} } }, { agents: { a: [asks] } });
    await run.settled();
    await run.signal('decide', { id: 'one', gate: 'a/1', action: 'answer', text: 'First.' });
    expect(gates(await run.settled())).toEqual(['a/2 question']);
    await run.signal('decide', { id: 'one', gate: 'a/2', action: 'answer', text: 'Repeated.' });
    await run.signal('decide', { gate: 'a/1', action: 'answer', text: 'Late.' });
    const status = await run.signal('decide', 'nonsense');
    expect(status.decisions.map(({ ignored }) => ignored)).toEqual([
      undefined,
      expect.stringContaining('not open'),
      expect.stringContaining('malformed'),
    ]);
    expect([gates(status), run.called()]).toEqual([['a/2 question'], ['a', 'a']]);
  });

  test('pause lets active work end and starts nothing new, until resume', async () => {
    const run = await Run.start({ nodes: { a: {}, b: {} } }, { agents: { a: [{ open: 'started', waitFor: 'go' }] } });
    await run.reached('started');
    await run.signal('pause');
    run.open('go');
    const paused = await run.settled();
    expect([paused.state, states(paused), run.called()]).toEqual(['paused', { a: 'done', b: 'ready' }, ['a']]);
    await run.signal('resume');
    expect([(await run.settled()).state, run.landed()]).toEqual(['done', ['a', 'b']]);
  });

  test('a cut opens a dependency gate, unless it is answered ahead', async () => {
    const run = await Run.start(
      { nodes: { a: {}, b: { depends_on: ['a'] }, c: {}, d: { depends_on: ['c'] } } },
      { agents: { a: [asks], c: [asks] } },
    );
    await run.settled();
    await run.cut('c', { keep_dependents: true });
    expect(gates(await run.decide('a/1', 'cut'))).toEqual(['b/1 dependency']);
    const done = await run.decide('b/1', 'approve');
    expect([done.state, states(done)]).toEqual(['done', { a: 'cut', b: 'done', c: 'cut', d: 'done' }]);
    expect(run.calls('b')[0].cut).toEqual(['a']);
  });
});

test('a blocking finding on the whole change opens a final gate, and a replan mends it', async () => {
  const findings = [{ severity: 'blocking', claim: 'It is off by one.', file: 'a.txt', line: 1 }];
  const run = await Run.start(
    { ...reviews('combined'), nodes: { a: {} } },
    { agents: { 'run:whole-change': [{ report: { verdict: 'NEEDS_CHANGES', findings } }, {}] } },
  );
  expect(gates(await run.settled())).toEqual(['run/1 final']);
  await run.replan({ ...reviews('combined'), nodes: { a: {}, b: {} } });
  expect([(await run.settled()).state, run.landed()]).toEqual(['done', ['a', 'b']]);
});

describe('a limit', () => {
  const limit = (resetsIn: number): Step => ({ fails: { kind: 'limit', resetsIn } });

  test("holds back that agent's other nodes, with no gate", async () => {
    const before = Date.now();
    const run = await Run.start({ nodes: { a: {}, b: {} } }, { agents: { a: [limit(HOUR)] } });
    const status = await run.statusWhen(({ waits }) => waits.length > 0);
    expect([status.state, status.gates, states(status)]).toEqual(['running', [], { a: 'ready', b: 'ready' }]);
    expect(Date.parse(status.waits[0].until) - before).toBeGreaterThanOrEqual(HOUR);
    await run.cancel();
    expect(run.called()).toEqual(['a']);
  });

  test('uses no retry, however often it comes, and neither does a missing login', async () => {
    const noLogin: Step = { fails: { kind: 'no_login', detail: 'The token has expired.' } };
    const run = await Run.start({ nodes: { a: {} } }, { agents: { a: [limit(1), limit(1), limit(1), noLogin, {}] } });
    const status = await run.settled();
    expect([status.state, gates(status), run.called().length]).toEqual(['waiting', ['a/1 blocked'], 4]);
    expect(status.gates[0].question).toContain('is not logged in: The token has expired.');
    expect((await run.decide('a/1', 'retry')).state).toBe('done');
    expect(run.calls('a').map(({ tier }) => tier)).toEqual(Array(5).fill('standard'));
  });
});

describe('a budget', () => {
  test('stops new calls at the cap, which `approve` raises', async () => {
    const dollar = [{ usage: { usd: 1 } }];
    const run = await Run.start(
      { execution_policy: { budget: { usd: 100 } }, nodes: { a: {}, b: {}, c: {} } },
      { options: { budget: { usd: 1 } }, agents: { a: dollar, b: dollar, c: dollar } },
    );
    expect([gates(await run.settled()), run.landed(), run.called()]).toEqual([['run/1 budget'], ['a'], ['a']]);

    const tooLow = await run.decide('run/1', 'approve', { budget: { usd: 0.5 } });
    expect(tooLow.decisions[0].ignored).toContain('already spent');
    const again = await run.decide('run/1', 'approve');
    expect([gates(again), again.budget.usd, run.called()]).toEqual([['run/2 budget'], 2, ['a', 'b']]);
    // The last call spends the cap exactly, and nothing is left to ask about.
    const last = await run.decide('run/2', 'approve', { budget: { usd: 3 } });
    expect(last).toMatchObject({ state: 'done', cost: { usd: 3 } });
  });

  test("holds a node's review, and then the review at the end, without repeating any work", async () => {
    const hundred = [{ usage: { tokens: 100 } }];
    const run = await Run.start(
      { execution_policy: { reviews: ['combined'], budget: { tokens: 100 } }, ...checks('suite'), nodes: { a: {} } },
      { agents: { a: hundred, 'a:combined': hundred } },
    );
    expect([gates(await run.settled()), run.landed()]).toEqual([['run/1 budget'], []]);
    const atEnd = await run.decide('run/1', 'approve', { budget: { tokens: 200 } });
    expect([gates(atEnd), states(atEnd), run.called()]).toEqual([['run/2 budget'], { a: 'done' }, ['a', 'a:combined']]);
    expect((await run.decide('run/2', 'approve', { budget: { tokens: 1000 } })).state).toBe('done');
    expect(run.called()).toEqual(['a', 'a:combined', 'run:whole-change']);
    expect(run.host.checked.filter(({ node }) => node === 'a')).toHaveLength(1);
  });
});
