// Plans, states and results for testing the pure rules.
import { hashOf } from '../../src/os/hash';
import { analyse } from '../../src/graph/analysis';
import { describeProblems, parseGraph } from '../../src/graph/load';
import { outlineOf } from '../../src/policy/outline-of';
import { reduce } from '../../src/policy/run/reducer';
import { readSignal } from '../../src/policy/run/signals';
import { startingState } from '../../src/policy/run/start';
import { taskOf } from '../../src/policy/run/state';
import { unreadSaved, newWork } from '../../src/policy/work/work';

export function graphOf({ nodes, execution_policy, ...rest }: any) {
  const filled = Object.entries<any>(nodes).map(([id, node]) => [
    id,
    {
      goal_condition: `Do ${id}.`,
      ...(node.access !== 'read' && { files: [`${id}.txt`], verification: { required_checks: ['true'] } }),
      ...node,
    },
  ]);
  const policy = { require_human_activation: false, ...execution_policy };
  const parsed = parseGraph(
    JSON.stringify({
      version: 1,
      project: { id: 'p' },
      ...rest,
      execution_policy: policy,
      nodes: Object.fromEntries(filled),
    }),
    'graph',
  );
  if (parsed.kind !== 'graph') throw new Error(describeProblems(parsed.problems));
  return parsed.graph;
}

export function outlineFor(written: any, options: any = {}) {
  const graph = graphOf(written);
  const agents = { implementer: { use: 'claude' }, reviewer: { use: 'codex' } } as const;
  const plan = {
    format: 1,
    run: 'r',
    workflowId: 'r@w',
    ui: null,
    base: 'base',
    graph,
    analysis: analyse(graph, options),
    agents,
    options,
  } as const;
  return outlineOf(plan, hashOf(written), hashOf);
}

export const apply = (state, ...events) => events.reduce((now, event) => reduce(now, event, now.updatedAt), state);

export const send = (state, name: string, payload?: unknown) =>
  apply(state, { kind: 'signal', number: state.consumed + 1, signal: readSignal(name, payload) });

/** A run whose base has been checked. */
export const stateOf = (written: any, options?: any) =>
  apply(startingState(outlineFor(written, options), 0), { kind: 'base_checked', checks: { failures: [] } });

export const taskFor = (node: any = {}, rest: any = {}, options?: any) =>
  taskOf(stateOf({ ...rest, nodes: { a: node } }, options), 'a');

export const saved = (change: object = {}) => ({
  ...unreadSaved('base', 'c1'),
  tree: 't1',
  files: ['a.txt'],
  ...change,
});

/** Work that its implementer has finished. */
export const finished = (change: object = {}): any => ({
  ...newWork(),
  saved: saved(),
  finished: true,
  next: { kind: 'verify' },
  ...change,
});

export const call = (change: object = {}): any => ({
  ...{
    role: 'implement',
    agent: 'claude',
    tier: 'standard',
    ending: 'finished',
    startedAt: 0,
    endedAt: 0,
    usd: null,
    tokens: null,
  },
  ...change,
});

export const finding = (change: object = {}): any => ({
  severity: 'blocking',
  claim: 'Wrong.',
  basis: 'verified',
  by: ['spec'],
  file: 'a.txt',
  line: 1,
  ...change,
});

export const failure = (name = 'test', of = 'own'): any => ({ name, of, how: 'exited with 1', output: '1 failing' });

/** What follows, in a few words. */
export function nextOf({ next }: any): string {
  if (next.kind === 'gate') return `${next.gate} gate`;
  if (next.kind !== 'implement') return next.kind;
  return next.callReason.kind === 'fix'
    ? `fix ${next.callReason.problems.map(({ kind }) => kind).join(' ')}`
    : next.callReason.kind;
}
