import fc from 'fast-check';
import { analyse } from '../../src/graph/analysis';
import { unitsConflict } from '../../src/graph/independence';
import { unitsOf } from '../../src/graph/units';
import { ancestorsOf, anyGraph, graphOf, manyNodes, SEEDED } from './graphs';

const analysisOf = (nodes, flags = {}, settings = {}) => analyse(graphOf(nodes, settings), flags);
const own = (name, ...depends_on) => ({ files: [`src/${name}/**`], depends_on });
const THREE = { a: own('a'), b: own('b'), c: own('c') };

test.each([
  ['three independent endpoints', THREE, 'PARALLEL', ['abc']],
  [
    'a migration, then three components',
    { m: own('m'), a: own('a', 'm'), b: own('b', 'm'), c: own('c', 'm') },
    'HYBRID',
    ['m', 'abc'],
  ],
  ['a chain on shared files', { a: own('x'), b: own('x', 'a'), c: own('x', 'b') }, 'SEQUENTIAL', ['abc']],
  ['two independent nodes', { a: own('a'), b: own('b') }, 'SEQUENTIAL', ['ab']],
  ['nodes that list no files', { a: {}, b: {}, c: {} }, 'SEQUENTIAL', ['abc']],
  [
    'nodes that only read',
    { a: { access: 'read' }, b: { access: 'read' }, c: { access: 'read' } },
    'PARALLEL',
    ['abc'],
  ],
  [
    'a long branch beside a short one',
    { a: own('a'), b: own('b', 'a'), c: own('c'), d: own('d', 'b', 'c') },
    'HYBRID',
    ['abc', 'd'],
  ],
  [
    'an order through a done node',
    { a: own('a'), x: { state: 'done', depends_on: ['a'] }, b: own('b', 'x'), c: own('c', 'b') },
    'SEQUENTIAL',
    ['abc'],
  ],
  ['tied nodes beside another', { ...THREE, a: { ...own('a'), lands_with: 'b' } }, 'HYBRID', ['abc']],
  ['nothing left', { a: { state: 'done' }, b: { state: 'cut' } }, 'SEQUENTIAL', []],
])('%s', (_, nodes, strategy, phases) => {
  const analysis = analysisOf(nodes);
  expect(analysis.strategy).toBe(strategy);
  expect(analysis.phases.map((phase) => phase.nodes.join(''))).toEqual(phases);
});

test.each([
  ['files', { files: ['src/a*.ts'] }, { files: ['src/*b.ts'] }, 'src/*b.ts'],
  ['files', { files: ['package.json'] }, { files: ['yarn.lock'] }, 'yarn.lock'],
  ['reads', { ...own('a'), reads: ['src/b/types.ts'] }, own('b'), 'src/b/types.ts (read by a)'],
  ['resource', { ...own('a'), resources: ['db'] }, { ...own('b'), resources: ['db'] }, 'resource db'],
  ['exclusive', { ...own('a'), exclusive: true }, own('b'), 'beside a'],
  ['not_idempotent', own('a'), { ...own('b'), idempotent: false }, 'beside b'],
  ['no_files', {}, own('b'), 'no files'],
])('a conflict over %s names its cause', (cause, a, b, reason) => {
  expect(analysisOf({ a, b }).conflicts).toEqual([
    { cause, nodes: ['a', 'b'], reason: expect.stringContaining(reason) },
  ]);
});

test('--optimistic lets nodes that list no files overlap', () => {
  expect(analysisOf({ a: {}, b: {}, c: {} }, { optimistic: true })).toMatchObject({
    strategy: 'PARALLEL',
    conflicts: [],
  });
});

test('running a parallel plan in sequence is justified', () => {
  expect(analysisOf(THREE)).toMatchObject({
    justification: expect.stringContaining('explicit_only'),
    expected_speedup: 1,
    possible_speedup: 3,
  });
  expect(analysisOf(THREE, { sequential: true }).justification).toContain('--sequential');
  expect(analysisOf(THREE, { parallel: 2 }).expected_speedup).toBe(1.5);
});

test('estimates give the critical path and the speed-up', () => {
  const nodes = {
    a: { ...own('a'), estimate: '10m' },
    b: { ...own('b', 'a'), estimate: '10m' },
    c: { ...own('c'), estimate: '40m' },
  };
  expect(analysisOf(nodes, { parallel: true })).toMatchObject({ critical_path: ['c'], expected_speedup: 1.5 });
});

