// What each new plan of a line of work changed, for the report.
import type { Graph } from '../graph/model';
import { shortList } from '../text/excerpt';
import type { Deviation } from './deviations';
import { differenceOf } from './difference';
import { type RunRecords, startedBy } from './line-of-work';
import type { Plan } from './plan';
import type { Receipt } from './status';

/** The checks of the whole tree, and of each node that both graphs have, that the new graph lacks. */
function removedChecks(old: Graph, graph: Graph): string[] {
  const textsOf = ({ checks, manualChecks }: Pick<Graph, 'checks' | 'manualChecks'>): string[] => [
    ...checks.map(({ run }) => run),
    ...manualChecks.map(({ manual }) => manual),
  ];
  const nodes = new Map(graph.nodes.map((node) => [node.id, node]));
  const guardsAll = textsOf(graph);
  const lost = old.nodes.flatMap((before) => {
    const now = nodes.get(before.id);
    const kept = now && [...guardsAll, ...textsOf(now)];
    return kept ? textsOf(before).flatMap((text) => (kept.includes(text) ? [] : `${text} (of ${before.id})`)) : [];
  });
  const reviews = old.policy.reviews.filter(({ name }) => !graph.policy.reviews.some((one) => one.name === name));
  return [
    ...textsOf(old).filter((text) => !guardsAll.includes(text)),
    ...lost,
    ...reviews.map(({ name }) => `the ${name} review`),
  ];
}

/** Undefined if nothing changed. */
function changeBetween(
  old: Graph,
  graph: Graph,
  lead: string,
): Pick<Deviation, 'description' | 'removed_checks'> | undefined {
  const { added, removed, changed, settings } = differenceOf(old, graph);
  const checks = removedChecks(old, graph);
  const parts = [
    checks.length > 0 && `removed these checks: ${shortList(checks)}`,
    added.length > 0 && `added ${shortList(added)}`,
    removed.length > 0 && `removed ${shortList(removed)}`,
    changed.length > 0 && `changed ${shortList(changed.map(({ id, keys }) => `${id} (${keys.join(', ')})`))}`,
    settings.length > 0 && `changed ${settings.join(', ')}`,
  ].filter(Boolean);
  if (parts.length === 0) return undefined;
  return { description: `${lead} ${parts.join('; ')}.`, ...(checks.length > 0 && { removed_checks: checks }) };
}

const planWith = ({ plan, earlierPlans }: RunRecords, hash: string | undefined): Plan =>
  (hash === undefined ? undefined : earlierPlans?.get(hash)) ?? plan;

/** By the receipt of each replan. Runs of older releases did not record the plans that were replaced. */
export function replansOf(records: RunRecords): Map<Receipt, Pick<Deviation, 'description' | 'removed_checks'>> {
  const { plan_changes: changes = [], decisions } = records.status;
  const receipts = decisions.filter(({ action, ignored }) => action === 'replan' && !ignored);
  const replans = changes.filter(({ cause }) => cause === 'replan');
  return new Map(
    replans.flatMap(({ from, to }, position) => {
      const receipt = receipts.at(position - replans.length);
      const change = changeBetween(planWith(records, from).graph, planWith(records, to).graph, 'A replan');
      return receipt ? [[receipt, change ?? { description: 'A replan changed nothing in the graph.' }]] : [];
    }),
  );
}

/** What `run --from` changed. Its done and cut nodes are the earlier run's doing, and `sync` has rewritten the order. */
export function changeAtStart(before: RunRecords, records: RunRecords): Deviation[] {
  const first = planWith(records, records.status.plan_changes?.[0]?.from);
  if (startedBy(first) !== 'from') return [];
  const finished = new Set(
    before.status.nodes.filter(({ state }) => state === 'done' || state === 'cut').map(({ id }) => id),
  );
  const open = (graph: Graph): Graph => ({ ...graph, nodes: graph.nodes.filter(({ id }) => !finished.has(id)) });
  const change = changeBetween(open(before.plan.graph), open(first.graph), `The graph of ${records.status.run}`);
  return change
    ? [{ kind: 'replanned', node: null, by: null, at: records.status.started_at, text: null, ...change }]
    : [];
}
