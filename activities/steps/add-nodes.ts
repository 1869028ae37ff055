// Storing a plan that has more nodes. The same input gives the same plan, so this may be repeated.
import { analyse } from '../../src/graph/analysis';
import { withStates } from '../../src/graph/model';
import { hashOf } from '../../src/os/hash';
import { type Addition, withAddition } from '../../src/policy/added-nodes';
import type { Outline } from '../../src/policy/outline';
import { outlineOf } from '../../src/policy/outline-of';
import { storePlan } from '../../src/store/records';
import type { PlanRef, RunContext } from '../context';

export interface AdditionsInput extends PlanRef {
  additions: Addition[];
  done: string[];
}

export async function addNodes({ run, plan: old }: RunContext, input: AdditionsInput): Promise<Outline> {
  const done = new Set(input.done);
  const graph = input.additions.reduce((grown, addition) => withAddition(grown, addition, done), old.graph);
  const plan = { ...old, graph, analysis: analyse(withStates(graph, 'done', done), old.options) };
  return outlineOf(plan, await storePlan(run, plan), hashOf);
}
