import { nextAddedId, withAddedNodes, withAddition } from '../../src/policy/added-nodes';
import { chained, keptOptions, withStoredOrder } from '../../src/policy/continuing';
import { startedBy, totalCost } from '../../src/policy/line-of-work';
import { stillFinished } from '../../src/policy/resuming';
import { finalWork } from '../../src/policy/run/base-and-final';
import { statusOf } from '../../src/policy/run/status-of';
import { withChecks } from '../../src/policy/work/verify';
import { apply, failure, graphOf, outlineFor, send, stateOf } from './support';

const graph = graphOf({ nodes: { a: {}, b: { depends_on: ['a'] }, c: { depends_on: ['a'] } } });

describe('the flags that a later run keeps', () => {
  const before = { agent: 'codex', budget: { usd: 5, tokens: 9 }, parallel: 3, optimistic: true, unattended: true };
  const kept = (given: object, now = graph) =>
    keptOptions({ graph, options: { ...before, remote: 'origin' } } as any, now, given);
  const edited = (more: object) => graphOf({ nodes: { a: {} }, ...more });

  test('are its agent, budget, overlap and --unattended', () => expect(kept({})).toEqual(before));

  test.each([
    [{ agent: 'claude' }, graph, { agent: undefined }],
    [{ budget: { usd: 7 } }, graph, { budget: { tokens: 9 } }],
    [{ sequential: true }, graph, { parallel: undefined, optimistic: undefined }],
    [{ unattended: false }, graph, { unattended: undefined }],
    [{}, edited({ agents: { implementer: 'gemini' } }), { agent: undefined }],
    [{}, edited({ execution_policy: { budget: { usd: 1 } } }), { budget: { tokens: 9 } }],
    [{}, edited({ execution_policy: { parallel_execution: 'never' } }), { parallel: undefined, optimistic: undefined }],
  ])('yield to %j, or to an edit of the graph (%#)', (given, now, change) =>
    expect(kept(given, now)).toEqual({ ...before, ...change }),
  );
});

test('commits that land again keep their true edges, and each waits for the one before', () =>
  expect(chained(graph, ['c', 'b'], new Set(['a'])).nodes.map(({ id, dependsOn }) => [id, dependsOn])).toEqual([
    ['a', []],
    ['c', ['a']],
    ['b', ['a', 'c']],
  ]));

describe('a graph from a file, after its nodes were chained', () => {
  const work = ['a', 'c', 'b'].map((id) => ({ id, finished: true }));
  const synced: any = { graph: chained(graph, ['a', 'c', 'b']), inherited: { work } };
  const edgesOfB = (nodes: object, plan: any, ...done: string[]) =>
    withStoredOrder(graphOf({ nodes }), plan, new Set(done)).nodes.find(({ id }) => id === 'b').dependsOn;
  const same = { a: {}, b: { depends_on: ['a'] }, c: { depends_on: ['a'] } };
  const gaining = { ...same, b: { depends_on: ['x'] }, x: {} };

  test.each([
    ['a done node keeps its stored edges', gaining, { graph: synced.graph }, ['a', 'b', 'c'], ['a', 'c']],
    ['so does one that has yet to land again', same, synced, ['a'], ['a', 'c']],
    ['which can gain an edge', gaining, synced, ['a'], ['a', 'c', 'x']],
    ['and loses one to a node that is gone', { a: {}, b: {} }, synced, ['a'], ['a']],
    ['an order that is turned round holds', { ...same, c: { depends_on: ['b'] } }, synced, ['a'], ['a']],
    ['any other node follows the file', gaining, { graph }, ['a'], ['x']],
  ])('%s', (_, nodes, plan, done, edges) => expect(edgesOfB(nodes, plan, ...done)).toEqual(edges));
});

describe('going on from an unfinished sync or redo', () => {
  const work = [
    { id: 'a', base: '0', commit: '1', finished: false },
    { id: 'b', base: '1', commit: '2', finished: true },
    { id: 'c', base: '2', commit: '2', finished: true },
  ];
  const nodes = { a: {}, b: {}, c: {} };

  test.each([
    ['nothing has changed', {}, {}, ['b', 'c']],
    ['an agent has worked since', { b: '3', c: '4' }, {}, []],
    ['a task has changed', {}, { b: { acceptance: ['More.'] } }, ['c']],
    ['a new node is tied in', {}, { x: { lands_with: 'b' }, b: { depends_on: ['x'] } }, ['c']],
    ['only a message has changed', {}, { b: { commit_message: 'b' } }, ['b', 'c']],
  ])('if %s, work stays finished or not', (_, saved, edits, ids) => {
    const now = graphOf({ nodes: { ...nodes, ...edits } });
    const found = stillFinished({ graph, inherited: { work } } as any, now, (id) => ({ a: '1', b: '2', ...saved })[id]);
    expect(found.map(({ id }) => id)).toEqual(ids);
  });

  test('is no sync itself', () =>
    expect([{ work }, { work, origin: '0' }].map((inherited) => startedBy({ inherited } as any))).toEqual([
      'sync',
      'from',
    ]));
});

