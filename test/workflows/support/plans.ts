// From a short graph to the plan that a run would store, through the real parser and analysis.
import { analyse } from '../../../src/graph/analysis';
import { parseGraph } from '../../../src/graph/load';
import type { Plan, RunOptions } from '../../../src/policy/plan';

/** No reviews and no activation, and each node owns `<id>.txt`, unless the graph says otherwise. */
function withDefaults({ nodes, execution_policy, ...rest }: any): object {
  const filled = Object.entries<any>(nodes).map(([id, node]) => [
    id,
    { goal_condition: `Do ${id}.`, files: [`${id}.txt`], ...checks(), ...node },
  ]);
  return {
    version: 1,
    project: { id: 'test' },
    ...rest,
    execution_policy: { reviews: [], require_human_activation: false, ...execution_policy },
    nodes: Object.fromEntries(filled),
  };
}

export function planOf(run: string, base: string, written: object, options: RunOptions): Plan {
  const parsed = parseGraph(JSON.stringify(withDefaults(written)), 'graph.json');
  if (parsed.kind === 'invalid') throw new Error(JSON.stringify(parsed.problems));
  const { graph } = parsed;
  const agent = { use: 'command' } as const;
  return {
    format: 1,
    run,
    workflowId: run,
    ui: null,
    base,
    graph,
    contextFiles: [],
    analysis: analyse(graph, options),
    agents: { implementer: agent, reviewer: agent },
    options,
  };
}

export const checks = (...required_checks: unknown[]) => ({ verification: { required_checks } });
export const reviews = (...names: unknown[]) => ({ execution_policy: { reviews: names } });
