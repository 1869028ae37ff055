// A new run that lands an ended run's commits again, on a base that has moved.
import { resolve } from 'node:path';
import { inspectCheckout } from '../git/checkout';
import { pinRefs } from '../git/pinned-refs';
import { landedBetween } from '../git/trailers';
import type { Graph } from '../graph/model';
import { unitsOf } from '../graph/units';
import type { Inheritance } from '../policy/plan';
import { readPlan, storeOf } from '../store/records';
import type { Run } from '../store/runs';
import { plural, shortList } from '../text/excerpt';
import { type StartOptions, startRunWith } from './start';
import { endedStatusOf, handoversOf, inheritedWork } from './start-from';
import { withCurrentMessages } from './sync-messages';

/** Just these units, each waiting for the one before it, so that they land in this order. */
function chained(graph: Graph, ids: string[]): Graph {
  const members = new Map(unitsOf(graph).map((unit) => [unit.id, unit.members]));
  const nodes = ids.flatMap((id) =>
    (members.get(id) ?? []).map((node) => ({ ...node, landsWith: node.id === id ? undefined : id })),
  );
  const before = (index: number): string[] => nodes.slice(Math.max(index - 1, 0), index).map(({ id }) => id);
  return { ...graph, nodes: nodes.map((node, index) => ({ ...node, state: 'planned', dependsOn: before(index) })) };
}

/** Every done node goes through the same landing and checks. Returns nothing if there is no commit to move. */
export async function startSync(earlier: Run, onto?: string, options: StartOptions = {}): Promise<Run | undefined> {
  const { refs, record } = earlier;
  const status = await endedStatusOf(earlier);
  const [plan, { base }, tip] = await Promise.all([
    readPlan(earlier, status.plan),
    inspectCheckout(earlier.repo.root, onto),
    storeOf(earlier).readTip(),
  ]);
  const planned = new Set(plan.graph.nodes.filter(({ state }) => state === 'planned').map(({ id }) => id));
  const nodes = status.nodes.filter(({ id }) => planned.has(id));
  const done = nodes.filter(({ id, state, lands_with = id }) => state === 'done' && lands_with === id);
  const authors = new Map(done.map(({ id, commit }) => [commit, id]));

  const work: Inheritance['work'] = [];
  for (const { commit } of await landedBetween(refs, base, tip)) {
    const id = authors.get(commit);
    if (id !== undefined) work.push(await inheritedWork(earlier, id, commit, true));
  }
  const { graph, messagesAreDue } = await withCurrentMessages(earlier, plan.graph, work, options.tell);
  if (work[0] === undefined || (work[0].base === base && !messagesAreDue)) return undefined;
  // A node with no commit to move is still checked again, on top of the others.
  const moved = new Set(work.map(({ id }) => id));
  work.push(
    ...done
      .filter(({ id }) => !moved.has(id))
      .map(({ id }) => ({ id, base, commit: base, conflicts: [], finished: true })),
  );

  const leftOut = nodes.filter(({ state }) => state !== 'done').map(({ id }) => id);
  if (leftOut.length > 0)
    options.tell?.(
      `Warning: this leaves out ${plural(leftOut.length, 'node')} that did not land: ${shortList(leftOut)}.`,
    );
  const { agent, unattended, budget } = plan.options;
  const file = record.graphFile && resolve(refs.root, record.graphFile);
  const ids = work.map(({ id }) => id);
  return startRunWith(
    chained(graph, ids),
    {
      ...{ cwd: earlier.repo.root, file, unattended, ...options, base, yes: true },
      agent: options.agent ?? agent,
      budget: options.budget ?? budget,
    },
    {
      inherited: { from: earlier.id, done: [], work, handovers: await handoversOf(earlier, ids, work) },
      documents: plan.documents,
      pinned: await pinRefs(earlier.repo, base, onto),
      idPrefix: `${earlier.id.replace(/-sync-\d+$/, '')}-sync`,
    },
  );
}
