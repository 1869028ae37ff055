import fc from 'fast-check';
import { parseBudget } from '../../src/graph/budget';
import { reduce } from '../../src/policy/run/reducer';
import { nodesToStart } from '../../src/policy/run/scheduler';
import { SIGNAL_NAMES } from '../../src/policy/run/signals';
import { nodeOf } from '../../src/policy/run/state';
import { statusOf } from '../../src/policy/run/status-of';
import { parentOf } from '../../src/policy/run/train';
import { gate, halted, withCall } from '../../src/policy/work/work';
import { apply, call, finished, outlineFor, send, stateOf } from './support';

const started = (node: string) => ({ kind: 'started', node });
const returned = (node: string, work) => ({ kind: 'returned', node, work });
const lands = (node: string, work = finished({ next: { kind: 'land' } })) => [
  started(node),
  returned(node, work),
  { kind: 'landed', node, work, tip: `${node}-commit` },
];
const stopsAt = (node: string, kind) => [started(node), returned(node, halted(finished(), gate(kind, '?')))];
const gates = (state) => state.gates.map(({ id, kind }) => `${id} ${kind}`);
const two = { nodes: { a: {}, b: {} } };

test.each([
  ['question', 'blocked', 'human_gate'],
  ['scope', 'blocked', 'human_gate'],
  ['blocked', 'blocked', 'retry_or_block'],
  ['planning', 'blocked', 'return_to_planning'],
])('at a %s gate a node is %s, %s, and gives up its slot', (kind, state, outcome) => {
  const gated = apply(stateOf(two), ...stopsAt('a', kind));
  expect(statusOf(gated).nodes[0]).toMatchObject({ state, outcome });
  expect(nodesToStart(gated, 1)).toEqual(kind === 'planning' ? [] : ['b']);
});

test.each([
  ['question', { action: 'approve' }, 'takes answer, cut'],
  ['question', { action: 'answer' }, 'takes a text'],
  ['scope', { action: 'reject', text: ' ' }, 'takes a text'],
  ['planning', { action: 'retry' }, 'takes a text'],
  ['blocked', { action: 'approve' }, 'takes retry, cut'],
  ['blocked', { action: 'retry', gate: 'a/2' }, 'not open'],
  ['blocked', { action: 'yes' }, 'malformed'],
])('a %s gate ignores %j', (kind, decision, why) => {
  const state = send(apply(stateOf(two), ...stopsAt('a', kind)), 'decide', { gate: 'a/1', ...decision });
  expect([gates(state), state.receipts[0].ignored]).toEqual([[`a/1 ${kind}`], expect.stringContaining(why)]);
});

test('no signal, whatever its shape, breaks the state or goes unrecorded', () => {
  const field = fc.oneof(
    fc.jsonValue(),
    fc.constantFrom('a', 'a/1', 'cut', 'retry', 'approve', 'all', '__proto__', ['a', 'b'], true),
  );
  const fields = fc.dictionary(
    fc.constantFrom('gate', 'node', 'nodes', 'all', 'action', 'text', 'budget', 'by'),
    field,
  );
  const gated = apply(stateOf(two), ...stopsAt('a', 'blocked'));
  fc.assert(
    fc.property(fc.constantFrom(...SIGNAL_NAMES, 'other'), fc.oneof(fields, fc.jsonValue()), (name, payload) => {
      const state = send(gated, name, payload);
      expect([state.consumed, statusOf(JSON.parse(JSON.stringify(state))).decisions.length]).toEqual([1, 1]);
    }),
    { seed: 3, numRuns: 500 },
  );
});

test('a limit holds back the nodes of that agent alone, until its time', () => {
  const hold = { agent: 'claude', reason: 'limit', until: 1000 };
  const state = stateOf({ nodes: { a: {}, b: {}, c: { agent: 'codex' } } }, { parallel: 3 });
  const held = apply(state, started('a'), returned('a', halted(finished(), { kind: 'wait', agent: 'claude', hold })));
  expect([nodesToStart(held, 1), statusOf(held).state, statusOf(held).waits.length]).toEqual([['c'], 'running', 1]);
  expect(nodesToStart(reduce(held, { kind: 'time_passed' }, 1000), 1)).toEqual(['a', 'b', 'c']);
});

