// The activities that workflows call. Each runs a step from ./steps and reports what happened. None decides anything.
import type { Client } from '@temporalio/client';
import { failed } from '../src/errors';
import { hashOf } from '../src/os/hash';
import type { Outline } from '../src/policy/outline';
import { outlineOf } from '../src/policy/outline-of';
import type { Candidate } from '../src/policy/run/train';
import type { Arbitrated } from '../src/policy/work/disputes';
import type { Implemented } from '../src/policy/work/implement';
import type { WorkLocation } from '../src/policy/work/inputs';
import type { Reviewed } from '../src/policy/work/reviews';
import type { CheckResult, Saved } from '../src/policy/work/work';
import type { Repository } from '../src/store/repository';
import { closedAs, terminateStrayPhases } from '../src/temporal/closed-workflows';
import { hostQueue } from '../src/temporal/queues';
import { awaitOperation, callingWorkflow, runAttempt } from './attempt';
import type { HostCapacity } from './capacity';
import { type PlanRef, requireCommits, type RunContext, stopJobsOf, unitOf } from './context';
import type { Operation, Operations } from './operations';
import { withRetries } from './retries';
import { type ChecksInput, checksKey, runChecks } from './steps/checks';
import { closeRun } from './steps/close';
import { runEndChecks } from './steps/end-checks';
import { implement, type ImplementCall, implementKey } from './steps/implement';
import { buildCandidate, type CandidateInput, findTip, land, type LandingInput, type TipFound } from './steps/landing';
import { releaseWorkspaces } from './steps/leases';
import { saveInPlace, saveLeftovers } from './steps/leftovers';
import { arbitrate, type ArbitrationCall, arbitrationKey, review, type ReviewCall, reviewKey } from './steps/review';
import { currentWork } from './steps/save-work';
import { type Snapshot, writeAccounts, writeStatus } from './steps/status';
import { warmFirstNodes } from './steps/warm-up';

export type { PlanRef, Snapshot };
type NodeRef = PlanRef & { node: string };

export interface Activities {
  readOutline(input: PlanRef): Promise<Outline>;
  /** The tip as git has it, and all that has landed. */
  findTip(input: PlanRef): Promise<TipFound>;
  /** The queue of a host that will take this node of a shared run, from its last saved commit. */
  claimHost(input: NodeRef & { hostEpoch: number; commit: string | null }): Promise<string>;
  /** The queue of any host. */
  findHost(input: PlanRef): Promise<string>;
  implement(input: ImplementCall): Promise<Implemented>;
  /** Saves the node's work again, with any edits that a person made in its workspace. */
  reloadWork(input: NodeRef & WorkLocation): Promise<Saved | undefined>;
  runChecks(input: ChecksInput): Promise<CheckResult>;
  review(input: ReviewCall): Promise<Reviewed>;
  arbitrate(input: ArbitrationCall): Promise<Arbitrated>;
  buildCandidate(input: CandidateInput): Promise<Candidate>;
  land(input: LandingInput): Promise<TipFound | undefined>;
  /** Stops a node's jobs and saves its work. */
  stopAndSave(input: NodeRef): Promise<void>;
  /** The same for a node that will not go on here, whose workspaces are then released. */
  stopAndRelease(input: NodeRef): Promise<void>;
  saveSnapshot(input: Snapshot): Promise<void>;
  closeRun(input: Snapshot): Promise<void>;
}

/** What activities need from the worker. src/worker/memory.ts provides it. */
export interface HostDeps {
  repo: Repository;
  client: Client;
  operations: Operations;
  capacity: HostCapacity;
  openRun(ref: PlanRef): Promise<RunContext>;
}

export function createActivities(host: HostDeps): Activities {
  const { repo, client, operations, capacity } = host;

  const activity =
    <Input extends PlanRef, Result>(step: (context: RunContext, input: Input) => Promise<Result>) =>
    (input: Input): Promise<Result> =>
      runAttempt(
        () => host.openRun(input),
        (context) => step(context, input),
      );

  /** An activity that runs as an operation. Its key is that of its jobs, or else a name and a hash of its input. */
  const operation = <Input extends PlanRef & { node?: string | null }, Result>(
    key: string | ((input: Input) => string),
    step: (operation: Operation, input: Input) => Promise<Result>,
  ): ((input: Input) => Promise<Result>) =>
    activity(async (context, input: Input) => {
      const [owner, node] = [callingWorkflow(), input.node ?? null];
      // A host that was frozen wakes up holding tasks that have since gone to another host.
      if (context.store.isShared && (await closedAs(client, owner)))
        throw failed('The workflow that asked for this has closed.');
      const id = { key: typeof key === 'string' ? `${key}.${hashOf(input)}` : key(input), owner, node };
      const reserve = (): void => void (node !== null && capacity.reserve(input.run, node, owner));
      return awaitOperation(operations.startOrJoin(context, id, (started) => step(started, input).finally(reserve)));
    });

  async function stopNode(context: RunContext, id: string): Promise<void> {
    await operations.stop((running) => running.run === context.run.id && running.node === id);
    await stopJobsOf(context, ({ node }) => node === id);
  }

  async function stopAndRelease(context: RunContext, { node }: NodeRef): Promise<void> {
    await stopNode(context, node);
    await withRetries(() => saveLeftovers(context, (id) => id === node));
    await withRetries(() => releaseWorkspaces(context, node));
  }

  const takeOverNode = activity(async (context, input: Parameters<Activities['claimHost']>[0]) => {
    const { node, hostEpoch, commit } = input;
    if (hostEpoch === 0) return;
    // This may be the same host that was lost, with its earlier agent still running.
    await stopAndRelease(context, input);
    await withRetries(() => requireCommits(context, commit ?? undefined));
    await withRetries(() => context.store.startHostEpoch(node, commit, hostEpoch));
  });

  return {
    readOutline: operation('outline', ({ plan }, input) => Promise.resolve(outlineOf(plan, input.plan, hashOf))),
    findTip: operation('tip', (context) => findTip(context, context.plan.base)),
    async claimHost(input) {
      await capacity.claim(input.run, input.node, callingWorkflow());
      await takeOverNode(input);
      return hostQueue(repo);
    },
    findHost: activity(() => Promise.resolve(hostQueue(repo))),
    implement: operation(implementKey, implement),
    reloadWork: operation('reload', async (context, input) => {
      await requireCommits(context, input.saved?.base, input.saved?.commit);
      return currentWork(context, unitOf(context, input.node), input);
    }),
    runChecks: operation(checksKey, async (context, input) => {
      await warmFirstNodes(context, input.next ?? [], input.commit);
      return input.fresh ? runEndChecks(context, input) : runChecks(context, input);
    }),
    review: operation(reviewKey, review),
    arbitrate: operation(arbitrationKey, arbitrate),
    buildCandidate: operation('candidate', buildCandidate),
    land: operation('land', land),
    stopAndSave: activity(async (context, { node }) => {
      await stopNode(context, node);
      await withRetries(() => saveInPlace(context, node));
    }),
    stopAndRelease: activity(stopAndRelease),
    // In both of these, the status is written on this host even if the accounts can't be pushed to a remote.
    saveSnapshot: activity((context, input) =>
      writeAccounts(context, input).finally(() => writeStatus(context, input.status)),
    ),
    closeRun: activity(async (context, input) => {
      await terminateStrayPhases(client, input.status);
      await operations.stop(({ run }) => run === input.run);
      await withRetries(() => writeAccounts(context, input)).finally(() =>
        withRetries(() => closeRun(context, input.status)),
      );
    }),
  };
}
