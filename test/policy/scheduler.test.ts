// Random graphs, driven through the reducer and the scheduler in random orders, against an oracle of their own.
import fc from 'fast-check';
import { currentPhase, nodesToStart } from '../../src/policy/run/scheduler';
import { nodeOf } from '../../src/policy/run/state';
import { statusOf } from '../../src/policy/run/status-of';
import { gate, halted } from '../../src/policy/work/work';
import { apply, finished, send, stateOf } from './support';

const SEED = { seed: 20, numRuns: 150 };
const rarely = fc.integer({ min: 0, max: 7 }).map((n) => n === 0);
const some = (...items: string[]) => fc.subarray(items, { maxLength: 1 });

const graphs = fc
  .array(
    fc.record({
      after: fc.array(fc.nat(), { maxLength: 2 }),
      files: fc.subarray(['f0', 'f1', 'f2', 'f3', 'f4', 'f5', 'f6', 'f7'], { maxLength: 2 }),
      reads: some('f0', 'f1', 'elsewhere', 'other'),
      resources: some('db', 'port', 'gpu'),
      exclusive: rarely,
      risky: rarely,
      asks: rarely,
    }),
    { minLength: 1, maxLength: 9 },
  )
  .map((nodes) =>
    nodes.map(({ after, ...node }, i) => ({
      ...node,
      id: `n${i}`,
      deps: i === 0 ? [] : [...new Set(after.map((n) => `n${n % i}`))],
    })),
  );

const written = (nodes) => ({
  execution_policy: { reviews: [] },
  nodes: Object.fromEntries(
    nodes.map(({ id, deps, files, reads, resources, exclusive, risky }) => [
      id,
      { depends_on: deps, files, reads, resources, exclusive, idempotent: !risky },
    ]),
  ),
});

function clash(a, b) {
  const share = (x, y) => x.some((item) => y.includes(item));
  const alone = (node) => node.exclusive || node.risky || node.files.length === 0;
  return (
    alone(a) ||
    alone(b) ||
    share(a.files, [...b.files, ...b.reads]) ||
    share(a.reads, b.files) ||
    share(a.resources, b.resources)
  );
}

/** Runs it to the end, calling `look` whenever all that can start has started. Returns the order of landing. */
function drive(nodes, flags, picks: number[], look = (_active: any[], _waiting: any[]) => {}) {
  let state = stateOf(written(nodes), flags);
  const [landed, asked] = [[], new Set()];
  for (let turn = 0; state.stage === 'nodes'; turn++) {
    for (const node of nodesToStart(state, currentPhase(state))) state = apply(state, { kind: 'started', node });
    const status = statusOf(state);
    const active = nodes.filter((_, i) => status.nodes[i].state === 'active');
    const gated = status.gates.map(({ node }) => node);
    for (const { deps } of active) expect(landed).toEqual(expect.arrayContaining(deps));
    look(
      active,
      nodes.filter(
        ({ id, deps }) =>
          !landed.includes(id) &&
          !gated.includes(id) &&
          !active.some((one) => one.id === id) &&
          deps.every((dep) => landed.includes(dep)),
      ),
    );
    expect(status.state).toBe(active.length > 0 ? 'running' : 'waiting');

    const hostEpoch = [...active, ...status.gates];
    const { id, kind, asks } = hostEpoch[picks[turn % picks.length] % hostEpoch.length];
    if (kind === 'question') {
      state = send(state, 'decide', { gate: id, action: 'answer', text: 'Yes.' });
    } else if (asks && !asked.has(id)) {
      asked.add(id);
      state = apply(state, { kind: 'returned', node: id, work: halted(finished(), gate('question', '?')) });
    } else {
      state = apply(state, { kind: 'returned', node: id, work: finished({ next: { kind: 'land' } }) });
      state = apply(state, { kind: 'landed', node: id, work: nodeOf(state, id).work, tip: `${id}-commit` });
      landed.push(id);
    }
  }
  return landed;
}

const picks = fc.array(fc.nat(), { minLength: 1, maxLength: 20 });

test('it never breaks an edge, a lock or the cap, and never idles a slot that could be used', () =>
  fc.assert(
    fc.property(graphs, fc.integer({ min: 1, max: 4 }), picks, (nodes, cap, order) => {
      const landed = drive(nodes, { parallel: cap }, order, (active, waiting) => {
        expect(active.length).toBeLessThanOrEqual(cap);
        expect(active.filter((a) => active.some((b) => a !== b && clash(a, b)))).toEqual([]);
        if (active.length < cap)
          expect(waiting.filter((one) => !active.some((other) => clash(one, other)))).toEqual([]);
      });
      expect(landed.sort()).toEqual(nodes.map(({ id }) => id));
    }),
    SEED,
  ));

test('without authority, nothing overlaps', () =>
  fc.assert(
    fc.property(
      graphs,
      picks,
      (nodes, order) =>
        void drive(nodes, { yes: true }, order, (active) => expect(active.length).toBeLessThanOrEqual(1)),
    ),
    SEED,
  ));

test('the longest remaining chain starts first, by its estimates', () => {
  const nodes = {
    short: { estimate: '5m' },
    head: { estimate: '1m' },
    tail: { estimate: '9m', depends_on: ['head'] },
    long: { estimate: '7m' },
  };
  expect(nodesToStart(stateOf({ nodes }, { parallel: 2 }), 1)).toEqual(['head', 'long']);
});

test.each([
  ['several in one activate', [['a', 'b']], {}, ['a', 'b']],
  ['one at a time', [['a'], ['b']], {}, ['a']],
  [
    'two pairs',
    [
      ['a', 'b'],
      ['c', 'd'],
    ],
    {},
    ['a', 'b'],
  ],
  ['all', ['all'], {}, ['a']],
  ['several, with --sequential', [['a', 'b']], { sequential: true }, ['a']],
])('activating %s', (_, activations, flags, started) => {
  const state = stateOf(
    { execution_policy: { require_human_activation: true }, nodes: { a: {}, b: {}, c: {}, d: {} } },
    flags,
  );
  expect(
    nodesToStart(
      activations.reduce((now, nodes) => send(now, 'activate', { nodes }), state),
      1,
    ),
  ).toEqual(started);
});

test('cutting a node in the middle of a chain keeps the order of the rest', () => {
  const state = stateOf(
    { nodes: { a: {}, b: { depends_on: ['a'] }, c: { depends_on: ['b'] }, d: {} } },
    { parallel: 4 },
  );
  expect(nodesToStart(send(state, 'decide', { node: 'b', action: 'cut', keep_dependents: true }), 1)).toEqual([
    'a',
    'd',
  ]);
});