test.each([
  [[], 'followup-1'],
  [['followup-1', 'Followup-7', 'followup-x', 'final-fix-9'], 'followup-8'],
])('after %j the next is %s', (taken, id) => expect(nextAddedId('followup', taken)).toBe(id));

test("a follow-up takes done nodes' checks only where the plan has no whole-tree check", () => {
  const checksIn = (of) =>
    withAddition(of, { kind: 'followup', id: 'f', text: 'x' }, new Set(['a'])).nodes.at(-1).checks;
  expect(checksIn(graph).map(({ run }) => run)).toEqual(['true']);
  expect(checksIn(graphOf({ verification: { required_checks: ['npm test'] }, nodes: { a: {} } }))).toEqual([]);
});

test.each([
  [['a.txt'], ['a.txt', 'more.txt', '?x,y?.txt']],
  [[], []],
])("after a follow-up, a plan's files %j let the final fix write %j", (files, allowed) => {
  const done = new Set(['a', 'f']);
  const grown = withAddition(graphOf({ nodes: { a: { files } } }), { kind: 'followup', id: 'f', text: 'x' }, done);
  const fix = { kind: 'final_fix', id: 'fix', problems: 'x' } as const;
  expect(withAddition(grown, fix, done, ['a.txt', 'more.txt', '{x,y}.txt']).nodes.at(-1).files).toEqual(allowed);
});

test('an added node outlives a new graph, without its edges to what that removed', () => {
  const grown = withAddition(graph, { kind: 'followup', id: 'f', text: 'x' }, new Set(['a', 'b']));
  expect(withAddedNodes(graphOf({ nodes: { a: {} } }), grown).nodes.at(-1)).toMatchObject({
    id: 'f',
    dependsOn: ['a'],
  });
});

test.each([
  [{}, /needs "text"/],
  [{ text: ' ' }, /needs "text"/],
  [{ text: 'x'.repeat(20_001) }, /at most 20000/],
  [{ text: 'x', node: {} }, /"node" must be an id/],
  [{ text: 'x', node: 'z' }, /no node z/],
])('a bad `followup` signal is ignored (%#)', (payload, why) => {
  const state = send(stateOf({ nodes: { a: {} } }), 'followup', payload);
  expect([state.additions, state.receipts[0].ignored]).toEqual([undefined, expect.stringMatching(why)]);
});

test('a replan that was made before a follow-up joined does not drop it', () => {
  const written = { nodes: { a: {} } };
  const outline = outlineFor({ nodes: { a: {}, 'followup-1': {} } });
  outline.units[1].added = true;
  const joined = apply(send(stateOf(written), 'followup', { text: 'x' }), { kind: 'nodes_added', count: 1, outline });
  const state = apply(send(joined, 'replan', { plan: 'p' }), { kind: 'replanned', outline: outlineFor(written) });
  expect([state.nodes.length, state.receipts.at(-1).ignored]).toEqual([2, expect.stringContaining('Replan again')]);
});

describe('a check that fails at the end', () => {
  const atEnd = (rounds: number | undefined, change = {}, checks = {}) => {
    const start = stateOf({ nodes: { a: { state: 'done' } } });
    const outline = { ...start.outline, rules: { ...start.outline.rules, finalFixRounds: rounds } };
    const state = { ...start, outline, ...change };
    const failed = { tree: 't', wholeTree: true, passed: [], flakes: [], failures: [failure('test', 'whole_tree')] };
    return apply(state, { kind: 'finally_verified', work: withChecks(finalWork(state), { ...failed, ...checks }) });
  };

  test.each([
    ['is mended unasked', atEnd(1), 1],
    ['is not, by default', atEnd(0), 0],
    ['is not, once the rounds are spent', atEnd(1, { finalFixes: 1 }), 0],
    ['is not, if it has failed since the base', atEnd(1, { knownFailing: ['test'] }), 0],
    ['is not, if the base fails it too', atEnd(1, {}, { firstFailure: { kind: 'base' } }), 0],
  ])('%s', (_, state, fixes) => expect([state.additions?.length ?? 0, state.gates.length]).toEqual([fixes, 1 - fixes]));

  test('`retry` with no text only checks again', () =>
    expect(send(atEnd(0), 'decide', { gate: 'run/1', action: 'retry' }).additions).toBeUndefined());

  test('in a run that an older release started, the gate is as it was', () => {
    expect(statusOf(atEnd(undefined)).gates[0].actions).toEqual(['approve', 'retry']);
    expect(send(atEnd(undefined), 'decide', { gate: 'run/1', action: 'retry', text: 'x' }).additions).toBeUndefined();
  });
});

test.each([
  [[0.1, 0.2], { usd: 0.3, partial: false }],
  [[1, null], { usd: 1, partial: true }],
  [[null, null], { usd: null, partial: false }],
])('runs that cost %j cost %j in all', (amounts, total) => {
  const idle = { usd: null, tokens: null, calls: 0, partial: false };
  expect(totalCost([idle, ...amounts.map((usd) => ({ ...idle, usd, calls: 1 }))])).toMatchObject(total);
});