describe('the budget', () => {
  const costly = withCall(finished({ next: { kind: 'land' } }), call({ usd: 12 }));
  const spent = apply(stateOf(two, { budget: { usd: 10 } }), ...lands('a', costly));

  test('stops new calls and opens a gate', () =>
    expect([nodesToStart(spent, 1), gates(spent), statusOf(spent).state]).toEqual([[], ['run/1 budget'], 'waiting']));

  test.each([
    [undefined, 22, ['b']],
    [{ usd: 50 }, 50, ['b']],
    [{ usd: 11 }, 10, []],
  ])('approved with %j is %d', (budget, usd, starts) => {
    const state = send(spent, 'decide', { gate: 'run/1', action: 'approve', budget });
    expect([state.budget, nodesToStart(state, 1)]).toEqual([{ usd }, starts]);
  });

  test.each([
    ['40', { usd: 40 }],
    ['$0.50', { usd: 0.5 }],
    ['20M-tokens', { tokens: 2e7 }],
    ['usd=5, tokens=10k', { usd: 5, tokens: 1e4 }],
  ])('is read from %s', (text, budget) => expect(parseBudget(text)).toEqual(budget));

  test.each(['', '0', '-1', '1,500-tokens', '20M', '1,000', 'lots'])('is not read from "%s"', (text) =>
    expect(() => parseBudget(text)).toThrow('not a budget'),
  );
});

test('in the train each commit sits on those ahead, and only those behind one that leaves are rebuilt', () => {
  const ids = ['a', 'b', 'c'];
  const waiting = apply(
    stateOf({ nodes: { a: {}, b: {}, c: {} } }, { parallel: 3 }),
    ...ids.flatMap((id) => lands(id).slice(0, 2)),
  );
  const parents = (state) => ids.map((id) => parentOf(state, id));
  expect(parents(waiting)).toEqual(['base', undefined, undefined]);
  const built = apply(
    waiting,
    { kind: 'built', node: 'a', parent: 'base', candidate: 'A' },
    { kind: 'built', node: 'b', parent: 'A', candidate: 'B' },
  );
  expect(parents(built)).toEqual(['base', 'A', 'B']);
  expect(parents(apply(built, returned('b', finished())))).toEqual(['base', undefined, 'A']);
  expect(parents(apply(built, returned('a', finished())))).toEqual([undefined, 'base', undefined]);
});

describe('a replan', () => {
  const policy = { execution_policy: { require_human_activation: true } };
  const nodes = { done: {}, same: {}, changed: {} };
  const before = apply(
    send(stateOf({ ...policy, nodes }), 'activate', { all: true }),
    ...lands('done'),
    ...stopsAt('same', 'question'),
    ...stopsAt('changed', 'question'),
  );
  const replanned = (next) =>
    apply(send(before, 'replan', { plan: 'p' }), {
      kind: 'replanned',
      outline: outlineFor({ ...policy, nodes: next }),
    });

  test('keeps unchanged nodes as they are; changed ones keep only their work', () => {
    const state = replanned({ added: {}, ...nodes, changed: { goal_condition: 'Other.' } });
    expect(gates(state)).toEqual(['same/2 question', 'added/1 activation', 'changed/3 activation']);
    expect(statusOf(state).nodes.map(({ commit, work }) => commit ?? work)).toEqual([null, 'done-commit', 'c1', 'c1']);
    expect(nodeOf(state, 'changed').work.next).toMatchObject({ callReason: { kind: 'replanned' } });
  });

  test.each([
    ['retitles', { ...nodes, done: { title: 'New', estimate: '1h' } }, false],
    ['marks as done', { ...nodes, done: { state: 'done' } }, false],
    ['changes', { ...nodes, done: { acceptance: ['More.'] } }, true],
    ['removes', { same: {}, changed: {} }, true],
  ])('that %s a done node', (_, next, refused) => {
    const state = replanned(next);
    expect([state.receipts.at(-1).ignored !== undefined, state.outline === before.outline]).toEqual([refused, refused]);
    expect(statusOf(state).nodes[0]).toMatchObject({ state: 'done', commit: 'done-commit' });
  });
});

test('a step that fails at the end opens the final gate, and no review counts as given', () => {
  const ending = { ...stateOf({ nodes: { a: { state: 'done' } } }), stage: 'final' };
  const state = apply(ending, { kind: 'finally_verified', work: finished(), infraError: 'The disk is full.' });
  expect([state.stage, state.final.account.reviews]).toEqual(['final', []]);
  expect(state.gates).toMatchObject([{ kind: 'final', question: expect.stringContaining('The disk is full.') }]);
});
