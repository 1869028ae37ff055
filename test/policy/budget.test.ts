// Calls that run at once share what is left of the budget.
import { spendOf } from '../../src/policy/cost';
import { allowanceOf } from '../../src/policy/run/budget';
import { nodesToStart } from '../../src/policy/run/scheduler';
import { accountedSpend, isActive, nodeOf } from '../../src/policy/run/state';
import { assign } from '../../src/policy/work/assignment';
import { recover } from '../../src/policy/work/attempts';
import { afterArbitrating } from '../../src/policy/work/disputes';
import { afterImplementing } from '../../src/policy/work/implement';
import { arbitrationInput, implementInput, reviewInput } from '../../src/policy/work/inputs';
import { afterReviewing, reviewersOf, reviewState } from '../../src/policy/work/reviews';
import { halted, newWork, withCall } from '../../src/policy/work/work';
import { apply, call, finding, finished, nextOf, saved, stateOf, taskFor } from './support';

const CLAUDE = { agent: 'claude' };
const runOf = (nodes: object, usd = 12, options: object = { parallel: true }) =>
  stateOf({ execution_policy: { budget: { usd } }, nodes }, options);
const startAll = (state) => apply(state, ...nodesToStart(state, 1).map((node) => ({ kind: 'started', node })));

function assignmentOf(state, id: string, others?): any {
  const node = nodeOf(state, id);
  return assign(CLAUDE, allowanceOf(state, accountedSpend(node), node.share), node.work, 0, others);
}
const caps = (state) => state.nodes.filter(isActive).map(({ id }) => assignmentOf(state, id).budgetUsd);

test.each([
  ['three independent nodes', { a: {}, b: {}, c: {} }, { parallel: true }, [4, 4, 4]],
  ['two at a time', { a: {}, b: {}, c: {} }, { parallel: 2 }, [6, 6]],
  ['one at a time', { a: {}, b: {}, c: {} }, {}, [12]],
  ['nodes that conflict', { a: {}, b: { files: ['a.txt'] } }, { parallel: true }, [12]],
  ['one that waits for a person', { a: {}, b: { require_human_activation: true } }, { parallel: true }, [6]],
])('the shares of %s', (_, nodes, options, shares) =>
  expect(caps(startAll(runOf(nodes, 12, options)))).toEqual(shares),
);

test("a node's reviews divide its share, and a retry gets only what no other was promised", () => {
  const state = startAll(runOf({ a: {}, b: {} }));
  expect(assignmentOf(state, 'a', { promised: 0, starting: 1 }).budgetUsd).toBe(3);
  expect(assignmentOf(state, 'a', { promised: 4, starting: 0 }).budgetUsd).toBe(2);
  expect(assignmentOf(state, 'a', { promised: 6, starting: 0 }).kind).toBe('wait');
});

test.each([1, 2, 3, 4, 5, 6, 7, 8])('seed %i: no dollar is promised twice, and all of them can be spent', (seed) => {
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  let state = runOf({ a: {}, b: {}, c: {}, d: {}, e: {}, f: {} }, 5, { parallel: 3 });
  for (let turns = 0; state.gates.length === 0; turns++) {
    expect(turns).toBeLessThan(2000);
    state = startAll(state);
    expect(caps(state).reduce((sum, cap = 0) => sum + cap, state.spend.usd)).toBeLessThanOrEqual(5 + 1e-5);
    const active = state.nodes.filter(isActive);
    const { id, work, executions } = active[Math.floor(random() * active.length)];
    const assignment = assignmentOf(state, id);
    if (assignment.kind === 'wait') {
      state = apply(state, { kind: 'returned', node: id, work: halted(work, assignment) });
      continue;
    }
    const spent = withCall(work, call({ usd: assignment.budgetUsd * (random() < 0.5 ? 1 : random()) }));
    const progress = { node: id, execution: executions, step: 'implement', spend: spendOf(spent.account.calls) };
    state = apply(state, { kind: 'progressed', ...progress });
    state = { ...state, nodes: state.nodes.map((node) => (node.id === id ? { ...node, work: spent } : node)) };
  }
  expect([state.gates[0].kind, state.spend.usd]).toEqual(['budget', expect.closeTo(5, 4)]);
});

test.each([
  [{ isShare: true, budgetUsd: 2 }, 2, 0],
  [{ isShare: true, budgetUsd: 2 }, 1, 1],
  [{ isShare: false, budgetUsd: 2 }, 2, 1],
])('a call with %j that stops at $%i counts as %i losses', (terms, usd, losses) => {
  const called: any = { call: call({ usd }), assignment: { kind: 'call', agents: ['claude'], ...CLAUDE, ...terms } };
  const { attempts } = recover(newWork().attempts, { kind: 'over_budget', detail: '' }, 'It', called);
  expect(attempts.losses).toBe(losses);
});

test('a run that an older release started gives each call all that is left', () => {
  const state = runOf({ a: {}, b: {} });
  expect(caps(startAll({ ...state, outline: { ...state.outline, sharesBudget: undefined } }))).toEqual([12, 12]);
});

describe('a call that stops at its share', () => {
  const share: any = { kind: 'call', ...CLAUDE, agents: ['claude'], isShare: true, budgetUsd: 1 };
  const conversation = { id: 'talk', total: { usd: 1, tokens: null } };
  const stopped = (role: string, more = {}): any => ({
    ...{ ending: { kind: 'over_budget', detail: '' }, call: call({ role, usd: 1, ending: 'over_budget' }) },
    ...{ assignment: share, conversation, saved: saved(), ...more },
  });
  const [spec, quality] = reviewersOf(taskFor(), finished());
  const START = { kind: 'start' } as const;

  test('is resumed by the same review, with the same agent, on the same commit', () => {
    const work = afterReviewing(finished(), spec, stopped('review'));
    expect(reviewInput(work, spec, share).goOnWith).toEqual(conversation);
    const others = [
      reviewInput(work, quality, share),
      reviewInput(work, spec, { ...share, agent: 'codex' }),
      reviewInput({ ...work, saved: saved({ commit: 'c2' }) }, spec, share),
      reviewInput(afterReviewing(work, spec, stopped('review', { wrote: true })), spec, share),
    ];
    expect(others.filter(({ goOnWith }) => goOnWith)).toEqual([]);
  });

  test('counts as a loss if a review has nothing to resume', () => {
    const work = afterReviewing(finished(), spec, stopped('review', { conversation: undefined }));
    expect(reviewState(work, spec.name).attempts.losses).toBe(1);
  });

  test('is resumed by the arbiter', () => {
    const disputes = [{ finding: finding(), reason: 'No.', evidence: {} }];
    const work = afterArbitrating(finished(), disputes, stopped('arbitrate'));
    expect(arbitrationInput(work, disputes, share).goOnWith).toEqual(conversation);
  });

  test("is resumed in the implementer's last attempt", () => {
    const last = { ...newWork(), attempts: { retries: 2, losses: 0 } };
    const work = afterImplementing(taskFor(), last, START, stopped('implement'));
    expect(implementInput(taskFor(), work, START, share).conversation).toEqual(conversation);
  });

  test.each([
    [{}, 'start'],
    [{ conversation: undefined }, 'blocked gate'],
    [{ assignment: { ...share, isShare: false } }, 'blocked gate'],
  ])('with %j leads a node that is not idempotent to %s', (more, next) => {
    const work = afterImplementing(taskFor({ idempotent: false }), newWork(), START, stopped('implement', more));
    expect(nextOf(work)).toBe(next);
  });
});
