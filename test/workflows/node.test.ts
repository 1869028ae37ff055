// One node's way to its landing: retries, scope, reviews and disputes, and the gates that they open.
import { problemsText } from '../../src/policy/work/wording';
import { checks, reviews } from './support/plans';
import { gates, Run, states } from './support/run';
import { type Step, writes } from './support/script';

const tiers = (run: Run) => run.calls('a').map(({ tier }) => tier);

describe('retries', () => {
  test('BLOCKED goes one tier up, then to a person, whose retry reaches the agent', async () => {
    const stuck = { write: {}, report: { status: 'BLOCKED', advice: 'Split it in two.' } };
    const run = await Run.start({ nodes: { a: { tier: 'fast' } } }, { agents: { a: [stuck, stuck, {}] } });
    expect((await run.settled()).gates[0].question).toContain('Split it in two.');
    expect(tiers(run)).toEqual(['fast', 'standard']);
    expect((await run.decide('a/1', 'retry', { text: 'Keep it whole.' })).state).toBe('done');
    expect(run.calls('a')[2].callReason).toMatchObject({ kind: 'retried', note: 'Keep it whole.' });
  });

  test('a node that is not idempotent is never started again without a person', async () => {
    const run = await Run.start(
      { nodes: { a: { idempotent: false } } },
      { agents: { a: [{ fails: { kind: 'died' } }, {}] } },
    );
    expect([gates(await run.settled()), run.called()]).toEqual([['a/1 blocked'], ['a']]);
    expect((await run.decide('a/1', 'retry')).state).toBe('done');
  });

  test('a claim of success with nothing written gets one more call, and does not land', async () => {
    const run = await Run.start({ nodes: { a: checks('suite') } }, { agents: { a: [{ write: {} }] } });
    const status = await run.settled();
    expect(status).toMatchObject({ state: 'waiting', nodes: [{ state: 'blocked', outcome: 'retry_or_block' }] });
    expect([run.landed(), run.called()]).toEqual([[], ['a', 'a']]);
  });
});

describe('scope', () => {
  const strays = { write: { 'a.txt': 'a', 'stray.txt': 'x' } };

  test('a stray write that stays opens a scope gate, whose approval holds for that commit only', async () => {
    const run = await Run.start(
      { nodes: { a: checks({ manual: 'It looks right.' }) } },
      { agents: { a: [strays, { write: {} }, ...writes('better')] } },
    );
    const first = await run.settled();
    expect([gates(first), first.gates[0].question]).toEqual([['a/1 scope'], expect.stringContaining('stray.txt')]);
    const manual = await run.decide('a/1', 'approve');
    expect([gates(manual), manual.gates[0].commit]).toEqual([['a/2 manual'], first.gates[0].commit]);

    const second = await run.decide('a/2', 'reject', { text: 'Make it better.' });
    expect(run.calls('a')[2].callReason.problems).toEqual([{ kind: 'rejected', reason: 'Make it better.' }]);
    expect(gates(second)).toEqual(['a/3 scope']);
    expect(second.gates[0].commit).not.toBe(first.gates[0].commit);
    await run.decide('a/3', 'approve');
    const done = await run.decide('a/4', 'approve');
    expect([done.state, done.nodes[0].commit]).toEqual(['done', second.gates[0].commit]);
  });

  test.each(['gate', 'report'])(
    'under scope: %s, what is protected or outside the boundary never lands',
    async (scope) => {
      const project = { id: 'p', protect: ['config.js'], boundary: ['*.txt', '*.js'] };
      const agents = {
        a: [{ write: { 'a.txt': 'a', 'config.js': 'lax' } }],
        b: [{ write: { 'b.txt': 'b', 'far/away.md': 'x' } }],
      };
      const run = await Run.start({ project, execution_policy: { scope }, nodes: { a: {}, b: {} } }, { agents });
      await run.settled();
      const status = await run.decide('a/1', 'approve');
      expect(status.decisions[0].ignored).toContain('not approve');
      expect([gates(status), run.landed()]).toEqual([['a/1 blocked', 'b/1 blocked'], []]);
    },
  );

  test('under scope: report a stray write lands, unless an active node owns the file', async () => {
    const run = await Run.start(
      { execution_policy: { scope: 'report', parallel_execution: 'allowed' }, nodes: { a: {}, b: {}, c: {} } },
      { agents: { a: [strays], b: [{ write: { 'b.txt': 'b', 'c.txt': 'mine' } }], c: [{ waitFor: 'go' }] } },
    );
    await run.statusWhen((now) => now.gates.length > 0);
    run.open('go');
    expect([gates(await run.settled()), run.landed().sort()]).toEqual([['b/1 scope'], ['a', 'c']]);
    expect([run.files()['stray.txt'], run.host.accounts.get('a').extraFiles]).toEqual(['x', ['stray.txt']]);
  });
});

