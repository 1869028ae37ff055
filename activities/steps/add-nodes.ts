// Storing a plan that has more nodes. The same input gives the same plan, so this may be repeated.
import { changesBetween } from '../../src/git/contents';
import { landedBetween } from '../../src/git/trailers';
import { analyse } from '../../src/graph/analysis';
import { withStates } from '../../src/graph/model';
import { hashOf } from '../../src/os/hash';
import { type Addition, withAddition } from '../../src/policy/added-nodes';
import type { Outline } from '../../src/policy/outline';
import { outlineOf } from '../../src/policy/outline-of';
import { originOf } from '../../src/policy/plan';
import { storePlan } from '../../src/store/records';
import type { PlanRef, RunContext } from '../context';

export interface AdditionsInput extends PlanRef {
  additions: Addition[];
  done: string[];
}

/** Nothing lands while nodes are being added, so the tip is the same each time. */
async function changedByAddedNodes({ run, plan, store }: RunContext): Promise<string[]> {
  const added = new Set(plan.graph.nodes.filter((node) => node.added).map(({ id }) => id));
  if (added.size === 0) return [];
  const paths: string[][] = [];
  for (const { commit, nodes } of await landedBetween(run.refs, originOf(plan), await store.readTip()))
    if (nodes.some((id) => added.has(id)))
      paths.push((await changesBetween(run.refs, `${commit}^`, commit)).map(({ path }) => path));
  return paths.flat();
}

export async function addNodes(context: RunContext, input: AdditionsInput): Promise<Outline> {
  const { run, plan: old } = context;
  const changed = input.additions.some(({ kind }) => kind === 'final_fix') ? await changedByAddedNodes(context) : [];
  const done = new Set(input.done);
  const graph = input.additions.reduce((grown, addition) => withAddition(grown, addition, done, changed), old.graph);
  const plan = { ...old, graph, analysis: analyse(withStates(graph, 'done', done), old.options) };
  return outlineOf(plan, await storePlan(run, plan), hashOf);
}
