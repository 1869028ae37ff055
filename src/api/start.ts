// Starting a run. Everything that can be checked is checked before anything is made.
import { rm } from 'node:fs/promises';
import { relative, resolve } from 'node:path';
import { badInput } from '../errors';
import { inspectCheckout } from '../git/checkout';
import { pinRefs, TAGS } from '../git/pinned-refs';
import { unique } from '../graph/collections';
import type { Graph } from '../graph/model';
import { hashOf } from '../os/hash';
import type { Tell } from '../os/tell';
import { outlineOf } from '../policy/outline-of';
import {
  externalHeartbeatTimeout,
  type Inheritance,
  type PinnedRefs,
  type Plan,
  type RunOptions,
} from '../policy/plan';
import { startingState } from '../policy/run/start';
import { statusOf } from '../policy/run/status-of';
import { listRunIds } from '../store/discovery';
import { readAccount, storeOf, storePlan } from '../store/records';
import { openRepository, type Repository } from '../store/repository';
import { findRun, localStatus, recordedRunIds, recordRun, requireRunId, type Run, runOf } from '../store/runs';
import { ONLY_THIS_HOST, type Server, workflowPage } from '../temporal/connection';
import { runQueue, workflowIdOf } from '../temporal/queues';
import { plural, shortList } from '../text/excerpt';
import { sendEnvironment } from '../worker/control';
import { sourceWarning } from './graph-file';
import { readPlanDocuments } from './plan-documents';
import { draftPlan, type PlanDraft } from './plans';
import { preflight } from './preflight';
import { workerIsUp } from './runs';
import { ensureServices, reachServer } from './services';
import { startWorkflow } from './workflow';

export interface StartOptions extends RunOptions {
  /** A folder in the repository. Default: the current one. */
  cwd?: string;
  /** Default: the project's id and the next free number. */
  id?: string;
  /** Default: the checkout's HEAD. */
  base?: string;
  /** Where the graph came from, for `replan` to read again. */
  file?: string;
  /** For a pull request's workflow, which finds the runs that it started by this. */
  cause?: string;
  tell?: Tell;
}

/** For a run that goes on from another. */
export interface Predecessor {
  plan: Plan;
  inherited: Inheritance;
  /** Default: the checkout's refs as they are now. */
  pinned?: PinnedRefs;
  /** What its id starts with. */
  idPrefix?: string;
}

/** Returns once Temporal has the run. From then on the run does not need this process. */
export const startRun = (graph: Graph, options: StartOptions = {}): Promise<Run> => startRunWith(graph, options);

export async function startRunWith(graph: Graph, options: StartOptions, predecessor?: Predecessor): Promise<Run> {
  const { cwd, id, base: baseRef, file, cause, tell = () => {}, ...runOptions } = options;
  if (id !== undefined) requireRunId(id);
  const { remote } = options;
  const repo = await openRepository(cwd);
  const [{ base, uncommitted }, draft, changed] = await Promise.all([
    inspectCheckout(repo.root, baseRef),
    draftPlan(
      graph,
      repo.root,
      runOptions,
      new Set(predecessor?.inherited.done.map(({ id }) => id)),
      predecessor?.plan,
    ),
    sourceWarning(graph, repo.root),
  ]);
  const graphFile = file && relative(repo.root, resolve(cwd ?? '', file));
  const leftOut = uncommitted.filter((path) => path !== graphFile);
  if (leftOut.length > 0)
    tell(
      `Warning: the run starts from ${base.slice(0, 8)}, without ${plural(leftOut.length, 'uncommitted change')}: ${shortList(leftOut, 5)}.`,
    );
  if (changed) tell(`Warning: ${changed}`);
  const [taken, queue, pinned, documents] = await Promise.all([
    takenIds(repo, remote),
    runQueue(repo, remote),
    predecessor?.pinned ?? pinRefs(repo, base, baseRef),
    readPlanDocuments(draft.graph, { root: repo.root, base, earlier: predecessor?.plan.documents }, tell),
    preflight(draft, repo, tell, base),
  ]);
  if (id !== undefined && taken.has(id.toLowerCase())) throw idTaken(id);

  const { server } = await ensureServices(repo, { remote, tell });
  if (remote !== undefined && server.pid !== null) tell(ONLY_THIS_HOST);
  const ids = id === undefined ? numberedIds(predecessor?.idPrefix ?? graph.project.id, taken) : [id];
  for (const runId of ids) {
    const [workflowId, createdAt] = [workflowIdOf(runId, queue), new Date().toISOString()];
    const run = runOf(repo, runId, {
      workflowId,
      createdAt,
      checkout: repo.root,
      gitDir: repo.gitDir,
      graphFile,
      from: predecessor?.inherited.from,
      cause,
      remote,
    });
    // Git's refs decide who gets an id, so two commands at once never share one.
    if (!(await storeOf(run).create(base))) continue;
    await storePlanAndStart(await recordRun(run), server, {
      ...draft,
      base,
      pinned,
      documents,
      inherited: predecessor?.inherited,
    });
    return run;
  }
  throw idTaken(id ?? '');
}

