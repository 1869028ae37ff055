// A new run that goes on from an ended one, with the rest of its plan.
import { resolve } from 'node:path';
import { badInput } from '../errors';
import { treeOf } from '../git/commits';
import { changesBetween, filesWithMarkers } from '../git/contents';
import { gitIn } from '../git/git';
import { pinAgain } from '../git/pinned-refs';
import { type Budget, type Graph, withStates } from '../graph/model';
import type { Tell } from '../os/tell';
import { handoverOf } from '../policy/account';
import { withAddedNodes } from '../policy/added-nodes';
import { cutSoFar, keptOptions, taskDiffers, withKept, withStoredOrder } from '../policy/continuing';
import { budgetText } from '../policy/cost';
import { startedBy } from '../policy/line-of-work';
import { type Inheritance, originOf, type Plan, type Redo, redoOf } from '../policy/plan';
import { stillFinished } from '../policy/resuming';
import { hasEnded, type Status } from '../policy/status';
import { readAccount, readPlan, readStatus, storeOf } from '../store/records';
import { isElsewhere, type Run } from '../store/runs';
import { shellWord } from '../text/escape';
import { plural, shortList } from '../text/excerpt';
import { safeKey } from '../text/key';
import { graphFileOf } from './graph-file';
import { withContextFiles } from './plans';
import { listRuns, uncheckedCommits } from './runs';
import { elsewhereText } from './stalls';
import { type Predecessor, type StartOptions, startRunWith } from './start';

export async function endedStatusOf(run: Run): Promise<Status> {
  const status = await readStatus(run);
  if (hasEnded(status)) return status;
  if (isElsewhere(run)) throw badInput(elsewhereText(run));
  const onRun = `--run ${shellWord(run.id)}`;
  throw badInput(
    `The run ${run.id} is still open. Finish it with \`execgraph watch ${onRun}\`, or end it with \`execgraph cancel ${onRun}\`.`,
  );
}

export async function inheritedWork(
  run: Run,
  id: string,
  commit: string,
  finished: boolean,
): Promise<Inheritance['work'][number]> {
  const { refs } = run;
  await storeOf(run).fetchCommits([commit]);
  const base = await gitIn(refs, ['rev-parse', `${commit}^`]);
  // The run may have ended while the markers of a conflict were in this work.
  const changed = finished ? [] : (await changesBetween(refs, base, commit)).map(({ path }) => path);
  const marked = await filesWithMarkers(refs, commit, changed);
  const before = new Set(await filesWithMarkers(refs, base, marked));
  return { id, commit, base, conflicts: marked.filter((path) => !before.has(path)), finished };
}

/** A person's answers hold in the next run too. What the implementer said holds only if its work is taken over. */
export async function handoversOf(
  run: Run,
  ids: string[],
  work: Inheritance['work'],
): Promise<NonNullable<Inheritance['handovers']>> {
  const begun = new Set(work.map(({ id }) => id));
  const handovers: Inheritance['handovers'] = [];
  for (const id of ids) {
    const account = await readAccount(run, id);
    if (account && begun.has(id))
      handovers.push({ id, ...handoverOf(account), findings: account.findings.filter(({ fate }) => fate === 'open') });
    else if (account?.guidance)
      handovers.push({ id, summary: '', concerns: [], assumptions: [], guidance: account.guidance, findings: [] });
  }
  return handovers;
}

function flagText([name, value]: [string, string | number | boolean | Budget]): string {
  if (value === true) return `--${name}`;
  return `--${name} ${typeof value === 'object' ? budgetText(value) : value}`;
}

/** Starts a run with the flags that it keeps from the earlier one, and says which those are. */
export function startAfter(earlier: Run, graph: Graph, given: StartOptions, predecessor: Predecessor): Promise<Run> {
  const kept = keptOptions(predecessor.plan, graph, given);
  const flags = Object.entries(kept).map(flagText);
  if (flags.length > 0) given.tell?.(`Kept from ${earlier.id}: ${flags.join(', ')}.`);
  const file = given.file ? resolve(given.cwd ?? '', given.file) : graphFileOf(earlier, predecessor.plan)?.path;
  return startRunWith(graph, { cwd: earlier.repo.root, ...withKept(given, kept), file }, predecessor);
}

