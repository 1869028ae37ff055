// Starting a run. Everything that can be checked is checked before anything is made.
import { rm } from 'node:fs/promises';
import { relative, resolve } from 'node:path';
import { inspectCheckout } from '../git/checkout';
import { createRun, deleteRun, listRunIds, saveWork } from '../git/refs';
import { hashOf } from '../os/hash';
import { badInput } from '../errors';
import type { Graph } from '../graph/model';
import { outlineOf } from '../policy/outline-of';
import type { Inheritance, Plan, RunOptions } from '../policy/plan';
import { startingState } from '../policy/run/start';
import { statusOf } from '../policy/run/status-of';
import { ONLY_THIS_HOST, type Server, workflowPage } from '../temporal/connection';
import { writeDocumentFile } from '../os/documents';
import { ensureServices, reachServer } from './services';
import { sourceWarning } from './graph-file';
import { readAccount, storePlan, writeAccount } from '../store/records';
import { openRepository, type Repository } from '../store/repository';
import { findRun, isRunId, recordedRunIds, recordRun, type Run, statusFile } from '../store/runs';
import { shareRun, shareStatus } from '../store/sharing';
import { lendEnvironment } from '../worker/control';
import { plural, someOf } from '../text/excerpt';
import { type Draft, draftPlan } from './plans';
import { preflight } from './preflight';
import { queueOf, startWorkflow, workflowIdOf } from './workflow';

export interface StartOptions extends RunOptions {
  /** A folder in the repository. Default: the current one. */
  cwd?: string;
  /** Default: the project's id and the next free number. */
  id?: string;
  /** Default: the checkout's HEAD. */
  base?: string;
  /** Where the graph came from, for `replan` to read again. */
  file?: string;
  /** Gets warnings and progress, a line at a time. */
  tell?: (line: string) => void;
}

/** For a run that goes on from another. */
export interface Predecessor {
  inherited: Inheritance;
  /** What its id starts with. */
  stem?: string;
}

/** Returns once Temporal has the run. From then on it needs this process no more. */
export const startRun = (graph: Graph, options: StartOptions = {}): Promise<Run> => startRunWith(graph, options);

export async function startRunWith(graph: Graph, options: StartOptions, predecessor?: Predecessor): Promise<Run> {
  const { cwd, id, base: baseRef, file, tell = () => {}, ...runOptions } = options;
  if (id !== undefined && !isRunId(id))
    throw badInput(`"${id}" can't be a run's id. Use up to 60 letters, digits, ".", "-" and "_".`);
  const repo = await openRepository(cwd);
  const [{ base, uncommitted }, draft, changed] = await Promise.all([
    inspectCheckout(repo.root, baseRef),
    draftPlan(graph, repo.root, runOptions, new Set(predecessor?.inherited.done.map((node) => node.id))),
    sourceWarning(graph, repo.root),
  ]);
  const graphFile = file && relative(repo.root, resolve(cwd ?? '', file));
  const leftOut = uncommitted.filter((path) => path !== graphFile);
  if (leftOut.length > 0)
    tell(
      `Warning: the run starts from ${base.slice(0, 8)}, without ${plural(leftOut.length, 'uncommitted change')}: ${someOf(leftOut, 5)}.`,
    );
  if (changed) tell(`Warning: ${changed}`);
  const [taken, queue] = await Promise.all([
    takenIds(repo, options.remote),
    queueOf(repo, options.remote),
    preflight(draft, repo.root, tell),
  ]);
  if (id !== undefined && taken.has(id.toLowerCase())) throw idTaken(id);

  const { server } = await ensureServices(repo, { remote: options.remote, progress: tell });
  if (options.remote !== undefined && server.pid !== null) tell(ONLY_THIS_HOST);
  const run = await claimRun(repo, {
    id,
    stem: predecessor?.stem ?? graph.project.id,
    taken,
    queue,
    base,
    graphFile,
    remote: options.remote,
  });
  await launch(run, server, draft, base, predecessor?.inherited);
  return run;
}

const idTaken = (id: string): Error =>
  badInput(`This repository already has a run or a branch named ${id}. A new run needs a new --id.`);

/** In lower case, since refs and folders may not tell cases apart. */
const takenIds = async (repo: Repository, remote?: string): Promise<Set<string>> =>
  new Set([...(await listRunIds(repo.root, remote)), ...recordedRunIds(repo)].map((id) => id.toLowerCase()));

interface Claim {
  id?: string;
  stem: string;
  taken: Set<string>;
  queue: string;
  base: string;
  graphFile?: string;
  remote?: string;
}

/** The refs decide who has an id, so two commands at once never share one. */
async function claimRun(repo: Repository, { id, stem, taken, queue, base, graphFile, remote }: Claim): Promise<Run> {
  const slug =
    stem
      .match(/[\p{L}\p{N}_]+/gu)
      ?.join('-')
      .slice(0, 48)
      .replace(/^_+/, '') || 'run';
  for (let number = 1; ; number++) {
    const run = id ?? `${slug}-${number}`;
    if (!taken.has(run.toLowerCase()) && (await createRun({ ...repo, run, remote }, base))) {
      const record = {
        workflowId: workflowIdOf(run, queue),
        createdAt: new Date().toISOString(),
        checkout: repo.root,
        graphFile,
        remote,
      };
      return recordRun(repo, run, record);
    }
    if (id !== undefined) throw idTaken(id);
  }
}

async function launch(run: Run, server: Server, draft: Draft, base: string, inherited?: Inheritance): Promise<void> {
  const { workflowId, createdAt, remote } = run.record;
  const plan: Plan = {
    format: 1,
    run: run.id,
    workflowId,
    ui: workflowPage(server, workflowId),
    base,
    ...draft,
    inherited,
  };
  let recorded = false;
  try {
    // A worker that is up says nothing about an external server.
    if (server.pid === null) await reachServer();
    const [hash] = await Promise.all([
      storePlan(run, plan),
      shareRun(run),
      lendEnvironment(run.repo, run.id),
      inheritAccounts(run, inherited),
      shareWork(run, inherited),
    ]);
    const status = statusOf(startingState(outlineOf(plan, hash, hashOf), Date.parse(createdAt)));
    // With its status the run exists: should this process die now, `watch` starts the workflow.
    await writeDocumentFile(statusFile(run), { status });
    recorded = true;
    if (remote !== undefined) await shareStatus(run, status);
    await startWorkflow(server, run, status);
  } catch (error) {
    if (!recorded)
      await Promise.allSettled([deleteRun(run.refs, { keepBranch: false }), rm(run.dir, { recursive: true })]);
    throw error;
  }
}

/** Any host may get a node that goes on from an earlier run's commit. */
async function shareWork({ record, refs }: Run, inherited?: Inheritance): Promise<void> {
  if (record.remote === undefined) return;
  for (const { id, commit } of inherited?.work ?? []) await saveWork(refs, id, commit);
}

/** What done nodes reported is passed on to their dependents in the new run too. */
async function inheritAccounts(run: Run, inherited?: Inheritance): Promise<void> {
  const earlier = inherited && findRun(run.repo, inherited.from);
  if (!inherited || !earlier) return;
  for (const { id } of inherited.done) {
    const account = await readAccount(earlier, id);
    if (account) await writeAccount(run, id, { ...account, calls: [] });
  }
}