const idTaken = (id: string): Error =>
  badInput(`This repository already has a run or a branch named ${id}. A new run needs a new --id.`);

/** In lower case, since refs and folders may not tell cases apart. */
const takenIds = async (repo: Repository, remote?: string): Promise<Set<string>> =>
  new Set([...(await listRunIds(repo.root, remote)), ...recordedRunIds(repo)].map((id) => id.toLowerCase()));

function* numberedIds(prefix: string, taken: Set<string>): Iterable<string> {
  const words = prefix.match(/[\p{L}\p{N}_]+/gu) ?? [];
  const slug = words.join('-').slice(0, 48).replace(/^_+/, '') || 'run';
  for (let number = 1; ; number++) if (!taken.has(`${slug}-${number}`.toLowerCase())) yield `${slug}-${number}`;
}

async function storePlanAndStart(
  run: Run,
  server: Server,
  draft: PlanDraft & Pick<Plan, 'base' | 'pinned' | 'documents' | 'inherited'>,
): Promise<void> {
  const { workflowId, createdAt } = run.record;
  const { inherited } = draft;
  const store = storeOf(run);
  const plan: Plan = { format: 1, run: run.id, workflowId, ui: workflowPage(server, workflowId), ...draft };
  if (server.pid === null) plan.heartbeatTimeout = externalHeartbeatTimeout(plan.options);
  try {
    // A running worker does not show that an external server is up.
    if (server.pid === null) await reachServer();
    const [hash] = await Promise.all([
      storePlan(run, plan),
      store.publish(inherited?.work.filter(({ base, commit }) => commit !== base) ?? []),
      store.holdCommits(branchTipsOf(plan)),
      sendEnvironment(run.repo, run.id),
      inheritAccounts(run, inherited),
    ]);
    const status = statusOf(startingState(outlineOf(plan, hash, hashOf), Date.parse(createdAt)));
    // Once it has a status, the run exists. If this process dies now, `watch` starts the workflow.
    await store.writeStatus(status);
    await startWorkflow(server, run, status);
    // A worker that died before the run had a status is not brought back by itself.
    if (!workerIsUp(run.repo)) await ensureServices(run.repo, { remote: run.record.remote, run: run.id });
  } catch (error) {
    if (!localStatus(run)) await Promise.allSettled([store.delete(), rm(run.dir, { recursive: true })]);
    throw error;
  }
}

/** The user may delete a branch that the run has pinned. */
const branchTipsOf = ({ base, pinned }: Plan): string[] =>
  unique(
    Object.entries(pinned?.refs ?? {}).flatMap(([ref, commit]) =>
      ref.startsWith(TAGS) || commit === base ? [] : commit,
    ),
  );

/** What done nodes reported is passed on to their dependents in the new run too. */
async function inheritAccounts(run: Run, inherited?: Inheritance): Promise<void> {
  const earlier = inherited && findRun(run.repo, inherited.from);
  if (!inherited || !earlier) return;
  for (const { id } of inherited.done) {
    const account = await readAccount(earlier, id);
    if (account) await storeOf(run).writeAccount(id, { ...account, calls: [] });
  }
}
