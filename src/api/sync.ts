// A new run that lands an ended run's commits again, on a base that has moved.
import { inspectCheckout } from '../git/checkout';
import { pinRefs } from '../git/pinned-refs';
import { landedBetween } from '../git/trailers';
import type { Graph } from '../graph/model';
import type { Tell } from '../os/tell';
import { chained, cutSoFar, standingNotes } from '../policy/continuing';
import type { Inheritance, Plan } from '../policy/plan';
import type { NodeStatus, Status } from '../policy/status';
import { readPlan, storeOf } from '../store/records';
import type { Run } from '../store/runs';
import { plural, shortList } from '../text/excerpt';
import { shortCommit } from '../views/words';
import type { Predecessor, StartOptions } from './start';
import { endedStatusOf, handoversOf, inheritedWork, startAfter, warnOfWhatIsLeft } from './start-from';
import { withCurrentMessages } from './sync-messages';

/** The nodes that the plan had left to do. */
export function plannedNodes({ graph }: Plan, { nodes }: Status): NodeStatus[] {
  const planned = new Set(graph.nodes.filter(({ state }) => state === 'planned').map(({ id }) => id));
  return nodes.filter(({ id }) => planned.has(id));
}

export const isDoneUnit = ({ id, state, lands_with = id }: NodeStatus): boolean =>
  state === 'done' && lands_with === id;

/** The commits of these units after `base`, in the order of the branch. */
export async function landedWork(run: Run, units: NodeStatus[], base: string): Promise<Inheritance['work']> {
  const authors = new Map(units.map(({ id, commit }) => [commit, id]));
  const work: Inheritance['work'] = [];
  for (const { commit } of await landedBetween(run.refs, base, await storeOf(run).readTip())) {
    const id = authors.get(commit);
    if (id !== undefined) work.push(await inheritedWork(run, id, commit, true));
  }
  return work;
}

/** A node with no commit to move is still checked again, on top of the others. */
export const noWork = (id: string, base: string): Inheritance['work'][number] => ({
  ...{ id, base, commit: base },
  ...{ conflicts: [], finished: true },
});

export function warnOfUnlanded({ adopted }: Status, nodes: NodeStatus[], tell: Tell | undefined): void {
  if (adopted)
    tell?.(
      `Warning: this moves no commit that other people pushed, so \`execgraph pr\` may refuse to push it: ${shortList(adopted.map(shortCommit))}.`,
    );
  const leftOut = nodes.filter(({ state }) => state !== 'done').map(({ id }) => id);
  if (leftOut.length > 0)
    tell?.(`Warning: this leaves out ${plural(leftOut.length, 'node')} that did not land: ${shortList(leftOut)}.`);
}

/** Starts a run that lands the `work` again in its order, on the `base` of the options. Other done nodes stay done. */
export async function startLandingAgain(
  earlier: Run,
  status: Status,
  graph: Graph,
  options: StartOptions,
  {
    plan,
    inherited,
    ...rest
  }: Omit<Predecessor, 'inherited'> & { inherited: Pick<Inheritance, 'work' | 'origin' | 'request' | 'adopted'> },
): Promise<Run> {
  const ids = inherited.work.map(({ id }) => id);
  const done = plannedNodes(plan, status)
    .filter(({ id, state, lands_with = id }) => state === 'done' && !ids.includes(lands_with))
    .map(({ id, commit }) => ({ id, commit }));
  const handovers = await handoversOf(earlier, ids, inherited.work);
  const kept = { from: earlier.id, cut: cutSoFar(plan, status), done, handovers, messages: standingNotes(status) };
  const ordered = chained(graph, ids, new Set(done.map(({ id }) => id)));
  return startAfter(
    earlier,
    ordered,
    { ...options, yes: true },
    { plan, inherited: { ...kept, ...inherited }, ...rest },
  );
}

/** Every done node goes through the same landing and checks. Returns nothing if there is no commit to move. */
export async function startSync(earlier: Run, onto?: string, options: StartOptions = {}): Promise<Run | undefined> {
  const status = await endedStatusOf(earlier);
  const [plan, { base }] = await Promise.all([
    readPlan(earlier, status.plan),
    inspectCheckout(earlier.repo.root, onto),
  ]);
  const nodes = plannedNodes(plan, status);
  const done = nodes.filter(isDoneUnit);
  const work = await landedWork(earlier, done, base);
  const { graph, messagesAreDue } = await withCurrentMessages(earlier, plan, work, options.tell);
  if (work[0] === undefined || (work[0].base === base && !messagesAreDue)) return undefined;
  const moved = new Set(work.map(({ id }) => id));
  work.push(...done.filter(({ id }) => !moved.has(id)).map(({ id }) => noWork(id, base)));

  warnOfUnlanded(status, nodes, options.tell);
  await warnOfWhatIsLeft(earlier, status, options.tell);
  const [pinned, idPrefix] = [await pinRefs(earlier.repo, base, onto), `${earlier.id.replace(/-sync-\d+$/, '')}-sync`];
  return startLandingAgain(
    earlier,
    status,
    graph,
    { ...options, base },
    { plan, inherited: { work }, pinned, idPrefix },
  );
}
