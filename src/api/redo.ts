// A new run that reworks one commit of an ended run in its place, and lands the later ones again as `sync` does.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { badInput } from '../errors';
import { pinAgain } from '../git/pinned-refs';
import { type Graph, type GraphNode } from '../graph/model';
import { topological } from '../graph/order';
import { unitsOf } from '../graph/units';
import { taskDiffers } from '../policy/continuing';
import { originOf, type Plan } from '../policy/plan';
import { nodeNamed, requireShortText } from '../policy/targets';
import { readPlan } from '../store/records';
import type { Run } from '../store/runs';
import { shellWord } from '../text/escape';
import { shortList } from '../text/excerpt';
import { graphFileOf, loadGraph } from './graph-file';
import { signerOf } from './identity';
import { withContextFiles } from './plans';
import type { StartOptions } from './start';
import { endedStatusOf, warnOfWhatIsLeft } from './start-from';
import { refuseInsideRun } from './steer';
import { isDoneUnit, landedWork, noWork, plannedNodes, startLandingAgain, warnOfUnlanded } from './sync';

export interface RedoOptions extends Omit<StartOptions, 'base'> {
  /** What is to change. It may be left out if the node has changed in the graph's file. */
  text?: string;
  /** The graph's file. Default: the one that the earlier run last read. */
  file?: string;
  by?: string;
}

const CHANGED_TASK = 'The task has changed since it landed. Bring the work in line with it as it now stands.';

/** The unit's members whose task has changed in the graph's file, as the file has them but in their old place. */
async function editedMembers(
  run: Run,
  plan: Plan,
  members: GraphNode[],
  { cwd = '', file: named }: StartOptions,
): Promise<GraphNode[]> {
  const file = named ? resolve(cwd, named) : graphFileOf(run, plan)?.path;
  if (!file || !(named || existsSync(file))) return [];
  const { graph } = await loadGraph(file);
  // The run's own file may since have been used for another plan, whose ids mean other things.
  if (!named && graph.project.id !== plan.graph.project.id) return [];
  const own = graph.nodes.filter(({ id }) => members.some((member) => member.id === id));
  if (named && own.length === 0) throw badInput(`${named} has no node ${shortList(members.map(({ id }) => id))}.`);
  const { nodes } = (await withContextFiles({ ...graph, nodes: own }, run.refs.root, new Set())).graph;
  return members.flatMap((old) => {
    const now = nodes.find(({ id }) => id === old.id);
    return now && taskDiffers(old, now)
      ? { ...now, state: old.state, dependsOn: old.dependsOn, landsWith: old.landsWith }
      : [];
  });
}

/** The units among `candidates` that depend on any of `ids`, directly or not, dependencies first. */
function dependentsAmong(graph: Graph, ids: string[], candidates: Set<string>): string[] {
  const reached = new Set(ids);
  for (const { id, dependsOn } of topological(unitsOf(graph)))
    if (dependsOn.some((one) => reached.has(one))) reached.add(id);
  return [...reached].filter((id) => candidates.has(id));
}

export async function startRedo(earlier: Run, node: string, { text, by, ...options }: RedoOptions = {}): Promise<Run> {
  refuseInsideRun();
  requireShortText(text);
  const status = await endedStatusOf(earlier);
  const plan = await readPlan(earlier, status.plan);
  const named = nodeNamed(status, node);
  const id = named.lands_with ?? named.id;
  const nodes = plannedNodes(plan, status);
  const landed = await landedWork(earlier, nodes.filter(isDoneUnit), originOf(plan));
  const [redone, ...later] = landed.slice(landed.findIndex((one) => one.id === id));
  if (redone?.id !== id) {
    const onRun = `--run ${shellWord(earlier.id)}`;
    throw badInput(
      named.state === 'done'
        ? `${node} has no commit in ${earlier.id} to rework. Use \`execgraph followup --node ${shellWord(node)} -m '<feedback>' ${onRun}\`.`
        : `${node} has not landed: it is ${named.state}. \`execgraph run --from ${shellWord(earlier.id)}\` goes on with what is left.`,
    );
  }
  const units = new Map(unitsOf(plan.graph).map((unit) => [unit.id, unit]));
  const edited = await editedMembers(earlier, plan, units.get(id)?.members ?? [], options);
  const feedback = [edited.length > 0 && CHANGED_TASK, text?.trim()].filter(Boolean).join(' ');
  if (!feedback) throw badInput(`Say what is to change, as in \`execgraph redo ${shellWord(node)} -m '<feedback>'\`.`);
  if (edited.length > 0)
    options.tell?.(
      `Taken from ${options.file ?? graphFileOf(earlier, plan)?.name} as it is now: ${shortList(edited.map((one) => one.id))}.`,
    );

  const withCommits = [redone, ...later].map((one) => one.id);
  const idle = new Set(nodes.filter((one) => isDoneUnit(one) && one.commit === null).map((one) => one.id));
  const rechecked = dependentsAmong(plan.graph, withCommits, idle).map((one) => noWork(one, redone.base));
  const work = [{ ...redone, finished: false }, ...later, ...rechecked];
  const graph = { ...plan.graph, nodes: plan.graph.nodes.map((old) => edited.find((one) => one.id === old.id) ?? old) };

  warnOfUnlanded(status, nodes, options.tell);
  await warnOfWhatIsLeft(earlier, status, options.tell);
  const request = { action: 'redo', node: id, text: feedback, by: by ?? (await signerOf(earlier.repo)) } as const;
  const [origin, pinned] = [originOf(plan), await pinAgain(earlier.refs, originOf(plan), plan.pinned)];
  const predecessor = { plan, inherited: { request, origin, work }, pinned };
  return startLandingAgain(earlier, status, graph, { ...options, base: redone.base }, predecessor);
}