/** The new run has a branch of its own, made from what the earlier one landed and from nothing else. */
export async function warnOfWhatIsLeft(earlier: Run, status: Status, tell: Tell | undefined): Promise<void> {
  const [runs, unchecked] = await Promise.all([listRuns(earlier.repo), uncheckedCommits(earlier, status)]);
  const others = runs.filter(({ record }) => record.from === earlier.id).map(({ id }) => id);
  if (others.length > 0)
    tell?.(`Warning: ${earlier.id} was already continued by ${shortList(others)}. This run has none of that work.`);
  const joined = new Set(status.nodes.map(({ id }) => id));
  for (const { action, nodes: [node] = [], text, ignored } of status.decisions)
    if (action === 'followup' && !ignored && node !== undefined && !joined.has(node))
      tell?.(`Warning: ${earlier.id} ended before ${node} joined it. Give it to \`execgraph followup\` again: ${text}`);
  if (unchecked.length > 0)
    tell?.(
      `Warning: ${status.branch} has ${plural(unchecked.length, 'commit')} that the run did not make, which this leaves out: ${shortList(unchecked.map((commit) => commit.slice(0, 8)))}.`,
    );
}

/** Where a run works, and that it starts nodes unasked, are a person's word for that run alone. */
function warnOfLapsedFlags(earlier: Run, plan: Plan, now: StartOptions): void {
  const before = plan.options;
  const activatedAll = before.yes && !before.unattended && !['sync', 'redo'].includes(startedBy(plan));
  const lapsed = [activatedAll && !now.yes && '--yes', before.remote && !now.remote && '--remote'].filter(Boolean);
  if (lapsed.length > 0) now.tell?.(`Warning: ${earlier.id} had ${lapsed.join(' and ')}, and this run has not.`);
}

/** No agent would see the change, and the branch would claim to meet it. */
async function refuseChangedDoneNodes(
  earlier: Run,
  plan: Plan,
  graph: Graph,
  done: Set<string>,
  { cwd = '', file }: StartOptions,
): Promise<void> {
  const before = new Map(plan.graph.nodes.map((node) => [node.id, node]));
  const { nodes } = (await withContextFiles(graph, earlier.repo.root, done, plan)).graph;
  const changed = nodes.filter((node) => done.has(node.id) && taskDiffers(before.get(node.id) ?? node, node));
  const [first] = changed.map(({ id }) => id);
  if (first === undefined) return;
  const other = file && resolve(cwd, file) !== graphFileOf(earlier, plan)?.path ? ` --graph ${shellWord(file)}` : '';
  throw badInput(
    `The graph changes what ${earlier.id} has already done: ${shortList(changed.map(({ id }) => id))}. ` +
      `Put that back, or have it done again with \`execgraph redo ${shellWord(first)} --run ${shellWord(earlier.id)}${other}\`.`,
  );
}

/** Other people's commits on top of a run's tip. `base` is the last of them, and `origin` where the whole change then starts. */
export interface Adopted {
  base: string;
  origin: string;
  commits: string[];
}

/** The earlier run's `redo`, if any of its commits is among the `work` that is left. */
async function unfinishedRedo(
  { refs }: Run,
  { inherited }: Plan,
  work: Inheritance['work'],
): Promise<Redo | undefined> {
  const redo = inherited && redoOf(inherited);
  if (!redo || !work.some(({ id }) => inherited.work.some((one) => one.id === id))) return undefined;
  const [before, now] = [inherited.work, work].map((list) => list.find(({ id }) => id === redo.node));
  const isUntouched = before && now && (await treeOf(refs, before.commit)) === (await treeOf(refs, now.commit));
  return { node: redo.node, text: redo.text, isBegun: redo.isBegun === true || !isUntouched };
}

