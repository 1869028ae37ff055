import { analyse } from '../../src/graph/analysis';
import { forecastOf } from '../../src/policy/forecast';
import { restText } from '../../src/views/forecast';
import { graphOf } from './support';

const MINUTE = 60_000;
const at = (minutes: number) => new Date(minutes * MINUTE).toISOString();
const cost = (usd: number | null, more = {}) => ({ usd, tokens: null, calls: 3, partial: false, ...more });
const node = (id: string, minutes: number, usd: number | null, more = {}): any => ({
  ...{ id, state: 'done', spans: [[at(0), at(minutes)]], cost: cost(usd) },
  ...more,
});
const run = (nodes: any[], state = 'cancelled', usd = null): any => ({ state, nodes, cost: cost(usd) });
const graph = graphOf({ nodes: { a: {}, b: {}, c: {}, d: {} } });
const serial = analyse(graph);

test('with no finished node it gives the calls, and invents nothing', () => {
  const idle = run([node('x', 9, null, { state: 'blocked' }), node('y', 9, null, { cost: cost(null, { calls: 0 }) })]);
  const forecast = forecastOf(serial, [idle]);
  expect(forecast).toEqual({
    ...{ nodes: 4, agent_calls: [13, 49], ms: null, usd: null, tokens: null },
    basis: { nodes: 0, runs: 0 },
  });
  expect(restText(forecast)).toBe('Left: 4 nodes, 13 to 49 agent calls.');
});

test.each([
  ['the mean of all runs', [run([node('x', 10, 1)]), run([node('x', 20, 2), node('y', 30, 3)])], 80, 8],
  ['no unknown cost', [run([node('x', 10, null)])], 40, null],
  ['no partial cost', [run([node('x', 10, 1), node('y', 10, 0, { cost: cost(0.1, { partial: true }) })])], 40, 4],
  ['the final review too', [run([node('x', 10, 1), node('y', 10, 1)], 'done', 3)], 40, 6],
  [
    'tied nodes as two',
    [run([node('x', 10, null, { lands_with: 'y', cost: cost(null, { calls: 0 }) }), node('y', 10, 2)])],
    20,
    4,
  ],
])('it goes by %s', (_, runs, minutes, usd) =>
  expect(forecastOf(serial, runs)).toMatchObject({ ms: minutes * MINUTE, usd }),
);

test('overlap shortens the time, and not the cost', () =>
  expect(forecastOf(analyse(graph, { parallel: 2 }), [run([node('x', 10, 1)])])).toMatchObject({
    ms: 20 * MINUTE,
    usd: 4,
  }));

const past = [run([node('x', 10, 1)])];
const begun = (id: string, minutes: number, usd: number, more = {}) =>
  node(id, minutes, usd, { state: 'active', step: 'implement', work: 'c1', ...more });
const restOf = (ids: string, nodes: any[], gates: any[] = []) => {
  const left = graphOf({ nodes: Object.fromEntries([...ids].map((id) => [id, {}])) });
  return forecastOf(analyse(left), past, { graph: left, status: { nodes, gates }, now: 4 * MINUTE });
};

test('what begun nodes have taken is deducted, but one that overran takes nothing from the others', () => {
  const nodes = [begun('a', 0, 0.5, { spans: [[at(0), null]] }), begun('b', 99, 50, { step: 'land' })];
  expect(restText(restOf('abcd', nodes))).toBe(
    'Left: 4 nodes, 10 to 46 agent calls; about 26m00s of work and $2.50, going by 1 finished node of 1 run here.',
  );
});

test.each([
  ['implement', undefined, 3],
  ['fix', undefined, 3],
  ['verify', undefined, 2],
  ['arbitrate', undefined, 1],
  ['land', undefined, 0],
  [null, 'question', 3],
  [null, 'planning', 3],
  [null, 'manual', 0],
  [null, 'blocked', 0],
])('a node in the step %s or at the gate %s needs %i calls, however many it has made', (step, kind, own) => {
  for (const calls of [3, 40]) {
    const a = begun('a', 1, 0, { step, cost: cost(0, { calls }) });
    const [least, most] = restOf('ab', [a], kind ? [{ node: 'a', kind }] : []).agent_calls;
    // The node that has not started needs three, and the review at the end one.
    expect(least).toBe(own + 4);
    expect(most).toBeGreaterThanOrEqual(least + 9);
  }
});

test('once the last node has passed the mean, it gives no such figure', () => {
  expect(restText(restOf('a', [begun('a', 11, 2)]))).toBe('Left: 1 node, 4 to 13 agent calls.');
  expect(restOf('a', [begun('a', 11, 2)])).toMatchObject({ ms: null, usd: null });
  expect(restOf('a', [begun('a', 4, 2)])).toMatchObject({ ms: 6 * MINUTE, usd: null });
});