describe('reviews', () => {
  const approves: Step = {};
  const objects = (line = 1): Step => ({
    report: {
      verdict: 'NEEDS_CHANGES',
      findings: [{ severity: 'blocking', claim: 'It is off by one.', file: 'a.txt', line }],
    },
  });

  test.each([
    { approved: true, passed: true },
    { approved: true, passed: false },
    { approved: false, passed: true },
    { approved: false, passed: false },
  ])('review approved: $approved, checks passed: $passed, and the two overlap', async ({ approved, passed }) => {
    // Each waits until the other has started.
    const review = { open: 'reviewing', waitFor: 'checking', ...(approved ? approves : objects()) };
    const check = { open: 'checking', waitFor: 'reviewing' };
    const run = await Run.start(
      { ...reviews('combined'), nodes: { a: checks('suite') } },
      {
        agents: { a: writes('first', 'second'), 'a:combined': [review, approves] },
        checks: { suite: (files) => ({ ...check, passes: passed || files['a.txt'] === 'second' }) },
      },
    );
    expect((await run.settled()).state).toBe('done');
    const fix = problemsText(run.calls('a')[1]?.callReason.problems ?? []);
    expect([fix.includes('off by one'), fix.includes('`suite` exited with 1')]).toEqual([!approved, !passed]);
    expect(run.files()['a.txt']).toBe(approved && passed ? 'first' : 'second');
  });

  test('a finding that cites no real line is retried alone; a reviewer that never answers blocks the node', async () => {
    const silent: Step = { fails: { kind: 'invalid_report' } };
    const run = await Run.start(
      { ...reviews('spec', 'quality'), nodes: { a: checks('suite') } },
      { agents: { 'a:spec': [objects(99), silent, silent, approves] } },
    );
    const status = await run.settled();
    expect([gates(status), run.landed()]).toEqual([['a/1 blocked'], []]);
    expect(status.gates[0].question).toContain('The spec reviewer');
    expect(run.calls('a:spec')[1].unevidenced).toMatchObject([{ claim: 'It is off by one.' }]);

    expect((await run.decide('a/1', 'retry')).state).toBe('done');
    expect(run.called().sort()).toEqual(['a', 'a:quality', ...Array(4).fill('a:spec'), 'run:whole-change']);
    expect(run.host.checked).toHaveLength(1);
  });

  describe('a disputed finding', () => {
    const place = { file: 'a.txt', line: 1 };
    const disputes = [{ finding: 'F1', reason: 'It counts from zero.', ...place }];
    const disputed = (verdict: string) =>
      Run.start(
        { ...reviews('spec'), nodes: { a: {} } },
        {
          agents: {
            a: [...writes('first'), { write: {}, report: { status: 'DONE', disputes } }, ...writes('second')],
            'a:spec': [objects(), approves],
            'a:arbitrate': [{ report: { verdict, reason: 'I read it.', ...place } }],
          },
        },
      );

    test.each([
      ['OVERRULED', 'first'],
      ['UPHELD', 'second'],
    ])('is %s by the arbiter', async (verdict, landed) => {
      const run = await disputed(verdict);
      expect([(await run.settled()).state, run.files()['a.txt']]).toEqual(['done', landed]);
    });

    test.each([
      ['approve', 'first'],
      ['reject', 'second'],
    ] as const)('goes to a person, who may %s, when the arbiter cannot settle it', async (action, landed) => {
      const run = await disputed('UNSETTLED');
      expect(gates(await run.settled())).toEqual(['a/1 dispute']);
      const done = await run.decide('a/1', action, { text: 'I read it too.' });
      expect([states(done), run.files()['a.txt']]).toEqual([{ a: 'done' }, landed]);
    });
  });
});

test('what a terminated execution spent still counts, so the node stops at the budget', async () => {
  const costing = (usd: number, text: string) => ({ write: { 'a.txt': text }, usage: { usd } });
  const steps = [
    costing(0.1, '1'),
    costing(0.1, '2'),
    { open: 'third', waitFor: 'never' },
    costing(0.9, '3'),
    costing(0.2, '4'),
  ];
  const run = await Run.start(
    { execution_policy: { budget: { usd: 1 } }, nodes: { a: checks('red') } },
    { agents: { a: steps }, checks: { red: () => ({ passes: false }) } },
  );
  await run.reached('third');
  await run.statusWhen(({ cost }) => cost.calls === 2);
  await run.workflow('node/a').terminate();
  await run.statusWhen(({ gates }) => gates.length > 0);
  const status = await run.decide('a/1', 'retry');
  expect([gates(status), status.cost]).toMatchObject([['run/1 budget'], { usd: 1.1, calls: 3 }]);
});
