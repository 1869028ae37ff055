import fc from 'fast-check';
import { authorityOf } from '../../src/graph/authority';
import { prioritiesOf, topological } from '../../src/graph/order';
import { unitsOf } from '../../src/graph/units';
import { ancestorsOf, anyGraph, graphOf, SEEDED } from './graphs';

const shapeOf = (nodes) =>
  unitsOf(graphOf(nodes)).map(({ members, dependsOn }) => [members.map(({ id }) => id).join('+'), dependsOn]);

test('lands_with ties two nodes and those between them', () => {
  expect(
    shapeOf({
      base: {},
      test: { depends_on: ['base'], lands_with: 'code' },
      model: { depends_on: ['test'] },
      docs: { depends_on: ['test'] },
      code: { depends_on: ['model'] },
    }),
  ).toEqual([
    ['base', []],
    ['docs', ['code']],
    ['test+model+code', ['base']],
  ]);
});

test('a tie to a done node is no tie', () => {
  expect(shapeOf({ test: { state: 'done', lands_with: 'code' }, code: { depends_on: ['test'] } })).toEqual([
    ['test', []],
    ['code', ['test']],
  ]);
});

test('a manifest implies its lock files, beside it and at the root', () => {
  const [{ footprint }] = unitsOf(graphOf({ a: { files: ['crates/a/Cargo.toml'] } }));
  expect(footprint.writes).toEqual(['crates/a/Cargo.toml', 'crates/a/Cargo.lock', 'Cargo.lock']);
});

test('units hold every node once, have no cycle, and keep every order between nodes left to do', () => {
  fc.assert(
    fc.property(anyGraph, (graph) => {
      const units = unitsOf(graph);
      const order = topological(units).flatMap(({ members }) => members.map(({ id }) => id));
      expect(order.toSorted()).toEqual(graph.nodes.map(({ id }) => id).sort());
      for (const { id, members, state } of units) {
        const earlier = ancestorsOf(units, id);
        expect(earlier.has(id)).toBe(false);
        if (state !== 'planned') expect(members).toHaveLength(1);
        for (const member of state === 'planned' ? members : []) {
          for (const other of ancestorsOf(graph.nodes, member.id)) {
            const unit = units.find((candidate) => candidate.members.some((node) => node.id === other));
            expect(unit.id === id || earlier.has(unit.id)).toBe(true);
            expect(order.indexOf(other)).toBeLessThan(order.indexOf(member.id));
          }
        }
      }
    }),
    SEEDED,
  );
});

test('priority is the longest remaining chain, and a missing estimate counts as the average', () => {
  const graph = graphOf({
    a: { estimate: '1s' },
    done: { state: 'done', depends_on: ['a'], estimate: '1h' },
    b: { depends_on: ['done'], estimate: '5s' },
    c: {},
  });
  expect(Object.fromEntries(prioritiesOf(unitsOf(graph)))).toEqual({ a: 6000, done: 5000, b: 5000, c: 3000 });
});

test.each([
  ['explicit_only', undefined, {}, 'named', 5],
  ['explicit_only', 3, {}, 'named', 3],
  ['explicit_only', 1, {}, 'none', 1],
  ['explicit_only', 1, { parallel: true }, 'all', 5],
  ['explicit_only', 3, { parallel: true }, 'all', 3],
  ['explicit_only', 3, { parallel: 8 }, 'all', 8],
  ['allowed', undefined, {}, 'all', 5],
  ['allowed', 1, {}, 'none', 1],
  ['allowed', 3, { parallel: 1 }, 'none', 1],
  ['allowed', 3, { sequential: true }, 'none', 1],
  ['never', 3, {}, 'none', 1],
])(
  '%s, max_active_groups %s and %j let %s overlap, up to %i',
  (parallelExecution, maxActiveGroups, flags, overlap, cap) => {
    expect(authorityOf({ parallelExecution, maxActiveGroups }, flags)).toMatchObject({ overlap, cap });
  },
);

test('contradictory authority is refused', () => {
  expect(() => authorityOf({ parallelExecution: 'never' }, { parallel: true })).toThrow('parallel_execution: never');
  expect(() => authorityOf({ parallelExecution: 'allowed' }, { parallel: 2, sequential: true })).toThrow('contradict');
});
