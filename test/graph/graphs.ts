import fc from 'fast-check';
import { describeProblems, parseGraph } from '../../src/graph/load';

export const SEEDED = { seed: 20, numRuns: 300 };

export function load(text) {
  const parsed = parseGraph(text, 'g.yaml');
  if (parsed.kind === 'invalid') throw new Error(describeProblems(parsed.problems));
  return parsed;
}

export function problemsIn(text) {
  const parsed = parseGraph(text, 'g.yaml');
  return parsed.kind === 'invalid' ? describeProblems(parsed.problems).split('\n') : [];
}

/** A graph's text from its nodes, which get a goal and a whole-tree check. */
export const textOf = (nodes, settings = {}) =>
  JSON.stringify({
    verification: { required_checks: ['true'] },
    ...settings,
    nodes: Object.fromEntries(
      Object.entries(nodes).map(([id, node]) => [id, { goal_condition: 'Goal.', ...(node as object) }]),
    ),
  });

export const graphOf = (nodes, settings = {}) => load(textOf(nodes, settings)).graph;

export const manyNodes = (count, nodeAt) =>
  Object.fromEntries(Array.from({ length: count }, (_, i) => [`n${i}`, nodeAt(i)]));

const rarely = (value, usual) => fc.constantFrom(value, ...Array(9).fill(usual));
const patterns = fc.constantFrom(
  'a',
  'a/x.ts',
  'a/*.ts',
  'b/**',
  'b/y.md',
  '**/*.md',
  'c',
  'd',
  'e',
  'f',
  'package.json',
  'yarn.lock',
);

/** Small acyclic graphs with every kind of conflict, in any order. */
export const anyGraph = fc
  .array(
    fc.record({
      place: fc.nat(),
      after: fc.array(fc.nat(8), { maxLength: 3 }),
      tie: fc.option(fc.nat(8), { freq: 2 }),
      state: fc.oneof(rarely('done', 'planned'), rarely('cut', 'planned')),
      files: fc.oneof({ weight: 9, arbitrary: fc.array(patterns, { minLength: 1, maxLength: 2 }) }, fc.constant([])),
      reads: fc.array(patterns, { maxLength: 1 }),
      resources: rarely(['db'], []),
      exclusive: rarely(true, false),
      idempotent: rarely(false, true),
      estimate: fc.constantFrom('1m', '5m', undefined),
    }),
    { minLength: 1, maxLength: 9 },
  )
  .map((nodes) => {
    const entries = nodes.map(({ place, after, tie, ...node }, i) => {
      const depends_on = after.filter((other) => other < i).map((other) => `n${other}`);
      const lands_with = tie !== null && tie < i && place % 2 === 0 ? `n${tie}` : undefined;
      return { place, entry: [`n${i}`, { ...node, depends_on, lands_with }] };
    });
    return graphOf(Object.fromEntries(entries.sort((a, b) => a.place - b.place).map(({ entry }) => entry)));
  });

/** All that an item waits for, found the slow and obvious way. */
export function ancestorsOf(items, id, found = new Set()) {
  for (const other of items.find((item) => item.id === id).dependsOn) {
    if (!found.has(other)) ancestorsOf(items, other, found.add(other));
  }
  return found;
}
