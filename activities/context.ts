// What a step knows of its run: the stored plan, the store, the workspace pools and the environment.
import { join } from 'node:path';
import { failed } from '../src/errors';
import type { Commit } from '../src/git/git';
import { chainOf, type Graph, type Unit } from '../src/graph/model';
import { unitsOf } from '../src/graph/units';
import { jobEnvironment } from '../src/jobs/environment';
import { stopJobs } from '../src/jobs/job';
import { credentialRedactor } from '../src/jobs/known-credentials';
import type { Plan } from '../src/policy/plan';
import { readPlan, storeOf } from '../src/store/records';
import { jobsDir, type Run, workspacesDir } from '../src/store/runs';
import { type RunStore, StoreMemory } from '../src/store/store';
import { type Redact, redactor } from '../src/text/redact';
import { PoolLocks } from '../src/workspaces/pool-locks';
import { type JobPlace, placeIn } from '../src/workspaces/sandbox';
import type { Pool } from '../src/workspaces/workspace';
import { sandboxFor } from './sandbox';

/** How a workflow names its run, and the hash of the plan in force. */
export interface PlanRef {
  run: string;
  plan: string;
}

export interface LoadedPlan {
  plan: Plan;
  graph: Graph;
  /** By the id of any member. */
  units: ReadonlyMap<string, Unit>;
}

type PoolName = 'agents' | 'reviews' | 'checks' | 'fresh';

export interface RunContext extends LoadedPlan {
  run: Run;
  store: RunStore;
  /** Implementers, reviewers and checks never share a workspace. One of `fresh` is used only once. */
  pools: Record<PoolName, Pool>;
  /** The variables of the user's shell that jobs may have. A job in a workspace gets them by `jobPlaceIn`. */
  env: Record<string, string>;
  /** For any text on its way to Temporal or into a record. */
  redact: Redact;
}

/** What all steps of one run share in a process. */
export class RunMemory {
  readonly gitCache = { commits: new Map<string, Commit>() };
  readonly poolLocks = {
    agents: new PoolLocks(),
    reviews: new PoolLocks(),
    checks: new PoolLocks(),
    fresh: new PoolLocks(),
  };

  constructor(readonly store = new StoreMemory()) {}
}

export async function loadPlan(run: Run, hash: string): Promise<LoadedPlan> {
  const plan = await readPlan(run, hash);
  const units = new Map(unitsOf(plan.graph).flatMap((unit) => unit.members.map(({ id }) => [id, unit])));
  return { plan, graph: plan.graph, units };
}

export function runContext(found: Run, loaded: LoadedPlan, memory: RunMemory, shell = process.env): RunContext {
  const run = { ...found, refs: { ...found.refs, cache: memory.gitCache } };
  const hideEnvironment = redactor(shell);
  const pool = (name: PoolName): Pool => ({
    refs: run.refs,
    dir: join(workspacesDir(run), name),
    locks: memory.poolLocks[name],
    base: loaded.plan.base,
    pinned: loaded.plan.pinned,
    setup: loaded.graph.workspace.setup,
    copy: loaded.graph.workspace.copy,
    env: loaded.graph.workspace.env,
    isConfined: async () => (await sandboxFor(loaded.graph.sandbox, loaded.plan.options.sandbox, shell)) !== undefined,
  });
  // A model that may only read has no use for installed dependencies. A program of the user's own may.
  const byCommand = chainOf(loaded.plan.agents.reviewer).some(({ use }) => use === 'command');
  const forReviews = byCommand ? {} : { copy: [], setup: [] };
  return {
    ...loaded,
    run,
    store: storeOf(run, memory.store),
    pools: {
      agents: pool('agents'),
      reviews: { ...pool('reviews'), ...forReviews },
      checks: { ...pool('checks'), forChecks: true },
      fresh: { ...pool('fresh'), forChecks: true },
    },
    env: { ...jobEnvironment(shell), EXECGRAPH_RUN: run.id },
    // The credentials are read each time, since a step can find more.
    redact: (text) => credentialRedactor(jobsDir(run))(hideEnvironment(text)),
  };
}

export async function jobPlaceIn(
  { env, run, graph, plan }: RunContext,
  workspace: string,
  defaults?: Record<string, string>,
): Promise<JobPlace> {
  const confined = await sandboxFor(graph.sandbox, plan.options.sandbox, env);
  return placeIn(workspace, { shell: env, checkout: run.refs, configured: graph.workspace.env, confined }, defaults);
}

export function unitOf({ units }: RunContext, node: string): Unit {
  const unit = units.get(node);
  if (!unit) throw failed(`The stored plan has no node ${node}.`);
  return unit;
}

export const stopJobsOf = ({ run }: RunContext, matches: Parameters<typeof stopJobs>[1]): Promise<void> =>
  stopJobs(jobsDir(run), matches);

/** Checks that commits from a workflow's input are commit ids, and makes sure that this host has them. */
export async function requireCommits({ store }: RunContext, ...commits: (string | undefined)[]): Promise<void> {
  const named = commits.filter((commit) => commit !== undefined);
  if (!named.every((commit) => /^[0-9a-f]{40,64}$/.test(commit))) throw failed('That is not the id of a commit.');
  await store.fetchCommits(named);
}