/** `change` gives the new run's graph, from the earlier run's and the nodes that it finished. */
export async function continueRun(
  earlier: Run,
  options: StartOptions,
  change: (plan: Plan, done: Set<string>) => Promise<{ graph: Graph; request?: Inheritance['request'] }>,
  adopted?: Adopted,
): Promise<Run> {
  const status = await endedStatusOf(earlier);
  const plan = await readPlan(earlier, status.plan);
  const wasPlanned = new Set(plan.graph.nodes.filter(({ state }) => state === 'planned').map(({ id }) => id));
  const finished = status.nodes.filter(({ id, state }) => state === 'done' && wasPlanned.has(id));
  const { graph, request } = await change(plan, new Set(finished.map(({ id }) => id)));
  await warnOfWhatIsLeft(earlier, status, options.tell);
  const here = new Set(graph.nodes.map(({ id }) => id));
  const cut = cutSoFar(plan, status);
  const left = status.nodes
    .filter(({ id, state }) => wasPlanned.has(id) && here.has(id) && state !== 'done' && state !== 'cut')
    .map(({ id }) => id);
  if (left.length > 0 || !request) warnOfLapsedFlags(earlier, plan, options);
  if (left.length > 0 && request)
    options.tell?.(`Warning: ${earlier.id} left ${shortList(left)} undone, and this run goes on with that too.`);
  const saved = new Map((await storeOf(earlier).listWork({ fresh: true })).map(({ key, commit }) => [key, commit]));
  // A done node's edges can stay as the file has them.
  const ordered = withStoredOrder(withStates(graph, 'cut', new Set(cut)), plan, new Set());
  const tasks = await withContextFiles(ordered, earlier.repo.root, new Set(finished.map(({ id }) => id)), plan);
  const ready = new Map(stillFinished(plan, tasks.graph, (id) => saved.get(safeKey(id))).map((one) => [one.id, one]));
  const work: Inheritance['work'] = [];
  for (const id of left) {
    const [commit, idle] = [saved.get(safeKey(id)), ready.get(id)];
    if (commit) work.push(await inheritedWork(earlier, id, commit, ready.has(id)));
    else if (idle) work.push(idle);
  }
  const done = finished.filter(({ id }) => here.has(id)).map(({ id, commit }) => ({ id, commit }));
  const said = await handoversOf(earlier, left, work);
  // A node that never started has no account, so what the earlier run was handed is handed on.
  const unheard = (id: string): boolean => left.includes(id) && !said.some((one) => one.id === id);
  const handovers = [...said, ...(plan.inherited?.handovers ?? []).filter(({ id }) => unheard(id))];
  return startAfter(
    earlier,
    ordered,
    { ...options, base: adopted?.base ?? (await storeOf(earlier).readTip()) },
    {
      plan,
      inherited: {
        from: earlier.id,
        request,
        redo: await unfinishedRedo(earlier, plan, work),
        cut,
        origin: adopted?.origin ?? originOf(plan),
        adopted: adopted ? [...(status.adopted ?? []), ...adopted.commits] : status.adopted,
        done,
        work,
        handovers,
        messages: status.messages,
      },
      // The work still rests on the earlier base, so its checks compare it with the same branches.
      pinned: await pinAgain(earlier.refs, originOf(plan), plan.pinned),
    },
  );
}

/** Starts on the earlier run's tip. Its done nodes stay done, its cuts stay cut, and its unlanded work is continued. */
export async function startFrom(earlier: Run, given: Graph | undefined, options: StartOptions = {}): Promise<Run> {
  if (options.base !== undefined)
    throw badInput(
      '--from starts on the tip of that run, so it takes no --base. `execgraph sync` moves a run to another base.',
    );
  return continueRun(earlier, options, async (plan, done) => {
    if (given) await refuseChangedDoneNodes(earlier, plan, given, done, options);
    return { graph: given ? withAddedNodes(given, plan.graph) : plan.graph };
  });
}
