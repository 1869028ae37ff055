import { describeProblems, parseGraph } from '../../src/graph/load';
import { differenceOf } from '../../src/policy/difference';
import { substanceOf } from '../../src/policy/outline-of';

function load(keys: string, rest = '') {
  const nodes = `nodes:\n  a: { goal_condition: A }\n  b: { goal_condition: B }\n  c: { goal_condition: C, ${keys} }`;
  const parsed = parseGraph(`${nodes}\nverification: { required_checks: [] }\n${rest}`, 'g.yaml');
  if (parsed.kind === 'invalid') throw new Error(describeProblems(parsed.problems));
  return parsed.graph;
}

test('assumed_order names some of depends_on, or of the edges', () => {
  expect(load('depends_on: [a, b], assumed_order: [b, b]').nodes[2].assumedOrder).toEqual(['b']);
  expect(load('assumed_order: [a]', 'edges: [{ from: a, to: c }]').nodes[2].assumedOrder).toEqual(['a']);
});

test('any other id is refused, with its place', () => {
  expect(() => load('depends_on: [a], assumed_order: [b]')).toThrow(
    /g.yaml:4:\d+: "b" is in the assumed_order of "c", but not in its depends_on/,
  );
});

test('it changes neither the hash of a node nor what a replan shows', () => {
  const [plain, marked] = [load('depends_on: [a, b]'), load('depends_on: [a, b], assumed_order: [b]')];
  expect(substanceOf(marked.nodes[2])).toEqual(substanceOf(plain.nodes[2]));
  expect(differenceOf(plain, marked)).toEqual({ added: [], removed: [], changed: [], settings: [] });
});