test.each([
  [['spec', 'quality'], 10],
  [['self'], 7],
  [[], 3],
])('three nodes with the reviews %j take %i agent calls', (reviews, calls) => {
  expect(analysisOf(THREE, {}, { execution_policy: { reviews } }).agent_calls).toBe(calls);
});

test('a node of its own is suggested only for a file that is all that keeps nodes apart', () => {
  const sharing = (extra) =>
    analysisOf(manyNodes(3, (i) => ({ files: [`src/${i}.ts`, 'package.json'], ...extra }))).suggestions;
  expect(sharing({})).toEqual([expect.stringContaining('Only package.json keeps n0, n1, n2')]);
  expect(sharing({ resources: ['db'] })).toEqual([]);
});

test('nodes that nothing checks are listed', () => {
  const nodes = { a: { verification: { required_checks: [] } }, b: { verification: { required_checks: ['true'] } } };
  expect(analysisOf(nodes, {}, { verification: undefined }).unchecked).toEqual(['a']);
  expect(analysisOf(nodes).unchecked).toEqual([]);
});

test('the record agrees with judging every pair on its own', () => {
  fc.assert(
    fc.property(anyGraph, fc.boolean(), (graph, optimistic) => {
      const analysis = analyse(graph, { parallel: true, optimistic });
      const units = unitsOf(graph);
      const left = units.filter(({ state }) => state === 'planned');
      const waits = (a, b) => ancestorsOf(units, a.id).has(b.id);
      const phaseOf = ({ id }) => analysis.phases.findIndex(({ nodes }) => nodes.includes(id));
      const pairs = left.flatMap((a, i) => left.slice(i + 1).map((b) => [a, b]));
      const unordered = pairs.filter(([a, b]) => !waits(a, b) && !waits(b, a));
      const conflicting = unordered.filter(([a, b]) => unitsConflict(a.footprint, b.footprint, optimistic));
      const independent = unordered.length - conflicting.length;
      const ids = (some) => [...new Set(some.flatMap(({ members }) => members.map(({ id }) => id)))].sort();
      const count = ids(left).length;

      const expected =
        count < 3 || independent === 0
          ? 'SEQUENTIAL'
          : independent === (count * (count - 1)) / 2
            ? 'PARALLEL'
            : 'HYBRID';
      expect(analysis.strategy).toBe(expected);
      expect(analysis.expected_speedup).toBeGreaterThanOrEqual(1);
      expect(analysis.expected_speedup).toBeLessThanOrEqual(Math.min(5, independent + 1));
      expect([...new Set(analysis.conflicts.flatMap(({ nodes }) => nodes))].sort()).toEqual(ids(conflicting.flat()));
      for (const [a, b] of conflicting) {
        expect(analysis.conflicts.some(({ nodes }) => nodes.includes(a.id) && nodes.includes(b.id))).toBe(true);
      }
      expect(analysis.phases.flatMap(({ nodes }) => nodes).sort()).toEqual(ids(left));
      for (const [a, b] of pairs) {
        if (phaseOf(a) !== phaseOf(b)) expect(phaseOf(a) < phaseOf(b) ? waits(b, a) : waits(a, b)).toBe(true);
      }
      expect(JSON.parse(JSON.stringify(analysis))).toStrictEqual(analysis);
    }),
    SEEDED,
  );
});

test.each([
  ['wide', (i) => own(i), 'PARALLEL', 0],
  ['in one chain', (i) => (i === 0 ? own(i) : own(i, `n${i - 1}`)), 'SEQUENTIAL', 0],
  ['that share one file', (i) => ({ files: [`src/${i}.ts`, 'index.ts'] }), 'SEQUENTIAL', 1],
])('2,000 nodes %s get a record that is not quadratic', (_, nodeAt, strategy, conflicts) => {
  const analysis = analysisOf(manyNodes(2000, nodeAt), { parallel: true });
  expect([analysis.strategy, analysis.phases.length, analysis.conflicts.length]).toEqual([strategy, 1, conflicts]);
});

test('so do different globs that all overlap', () => {
  const { conflicts } = analysisOf(manyNodes(200, (i) => ({ files: [`**/${i}/**`] })));
  expect(conflicts[0].nodes).toHaveLength(200);
  expect(conflicts.flatMap(({ nodes }) => nodes).length).toBeLessThan(2000);
});
