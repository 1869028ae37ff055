// New runs that go on from an ended one: with the rest of its plan, or on a base that has moved.
import { inspectCheckout } from '../../activities/git/checkout';
import { gitIn } from '../../activities/git/git';
import { ensureCommits, landedBetween, listWork, readTip } from '../../activities/git/refs';
import { badInput } from '../errors';
import type { Graph, GraphNode } from '../graph/model';
import type { Inheritance } from '../policy/plan';
import { hasEnded, type Status } from '../policy/status';
import { readPlan, readStatus } from '../services/records';
import type { Run } from '../services/runs';
import { shellWord } from '../text/escape';
import { keyOf } from '../text/key';
import { withStates } from './plans';
import { type StartOptions, startRun } from './start';

async function endedStatusOf(run: Run): Promise<Status> {
  const status = await readStatus(run);
  if (hasEnded(status)) return status;
  const onRun = `--run ${shellWord(run.id)}`;
  throw badInput(
    `The run ${run.id} is still open. Finish it with \`execgraph watch ${onRun}\`, or end it with \`execgraph cancel ${onRun}\`.`,
  );
}

async function workOf(
  { refs }: Run,
  id: string,
  commit: string,
  finished: boolean,
): Promise<Inheritance['work'][number]> {
  await ensureCommits(refs, [commit]);
  return { id, commit, base: await gitIn(refs, ['rev-parse', `${commit}^`]), finished };
}

/** Starts on the earlier run's tip. Its done nodes stay done, its cuts stay cut, and its unlanded work is taken up. */
export async function startFrom(earlier: Run, given: Graph | undefined, options: StartOptions = {}): Promise<Run> {
  if (options.base !== undefined)
    throw badInput(
      '--from starts on the tip of that run, so it takes no --base. `execgraph sync` moves a run to another base.',
    );
  const status = await endedStatusOf(earlier);
  const planned = (await readPlan(earlier, status.plan)).graph;
  const graph = given ?? planned;
  const wasPlanned = new Set(planned.nodes.filter(({ state }) => state === 'planned').map(({ id }) => id));
  const here = new Set(graph.nodes.map(({ id }) => id));
  const nodes = status.nodes.filter(({ id }) => wasPlanned.has(id) && here.has(id));
  const saved = new Map((await listWork(earlier.refs, { fresh: true })).map(({ key, commit }) => [key, commit]));
  const work = [];
  for (const { id, state } of nodes) {
    const commit = state === 'done' || state === 'cut' ? undefined : saved.get(keyOf(id));
    if (commit) work.push(await workOf(earlier, id, commit, false));
  }
  const done = nodes.filter(({ state }) => state === 'done').map(({ id, commit }) => ({ id, commit }));
  const cut = new Set(nodes.filter(({ state }) => state === 'cut').map(({ id }) => id));
  const start = { cwd: earlier.repo.root, ...options, base: await readTip(earlier.refs) };
  return startRun(withStates(graph, 'cut', cut), start, { inherited: { from: earlier.id, done, work } });
}

/** The nodes that landed, each waiting for the one that landed before it, so that they land in that order again. */
function inLandingOrder(graph: Graph, landings: string[][]): GraphNode[] {
  const byId = new Map(graph.nodes.map((node) => [node.id, node]));
  const order = landings.flat();
  return landings.flatMap((members) =>
    members.flatMap((id) => {
      const node = byId.get(id);
      const before = order[order.indexOf(id) - 1];
      const landsWith = id === members.at(-1) ? undefined : members.at(-1);
      return node
        ? [{ ...node, state: 'planned' as const, dependsOn: before === undefined ? [] : [before], landsWith }]
        : [];
    }),
  );
}

/** Lands an ended run's commits again on `onto`, through the same checks. Returns nothing if they are on it already. */
export async function startSync(
  earlier: Run,
  onto: string | undefined,
  options: StartOptions = {},
): Promise<Run | undefined> {
  const status = await endedStatusOf(earlier);
  const plan = await readPlan(earlier, status.plan);
  const [{ base }, tip] = await Promise.all([inspectCheckout(earlier.repo.root, onto), readTip(earlier.refs)]);
  const commits = new Set(status.nodes.map(({ commit }) => commit));
  const landed = (await landedBetween(earlier.refs, base, tip)).filter(({ commit }) => commits.has(commit));
  const work = [];
  for (const { commit, nodes } of landed) work.push(await workOf(earlier, nodes.at(-1) ?? '', commit, true));
  if (work.length === 0 || work[0]?.base === base) return undefined;
  const graph = {
    ...plan.graph,
    nodes: inLandingOrder(
      plan.graph,
      landed.map(({ nodes }) => nodes),
    ),
  };
  const { agent, unattended } = plan.options;
  const start = { cwd: earlier.repo.root, agent, unattended, ...options, base, yes: true };
  return startRun(graph, start, { inherited: { from: earlier.id, done: [], work }, stem: `${earlier.id}-sync` });
}
