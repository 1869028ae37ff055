// Carrying a changed graph into an open run.
import { badInput } from '../errors';
import type { Graph } from '../graph/model';
import { differenceOf, type Difference } from '../policy/difference';
import { alteredDoneNodes } from '../policy/run/replan';
import type { Status } from '../policy/status';
import { sourceWarning } from '../services/graph-file';
import { readPlan, storePlan } from '../services/records';
import type { Run } from '../services/runs';
import { draftPlan } from './plans';
import { preflight } from './preflight';
import { openStatus, signal, type SignalOptions } from './steer';

export interface ReplanOptions extends SignalOptions {
  /** Sees the difference before anything is sent. Returning false sends nothing. */
  review?: (difference: Difference) => boolean;
}

export async function replan(run: Run, graph: Graph, { review, ...options }: ReplanOptions = {}): Promise<Status> {
  const tell = options.tell ?? (() => {});
  const status = await openStatus(run);
  const old = await readPlan(run, status.plan);
  const planned = new Set(old.graph.nodes.filter(({ state }) => state !== 'done').map(({ id }) => id));
  const done = new Set(status.nodes.filter(({ id, state }) => state === 'done' && planned.has(id)).map(({ id }) => id));
  const draft = await draftPlan(graph, run.refs.root, old.options, done);
  const difference = differenceOf(old.graph, draft.graph);
  const altered = [
    ...difference.removed,
    ...difference.changed.filter(({ substance }) => substance).map(({ id }) => id),
  ].filter((id) => done.has(id));
  if (altered.length > 0) throw badInput(alteredDoneNodes(altered));
  if (review?.(difference) === false) return status;

  const changed = await sourceWarning(graph, run.refs.root);
  if (changed) tell(`Warning: ${changed}`);
  await preflight(draft, run.refs.root, tell);
  return signal(run, 'replan', { plan: await storePlan(run, { ...old, ...draft }) }, options);
}
