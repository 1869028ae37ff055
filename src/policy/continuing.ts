// What a run keeps of the ended run that it goes on from.
import type { Budget, Graph, GraphNode } from '../graph/model';
import { unique } from '../graph/collections';
import { componentsOf } from '../graph/order';
import { memberIds, unitsOf } from '../graph/units';
import { differs } from '../text/json';
import { substanceOf } from './outline-of';
import { type Plan, redoOf, type RunOptions } from './plan';
import type { Status } from './status';

/** A cap from `--budget` outranks the graph's, until a person changes the graph's. */
export function capsStillInForce({ graph: old, options }: Plan, graph: Graph): Budget {
  const stands = ([unit]: [string, number]): boolean =>
    old.policy.budget[unit as keyof Budget] === graph.policy.budget[unit as keyof Budget];
  return Object.fromEntries(Object.entries({ ...options.budget }).filter(stands));
}

/** The earlier run's agent, budget, overlap, sandbox and `unattended`, where neither a flag nor an edit to the graph says otherwise. */
export function keptOptions(earlier: Plan, graph: Graph, given: RunOptions): RunOptions {
  const { agent, unattended, sandbox, parallel, sequential, optimistic } = earlier.options;
  const overlapIn = ({ policy }: Graph): unknown => [policy.parallelExecution, policy.maxActiveGroups];
  const keepsOverlap = !given.parallel && !given.sequential && !differs(overlapIn(earlier.graph), overlapIn(graph));
  const budget = Object.entries(capsStillInForce(earlier, graph)).filter(([unit]) => !(unit in (given.budget ?? {})));
  const kept: RunOptions = {
    agent:
      given.agent !== undefined || differs(earlier.graph.agents.implementer, graph.agents.implementer)
        ? undefined
        : agent,
    budget: budget.length > 0 ? Object.fromEntries(budget) : undefined,
    unattended: given.unattended === undefined && unattended,
    sandbox: given.sandbox === undefined && sandbox,
    ...(keepsOverlap && { parallel, sequential, optimistic }),
  };
  return Object.fromEntries(Object.entries(kept).filter(([, value]) => value));
}

export function withKept<Options extends RunOptions>(given: Options, kept: RunOptions): Options {
  const budget = kept.budget && { ...kept.budget, ...given.budget };
  return { ...given, ...kept, ...(budget && { budget }), ...(kept.unattended && { yes: true }) };
}

/** The nodes that people have cut, in this run or in those before it. */
export function cutSoFar({ graph, inherited }: Plan, { nodes }: Status): string[] {
  const planned = new Set(graph.nodes.filter(({ state }) => state === 'planned').map(({ id }) => id));
  const cut = nodes.filter(({ id, state }) => state === 'cut' && planned.has(id)).map(({ id }) => id);
  return unique([...(inherited?.cut ?? []), ...cut]);
}

/** The order of nodes that have landed no longer matters, and `sync` rewrites it. */
export const taskDiffers = (a: GraphNode, b: GraphNode): boolean =>
  differs(
    ...([a, b].map((node) => substanceOf({ ...node, dependsOn: [], landsWith: undefined })) as [unknown, unknown]),
  );

/** Just the nodes that `stay`, then the units of `ids`, each waiting for the one before it so that they land in this order. */
export function chained(graph: Graph, ids: string[], stay: ReadonlySet<string> = new Set()): Graph {
  const members = new Map(unitsOf(graph).map((unit) => [unit.id, unit.members]));
  const moved = ids.flatMap((id) =>
    (members.get(id) ?? []).map((node) => ({ ...node, landsWith: node.id === id ? undefined : id })),
  );
  const before = new Set(stay);
  const stayed = graph.nodes
    .filter(({ id }) => stay.has(id))
    .map((node) => ({ ...node, dependsOn: node.dependsOn.filter((id) => stay.has(id)) }));
  const again = moved.map((node, index): GraphNode => {
    const previous = moved.slice(Math.max(index - 1, 0), index).map(({ id }) => id);
    const dependsOn = unique([...node.dependsOn.filter((id) => before.has(id)), ...previous]);
    before.add(node.id);
    return { ...node, state: 'planned', dependsOn };
  });
  return { ...graph, nodes: [...stayed, ...again] };
}

/** The nodes whose order is that of their earlier commits, since `sync` or `redo` has chained them. */
function chainedIn({ graph, inherited }: Plan): Set<string> {
  if (!inherited || !(redoOf(inherited) ?? inherited.work.some(({ finished }) => finished))) return new Set();
  const leads = new Set(inherited.work.map(({ id }) => id));
  return new Set(unitsOf(graph).flatMap((unit) => (leads.has(unit.id) ? memberIds(unit) : [])));
}

/**
 * A graph from a file, with the order that the plan has stored for the nodes that are done or chained. No file has the
 * edges that `chained` makes, so their absence is no edit. A chained node that is not done can still gain an edge or a tie.
 */
export function withStoredOrder(graph: Graph, plan: Plan, done: ReadonlySet<string>): Graph {
  const waiting = chainedIn(plan);
  const stored = new Map(plan.graph.nodes.map((node) => [node.id, node]));
  const states = new Map(graph.nodes.map(({ id, state }) => [id, state]));
  const nodes = graph.nodes.map((node): GraphNode => {
    const old = stored.get(node.id);
    if (!old || !(done.has(node.id) || waiting.has(node.id))) return node;
    const edges = old.dependsOn.filter((id) => states.has(id));
    if (done.has(node.id)) return { ...node, dependsOn: edges, landsWith: old.landsWith };
    const gained = node.dependsOn.filter((id) => states.get(id) === 'planned');
    const isTiedToOther = node.landsWith !== undefined && !waiting.has(node.landsWith);
    return { ...node, dependsOn: unique([...edges, ...gained]), landsWith: (isTiedToOther ? node : old).landsWith };
  });
  // A file that turns the order round was edited on purpose.
  return componentsOf(nodes).some(({ size }) => size > 1) ? graph : { ...graph, nodes };
}

/** What `tell --all` said holds for every agent of the line of work. */
export const standingNotes = ({ messages }: Status): Status['messages'] =>
  messages?.filter(({ node }) => node === null);
