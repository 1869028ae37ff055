import fc from 'fast-check';
import { unitsOf } from '../../src/graph/units';
import { auditOf } from '../../src/policy/audit';
import { at, minute, node, plan, receipt, spans } from './fixtures';

const THREE = { a: {}, b: {}, c: {} };
const TOGETHER = { a: [[0, 2]], b: [[1, 3]], c: [[2, 4]] };
const IN_TURN = { a: [[0, 1]], b: [[1, 2]], c: [[2, 3]] };

function audit({ nodes = THREE, times, policy = {}, flags = {}, decisions = [], activated = false }: any) {
  const { graph, analysis } = plan(nodes, policy, flags);
  return auditOf({
    ...analysis,
    units: unitsOf(graph),
    nodes: Object.entries<any>(times).map(([id, pairs]) => node(id, 'done', { spans: spans(...pairs) })),
    decisions,
    needsActivation: () => activated,
    end: minute(10),
  });
}

const named = { parallel_execution: 'explicit_only' };
const anywhere = { a: { files: undefined }, b: { files: undefined }, c: {} };

test.each<[string, object, object]>([
  ['overlap as planned', { times: TOGETHER }, {}],
  ['a chain', { nodes: { a: {}, b: { depends_on: ['a'] }, c: { depends_on: ['b'] } }, times: IN_TURN }, {}],
  [
    'a node that waited for its dependencies',
    { nodes: { ...THREE, c: { depends_on: ['a', 'b'] } }, times: { a: [[0, 1]], b: [[0, 2]], c: [[2, 3]] } },
    {},
  ],
  [
    'a node that waited for a conflict to end',
    { nodes: { ...THREE, c: { exclusive: true } }, times: { a: [[0, 1]], b: [[0, 2]], c: [[2, 3]] } },
    {},
  ],
  ['--sequential', { times: IN_TURN, flags: { sequential: true } }, { not_authorised: ['b', 'c'] }],
  ['no authority', { times: IN_TURN, policy: named }, { not_authorised: ['b', 'c'] }],
  ['one activation after another', { times: IN_TURN, activated: true }, { activation: ['b', 'c'] }],
  ['a pause', { times: IN_TURN, decisions: [receipt('pause', { at: at(1.5) })] }, { paused: ['c'], held_back: ['b'] }],
  [
    'a conflict with one of two active nodes',
    { nodes: { ...THREE, c: { reads: ['x'] }, a: { files: ['x'] } }, times: { a: [[0, 2]], b: [[0, 1]], c: [[2, 3]] } },
    { locked: ['c'] },
  ],
  [
    'a wait at a dependency gate',
    { times: IN_TURN, decisions: [receipt('approve', { kind: 'dependency', nodes: ['c'] })] },
    { dependency: ['c'], held_back: ['b'] },
  ],
  ['a full house', { times: { a: [[0, 1]], b: [[0, 1]], c: [[1, 2]] }, flags: { parallel: 2 } }, { no_slot: ['c'] }],
  [
    'nodes named together',
    { times: TOGETHER, policy: named, decisions: [receipt('activate', { nodes: ['a', 'b'] })] },
    { named_together: ['a', 'b'], unrecorded: ['b', 'c'] },
  ],
  ['overlap that was forbidden', { times: TOGETHER, flags: { sequential: true } }, { unauthorised: ['a', 'b', 'c'] }],
  [
    'overlap of a shared resource',
    { nodes: { ...THREE, a: { resources: ['db'] }, b: { resources: ['db'] } }, times: TOGETHER },
    { conflicting: ['a', 'b'] },
  ],
  [
    'overlap with a dependency',
    { nodes: { ...THREE, b: { depends_on: ['a'] } }, times: TOGETHER },
    { conflicting: ['a', 'b'] },
  ],
  ['--optimistic', { nodes: anywhere, times: TOGETHER, flags: { optimistic: true } }, { optimistic: ['a', 'b', 'c'] }],
  [
    'two independent nodes',
    { nodes: { a: {}, b: {} }, times: { a: [[0, 2]], b: [[1, 3]] } },
    { small_plan: ['a', 'b'] },
  ],
])('explains %s', (_, run, expected) => {
  expect(Object.fromEntries(audit(run).differences.map(({ kind, nodes }) => [kind, nodes]))).toEqual(expected);
});

test('counts a span that is still open up to the end, and no time at a gate', () => {
  const times = { a: [[0, 2], [8]], b: [[1, 3]], c: [] };
  expect(audit({ times })).toMatchObject({
    peak: 2,
    work_ms: 6 * 60_000,
    elapsed_ms: 5 * 60_000,
    overlaps: [['a', 'b']],
  });
});

test('tied nodes do not overlap each other', () => {
  const nodes = { a: { lands_with: 'b' }, b: { depends_on: ['a'] } };
  expect(audit({ nodes, times: { a: [[0, 2]], b: [[0, 2]] } })).toMatchObject({
    peak: 1,
    overlaps: [],
    differences: [],
  });
});

test('finds the overlaps and the peak that looking at every minute finds', () => {
  const span = fc.tuple(fc.nat(6), fc.integer({ min: 1, max: 3 })).map(([from, length]) => [from, from + length]);
  const property = fc.property(fc.array(span, { minLength: 1, maxLength: 6 }), (all) => {
    const ids = all.map((_, place) => `n${place}`);
    const crowds = [...Array(10).keys()].map((time) =>
      ids.filter((_, place) => all[place][0] <= time && time < all[place][1]),
    );
    const met = (a, b) => a < b && crowds.some((crowd) => crowd.includes(a) && crowd.includes(b));
    const nodes = Object.fromEntries(ids.map((id) => [id, {}]));
    expect(audit({ nodes, times: Object.fromEntries(ids.map((id, place) => [id, [all[place]]])) })).toMatchObject({
      peak: Math.max(...crowds.map((crowd) => crowd.length)),
      elapsed_ms: crowds.filter((crowd) => crowd.length > 0).length * 60_000,
      overlaps: ids.flatMap((a) => ids.filter((b) => met(a, b)).map((b) => [a, b])),
    });
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});
