// All that a worker keeps in memory about runs. None of it has to survive the worker: the next one adopts the jobs.
import type { Client } from '@temporalio/client';
import type { HostDeps } from '../../activities';
import { HostCapacity } from '../../activities/capacity';
import {
  type LoadedPlan,
  loadPlan,
  type PlanRef,
  runContext,
  type RunContext,
  RunMemory,
} from '../../activities/context';
import { Operations } from '../../activities/operations';
import { failed } from '../errors';
import { Supervisors } from '../jobs/launch';
import { ResourceLocks } from '../jobs/resource-locks';
import { joinRun } from '../store/discovery';
import type { Repository } from '../store/repository';
import { findRun, type Run } from '../store/runs';
import { closedAs } from '../temporal/closed-workflows';

const MAX_CACHED_PLANS = 8;

export class WorkerMemory implements HostDeps {
  readonly operations = new Operations({ resourceLocks: new ResourceLocks(), supervisors: new Supervisors() });
  readonly capacity: HostCapacity;
  /** The remotes whose shared runs this worker takes, each with its task queue. */
  readonly remotes = new Map<string, string>();
  /** By run: the environment of the shell that started it. It may hold keys, so it is never stored. */
  readonly environments = new Map<string, NodeJS.ProcessEnv>();
  private readonly runs = new Map<string, RunMemory>();
  private readonly plans = new Map<string, LoadedPlan>();

  constructor(
    readonly repo: Repository,
    readonly client: Client,
    maxNodes?: number,
  ) {
    this.capacity = new HostCapacity(this.operations, (workflow) => closedAs(client, workflow), maxNodes);
  }

  environmentOf(run: string): NodeJS.ProcessEnv {
    return this.environments.get(run) ?? process.env;
  }

  /** Refuses anything that `run` or `replan` did not store in this repository. */
  async openRun({ run: id, plan }: PlanRef): Promise<RunContext> {
    const found = findRun(this.repo, id) ?? (await this.join(id));
    if (!found) throw failed('This repository has no such run. Only `execgraph run` starts one.');
    const env = this.environmentOf(id);
    const memory = this.runs.get(id) ?? new RunMemory();
    this.runs.set(id, memory);
    const run = { ...found, refs: { ...found.refs, env } };
    return runContext(run, await this.cachedPlan(run, plan), memory);
  }

  private async join(id: string): Promise<Run | undefined> {
    for (const remote of this.remotes.keys()) {
      const run = await joinRun(this.repo, remote, id);
      if (run) return run;
    }
    return undefined;
  }

  private async cachedPlan(run: Run, hash: string): Promise<LoadedPlan> {
    const key = `${run.id} ${hash}`;
    const plan = this.plans.get(key) ?? (await loadPlan(run, hash));
    this.plans.set(key, plan);
    for (const old of [...this.plans.keys()].slice(0, -MAX_CACHED_PLANS)) this.plans.delete(old);
    return plan;
  }
}
