// A run of the real workflows with fake activities, in the words of someone who steers it.
import type { WorkflowHandle } from '@temporalio/client';
import type { Activities } from '../../../activities';
import { hashOf } from '../../../src/os/hash';
import type { RunOptions } from '../../../src/policy/plan';
import type { Decision } from '../../../src/policy/run/signals';
import { type Action, hasEnded, type Status } from '../../../src/policy/status';
import type { RunInput } from '../../../workflows/run';
import { FakeHost } from './host';
import { planOf } from './plans';
import type { Script } from './script';
import { client, serve, TASK_QUEUE } from './worker';

export interface Scenario extends Script {
  /** What the flags of `execgraph run` would set. */
  options?: RunOptions;
  /** Activities to use in place of the usual fakes, to make something go wrong. */
  replace?: (host: FakeHost) => Partial<Activities>;
}

let count = 0;

export class Run {
  readonly id = `run-${++count}`;
  readonly host: FakeHost;
  private readonly activities: Activities;
  private signalsSent = 0;

  private constructor(private readonly scenario: Scenario) {
    this.host = new FakeHost(scenario);
    this.activities = { ...this.host.activities, ...scenario.replace?.(this.host) };
  }

  static async start(graph: object, scenario: Scenario = {}): Promise<Run> {
    const run = new Run(scenario);
    const input: RunInput = { run: run.id, plan: run.store(graph), startedAt: Date.now(), searchable: true };
    // A long timeout, since some tests keep a workflow task open by holding its snapshot.
    const options = { workflowId: run.id, taskQueue: TASK_QUEUE, workflowTaskTimeout: '1 minute' } as const;
    await client().workflow.start('run', { ...options, args: [input] });
    return run;
  }

  private store(graph: object): string {
    const plan = planOf(this.id, this.host.repo.base, graph, this.scenario.options ?? {});
    const hash = hashOf(plan);
    this.host.plans.set(hash, plan);
    serve(hash, this.activities);
    return hash;
  }

  /** The run's workflow, or a child such as `phase/1` or `node/a`. */
  workflow(child?: string): WorkflowHandle {
    return client().workflow.getHandle(child ? `${this.id}/${child}` : this.id);
  }

  /** The first status to show every signal sent so far, and to meet the condition. */
  statusWhen(holds: (status: Status) => unknown): Promise<Status> {
    return this.host.until(() => {
      const { status } = this.host;
      return status && status.signals >= this.signalsSent && holds(status) ? status : undefined;
    });
  }

  /** Waits until it has ended, or only a person can move it. */
  settled(): Promise<Status> {
    return this.statusWhen(({ state, nodes }) => state !== 'running' && nodes.every((node) => node.state !== 'active'));
  }

  /** Returns once the signal has been applied. */
  async signal(name: string, payload: unknown = {}): Promise<Status> {
    this.signalsSent++;
    await this.workflow().signal(name, payload);
    return this.statusWhen(() => true);
  }

  async activate(...nodes: string[]): Promise<Status> {
    await this.signal('activate', { nodes });
    return this.settled();
  }

  async decide(gate: string, action: Action, rest: Partial<Decision> = {}): Promise<Status> {
    await this.signal('decide', { gate, action, ...rest });
    return this.settled();
  }

  cut(node: string, rest: Partial<Decision> = {}): Promise<Status> {
    return this.signal('decide', { node, action: 'cut', ...rest });
  }

  /** `changes` are the nodes that the new graph changes, cuts or removes. */
  replan(graph: object, changes: string[] = []): Promise<Status> {
    return this.signal('replan', { plan: this.store(graph), changes });
  }

  async cancel(): Promise<Status> {
    await this.workflow().cancel();
    return this.statusWhen(hasEnded);
  }

  open(latch: string): void {
    this.host.open(latch);
  }

  /** Waits for a step to open the latch. */
  reached(latch: string): Promise<void> {
    return this.host.pass({ waitFor: latch });
  }

  /** The calls to one agent of the script, each with its activity's input. */
  calls(name: string) {
    return this.host.calls.filter((call) => call.name === name);
  }

  /** The names of all calls to agents, in order. */
  called(): string[] {
    return this.host.calls.map(({ name }) => name);
  }

  landed(): string[] {
    return [...this.host.repo.landed];
  }

  /** The files at the tip. */
  files() {
    return this.host.repo.files();
  }
}

export const states = ({ nodes }: Status) => Object.fromEntries(nodes.map(({ id, state }) => [id, state]));
export const gates = ({ gates }: Status) => gates.map(({ id, kind }) => `${id} ${kind}`);

/** The most nodes that were ever active at once. */
export function mostAtOnce({ nodes }: Status): number {
  const spans = nodes.flatMap(({ spans }) => spans);
  return Math.max(...spans.map(([at]) => spans.filter(([from, to]) => from <= at && (to === null || at < to)).length));
}
