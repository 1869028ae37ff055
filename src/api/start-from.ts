// A new run that goes on from an ended one, with the rest of its plan.
import { badInput } from '../errors';
import { changesBetween, filesWithMarkers } from '../git/contents';
import { gitIn } from '../git/git';
import { pinAgain } from '../git/pinned-refs';
import { type Graph, withStates } from '../graph/model';
import { handoverOf } from '../policy/account';
import { type Inheritance, originOf, type RunOptions } from '../policy/plan';
import { hasEnded, type Status } from '../policy/status';
import { readAccount, readPlan, readStatus, storeOf } from '../store/records';
import { isElsewhere, type Run } from '../store/runs';
import { shellWord } from '../text/escape';
import { shortList } from '../text/excerpt';
import { safeKey } from '../text/key';
import { listRuns } from './runs';
import { elsewhereText } from './stalls';
import { type StartOptions, startRunWith } from './start';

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
): Promise<Inheritance['handovers']> {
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

/** Flags are a person's word for one run, so none is carried over. But a cap or a permission must not lapse unseen. */
function warnOfLapsedFlags(earlier: Run, before: RunOptions, { tell, ...now }: StartOptions): void {
  const flags = ['budget', 'unattended', 'yes', 'parallel', 'optimistic', 'agent', 'remote'] as const;
  const lapsed = flags.filter((flag) => before[flag] && !now[flag] && !(flag === 'yes' && before.unattended));
  if (lapsed.length > 0)
    tell?.(
      `Warning: ${earlier.id} had ${lapsed.map((flag) => `--${flag}`).join(', ')}, and this run has not. Flags are not carried over.`,
    );
}

async function warnIfContinued(earlier: Run, { tell }: StartOptions): Promise<void> {
  const others = (await listRuns(earlier.repo)).filter(({ record }) => record.from === earlier.id).map(({ id }) => id);
  if (others.length > 0)
    tell?.(`Warning: ${earlier.id} was already continued by ${shortList(others)}. This run does that work again.`);
}

/** Starts on the earlier run's tip. Its done nodes stay done, its cuts stay cut, and its unlanded work is continued. */
export async function startFrom(earlier: Run, given: Graph | undefined, options: StartOptions = {}): Promise<Run> {
  if (options.base !== undefined)
    throw badInput(
      '--from starts on the tip of that run, so it takes no --base. `execgraph sync` moves a run to another base.',
    );
  const status = await endedStatusOf(earlier);
  const plan = await readPlan(earlier, status.plan);
  warnOfLapsedFlags(earlier, plan.options, options);
  await warnIfContinued(earlier, options);
  const planned = plan.graph;
  const graph = given ?? planned;
  const wasPlanned = new Set(planned.nodes.filter(({ state }) => state === 'planned').map(({ id }) => id));
  const here = new Set(graph.nodes.map(({ id }) => id));
  const nodes = status.nodes.filter(({ id }) => wasPlanned.has(id) && here.has(id));
  const saved = new Map((await storeOf(earlier).listWork({ fresh: true })).map(({ key, commit }) => [key, commit]));
  const work = [];
  for (const { id, state } of nodes) {
    const commit = state === 'done' || state === 'cut' ? undefined : saved.get(safeKey(id));
    if (commit) work.push(await inheritedWork(earlier, id, commit, false));
  }
  const done = nodes.filter(({ state }) => state === 'done').map(({ id, commit }) => ({ id, commit }));
  const cut = new Set(nodes.filter(({ state }) => state === 'cut').map(({ id }) => id));
  const left = nodes.filter(({ state }) => state !== 'done' && state !== 'cut').map(({ id }) => id);
  const start = { cwd: earlier.repo.root, ...options, base: await storeOf(earlier).readTip() };
  return startRunWith(withStates(graph, 'cut', cut), start, {
    inherited: {
      from: earlier.id,
      origin: originOf(plan),
      done,
      work,
      handovers: await handoversOf(earlier, left, work),
      messages: status.messages,
    },
    documents: plan.documents,
    // The work still rests on the earlier base, so its checks compare it with the same branches.
    pinned: await pinAgain(earlier.refs, originOf(plan), plan.pinned),
  });
}
