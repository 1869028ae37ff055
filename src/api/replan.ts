// Giving an open run a changed graph.
import { relative, resolve } from 'node:path';
import { badInput } from '../errors';
import { type Graph, withStates } from '../graph/model';
import type { Tell } from '../os/tell';
import { withAddedNodes } from '../policy/added-nodes';
import { capsStillInForce, withStoredOrder } from '../policy/continuing';
import { type Difference, differenceOf } from '../policy/difference';
import { alteredDoneNodes } from '../policy/run/replan';
import type { Status } from '../policy/status';
import { readPlan, storePlan } from '../store/records';
import type { Run } from '../store/runs';
import { shortList } from '../text/excerpt';
import { graphFileOf, sourceWarning } from './graph-file';
import { readPlanDocuments } from './plan-documents';
import { draftPlan } from './plans';
import { preflight } from './preflight';
import { openStatus, signal, type SignalOptions } from './steer';

export interface ReplanOptions extends SignalOptions {
  /** Where the graph came from, for later commands to read again. Default: the run's file. */
  file?: string;
  /** Sees the difference before anything is sent. Returning false sends nothing. */
  review?: (difference: Difference) => boolean;
}

/** A run never rewrites what has landed. */
function noteLandedMessages(
  file: string | undefined,
  { changed, settings }: Difference,
  done: Set<string>,
  tell: Tell,
): void {
  const reworded = changed.filter(({ id, keys }) => done.has(id) && keys.includes('commit_message'));
  const ids = settings.includes('commits') ? [...done] : reworded.map(({ id }) => id);
  if (ids.length === 0) return;
  const from = file ? `, as ${file} then has it` : '';
  tell(
    `What has landed keeps its message for now: ${shortList(ids)}. Once the run has ended, \`execgraph sync\` applies the change${from}.`,
  );
}

export async function replan(
  run: Run,
  given: Graph,
  { review, file, ...options }: ReplanOptions = {},
): Promise<Status> {
  const tell = options.tell ?? (() => {});
  const status = await openStatus(run);
  const old = await readPlan(run, status.plan);
  const planned = new Set(old.graph.nodes.filter(({ state }) => state !== 'done').map(({ id }) => id));
  // A node that this run did may be `done` in the graph of an earlier replan. Its spans show that it ran here.
  const doneHere = status.nodes.filter(({ id, state, spans }) => state === 'done' && (planned.has(id) || spans[0]));
  const done = new Set(doneHere.map(({ id }) => id));
  const uncut = withAddedNodes(given, old.graph);
  const graph = withStoredOrder(withStates(uncut, 'cut', new Set(old.inherited?.cut)), old, done);
  const flags = { ...old.options, budget: capsStillInForce(old, graph) };
  const draft = await draftPlan(graph, run.refs.root, flags, done, old);
  const difference = differenceOf(old.graph, draft.graph);
  const cut = new Set(graph.nodes.filter(({ state }) => state === 'cut').map(({ id }) => id));
  const changes = [
    ...difference.removed,
    ...difference.changed.filter(({ id, substance }) => substance || cut.has(id)).map(({ id }) => id),
  ];
  const altered = changes.filter((id) => done.has(id));
  if (altered.length > 0) throw badInput(alteredDoneNodes(altered));
  const graphFile = file === undefined ? graphFileOf(run, old)?.name : relative(run.refs.root, resolve(file));
  noteLandedMessages(graphFile, difference, done, tell);
  if (review?.(difference) === false) return status;

  const changed = await sourceWarning(graph, run.refs.root);
  if (changed) tell(`Warning: ${changed}`);
  await preflight(draft, { ...run.repo, root: run.refs.root }, tell, old.base);
  const place = { root: run.refs.root, base: old.base, earlier: old.documents };
  const documents = await readPlanDocuments(draft.graph, place, tell);
  return signal(
    run,
    'replan',
    { plan: await storePlan(run, { ...old, ...draft, documents, graphFile }), changes },
    options,
  );
}
