// A run and its stored plan, as the activities on this host see them.
import { join } from 'node:path';
import { failed } from '../src/errors';
import type { Graph, Unit } from '../src/graph/model';
import { unitsOf } from '../src/graph/units';
import type { Plan } from '../src/policy/plan';
import { readPlan } from '../src/store/records';
import type { Repository } from '../src/store/repository';
import { findRun, type Run } from '../src/store/runs';
import { joinRun } from '../src/store/sharing';
import { redactor } from '../src/text/redact';
import { ensureCommits } from '../src/git/refs';
import { jobEnvironment } from '../src/jobs/environment';
import type { Pool } from '../src/workspaces';

/** How a workflow names the run and the plan that it means. */
export interface PlanRef {
  run: string;
  plan: string;
}

export interface RunContext {
  run: Run;
  plan: Plan;
  graph: Graph;
  /** By the id of any member. */
  units: ReadonlyMap<string, Unit>;
  /** What the run's jobs inherit. */
  env: Record<string, string>;
  /** For any text on its way to Temporal or into a record. */
  redact: (text: string) => string;
}

export interface Surroundings {
  repo: Repository;
  environmentOf(run: string): NodeJS.ProcessEnv;
  remotes(): string[];
}

type Stored = Pick<RunContext, 'plan' | 'graph' | 'units'>;

const PLANS_KEPT = 8;

export class Contexts {
  private readonly plans = new Map<string, Stored>();

  constructor(private readonly host: Surroundings) {}

  /** Refuses anything that `run` or `replan` did not store in this repository. */
  async open({ run: id, plan: hash }: PlanRef): Promise<RunContext> {
    const found = findRun(this.host.repo, id) ?? (await this.join(id));
    if (!found) throw failed('This repository has no such run. Only `execgraph run` starts one.');
    const shell = this.host.environmentOf(id);
    const run = { ...found, refs: { ...found.refs, env: shell } };
    const stored = await this.stored(run, hash);
    const env = { ...jobEnvironment(shell), EXECGRAPH_RUN: id };
    return { ...stored, run, env, redact: redactor(shell) };
  }

  private async join(id: string): Promise<Run | undefined> {
    for (const remote of this.host.remotes()) {
      const run = await joinRun(this.host.repo, remote, id);
      if (run) return run;
    }
    return undefined;
  }

  private async stored(run: Run, hash: string): Promise<Stored> {
    const key = `${run.id} ${hash}`;
    let stored = this.plans.get(key);
    if (!stored) {
      const plan = await readPlan(run, hash);
      const units = new Map(unitsOf(plan.graph).flatMap((unit) => unit.members.map(({ id }) => [id, unit])));
      stored = { plan, graph: plan.graph, units };
      this.plans.set(key, stored);
      for (const old of [...this.plans.keys()].slice(0, -PLANS_KEPT)) this.plans.delete(old);
    }
    return stored;
  }
}

export function unitOf({ units }: RunContext, node: string): Unit {
  const unit = units.get(node);
  if (!unit) throw failed(`The stored plan has no node ${node}.`);
  return unit;
}

/** Makes sure that what a workflow calls commits are commit ids, and that this host has them. */
export async function needCommits({ run }: RunContext, ...commits: (string | undefined)[]): Promise<void> {
  const named = commits.filter((commit) => commit !== undefined);
  if (!named.every((commit) => /^[0-9a-f]{40,64}$/.test(commit))) throw failed('That is not the id of a commit.');
  if (run.record.remote !== undefined) await ensureCommits(run.refs, named);
}

export const workspacesDir = (run: Run): string => join(run.dir, 'workspaces');

/** Implementers, reviewers and checks never share a workspace. */
export function poolOf({ run, plan, graph }: RunContext, name: 'agents' | 'reviews' | 'checks'): Pool {
  // A model that may only read has no use for installed dependencies. A program of the user's own may.
  const bare = name === 'reviews' && plan.agents.reviewer.use !== 'command';
  return { refs: run.refs, dir: join(workspacesDir(run), name), ...(bare ? { copy: [], setup: [] } : graph.workspace) };
}
