// All that a worker keeps in memory about runs. Only their environments have to survive it, which the watchdog sees to.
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
import { failed, messageOf } from '../errors';
import { Supervisors } from '../jobs/launch';
import { ResourceLocks } from '../jobs/resource-locks';
import { findOrJoin } from '../store/discovery';
import { storeOf } from '../store/records';
import type { Repository } from '../store/repository';
import { findRun, type Run } from '../store/runs';
import { noteStall } from '../store/stalls';
import { type RunStore, StoreMemory } from '../store/store';
import { closedAs } from '../temporal/closed-workflows';
import { basicEnvironment, gitEnvironment, type RunEnvironments } from './environments';
import { reasonToStop } from './record';

const MAX_CACHED_PLANS = 8;

export class WorkerMemory implements HostDeps {
  readonly operations = new Operations({ resourceLocks: new ResourceLocks(), supervisors: new Supervisors() }, () =>
    reasonToStop(this.repo),
  );
  readonly capacity: HostCapacity;
  /** The remotes whose shared runs this worker takes, each with its task queue. */
  readonly remotes = new Map<string, string>();
  private readonly runs = new Map<string, RunMemory>();
  private readonly plans = new Map<string, LoadedPlan>();

  constructor(
    readonly repo: Repository,
    readonly client: Client,
    readonly environments: RunEnvironments,
    maxNodes?: number,
  ) {
    this.capacity = new HostCapacity(this.operations, (workflow) => closedAs(client, workflow), maxNodes);
  }

  /** Refuses anything that `run` or `replan` did not store in this repository. */
  async openRun({ run: id, plan }: PlanRef): Promise<RunContext> {
    const run = await this.findRun(id);
    if (!run) throw failed('This repository has no such run. Only `execgraph run` starts one.');
    return runContext(
      run,
      await this.cachedPlan(run, plan),
      this.memoryOf(id),
      this.environments.of(id) ?? basicEnvironment(),
    );
  }

  async findRun(id: string): Promise<Run | undefined> {
    const found = await findOrJoin(this.repo, this.remotes.keys(), id);
    return found && { ...found, refs: { ...found.refs, env: this.environments.of(id) ?? gitEnvironment() } };
  }

  /** Until the status is saved, commands show an old one. */
  async noteUnsavedStatus(id: string, error?: unknown): Promise<void> {
    const run = findRun(this.repo, id);
    const reason = `The run's status can't be saved, so what is shown may be out of date. It is tried again: ${messageOf(error)}`;
    if (run) await noteStall(run, 'status', error === undefined ? undefined : reason).catch(() => {});
  }

  storeOf(run: Run): RunStore {
    return storeOf(run, this.memoryOf(run.id).store);
  }

  /** For a run that has ended. */
  forget(id: string): Promise<void> {
    this.runs.delete(id);
    return this.environments.set(id, undefined);
  }

  private memoryOf(id: string): RunMemory {
    const memory = this.runs.get(id) ?? new RunMemory(new StoreMemory(true));
    this.runs.set(id, memory);
    return memory;
  }

  private async cachedPlan(run: Run, hash: string): Promise<LoadedPlan> {
    const key = `${run.id} ${hash}`;
    const plan = this.plans.get(key) ?? (await loadPlan(run, hash));
    this.plans.set(key, plan);
    for (const old of [...this.plans.keys()].slice(0, -MAX_CACHED_PLANS)) this.plans.delete(old);
    return plan;
  }
}
