// The activities that workflows call. Each runs a step from ./steps and reports what happened. None decides anything.
import { Context } from '@temporalio/activity';
import type { Client } from '@temporalio/client';
import { failed } from '../src/errors';
import { hashOf } from '../src/os/hash';
import type { Outline } from '../src/policy/outline';
import { outlineOf } from '../src/policy/outline-of';
import type { Candidate } from '../src/policy/run/train';
import { hasEnded } from '../src/policy/status';
import type { Arbitrated } from '../src/policy/work/disputes';
import type { Implemented } from '../src/policy/work/implement';
import type { WorkLocation } from '../src/policy/work/inputs';
import type { MessageVerdict } from '../src/policy/work/message';
import type { Reviewed } from '../src/policy/work/reviews';
import type { CheckResult, Saved } from '../src/policy/work/work';
import type { Repository } from '../src/store/repository';
import { localStatus, type Run } from '../src/store/runs';
import { servedPort } from '../src/store/served';
import { closedAs, ignoreClosed, terminateStrays } from '../src/temporal/closed-workflows';
import { hostQueue } from '../src/temporal/queues';
import { awaitOperation, callingWorkflow, runAttempt } from './attempt';
import { type HostCapacity, hostRefusal } from './capacity';
import { type PlanRef, requireCommits, type RunContext, stopJobsOf, unitOf } from './context';
import type { Operation, Operations } from './operations';
import { withRetries } from './retries';
import { type AdditionsInput, addNodes } from './steps/add-nodes';
import { checkMessage, type MessageInput, messageKey } from './steps/check-message';
import { type ChecksInput, checksKey, runChecks } from './steps/checks';
import { closeRun } from './steps/close';
import { runEndChecks } from './steps/end-checks';
import { implement, type ImplementCall, implementKey, interrupt } from './steps/implement';
import { buildCandidate, type CandidateInput, findTip, land, type LandingInput, type TipFound } from './steps/landing';
import { releaseWorkspaces } from './steps/leases';
import { saveInPlace, saveLeftovers } from './steps/leftovers';
import { arbitrate, type ArbitrationCall, arbitrationKey, review, type ReviewCall, reviewKey } from './steps/review';
import { reloadWork } from './steps/save-work';
import { type Snapshot, writeAccounts, writeStatus } from './steps/status';
import { warmFirstNodes } from './steps/warm-up';

export type { PlanRef, Snapshot };
type NodeRef = PlanRef & { node: string };

export interface Activities {
  readOutline(input: PlanRef): Promise<Outline>;
  addNodes(input: AdditionsInput): Promise<Outline>;
  /** The tip as git has it, and all that has landed. */
  findTip(input: PlanRef): Promise<TipFound>;
  /** The queue of a host that will take this node of a shared run, from its last saved commit. */
  claimHost(input: NodeRef & { hostEpoch: number; commit: string | null }): Promise<string>;
  /** The queue of any host. */
  findHost(input: PlanRef): Promise<string>;
  implement(input: ImplementCall): Promise<Implemented>;
  /** Stops the agent of that call, which then returns as `lost`. */
  interrupt(input: ImplementCall): Promise<void>;
  /** Saves the node's work again, with any edits that a person made in its workspace. */
  reloadWork(input: NodeRef & WorkLocation): Promise<Saved | undefined>;
  runChecks(input: ChecksInput): Promise<CheckResult>;
  checkMessage(input: MessageInput): Promise<MessageVerdict>;
  review(input: ReviewCall): Promise<Reviewed>;
  arbitrate(input: ArbitrationCall): Promise<Arbitrated>;
  buildCandidate(input: CandidateInput): Promise<Candidate>;
  land(input: LandingInput): Promise<TipFound | undefined>;
  /** Stops a node's jobs and saves its work. */
  stopAndSave(input: NodeRef): Promise<void>;
  /** The same for a node that will not go on here, whose workspaces are then released. */
  stopAndRelease(input: NodeRef): Promise<void>;
  /** With a gate open, it gives the port of `execgraph serve`, which a workflow can't read. */
  saveSnapshot(input: Snapshot): Promise<{ port?: number } | undefined>;
  closeRun(input: Snapshot): Promise<void>;
}

/** What activities need from the worker. src/worker/memory.ts provides it. */
export interface HostDeps {
  repo: Repository;
  client: Client;
  operations: Operations;
  capacity: HostCapacity;
  environments: {
    has(run: Run): Promise<boolean>;
    waitFor(run: Run, signal: AbortSignal): Promise<void>;
  };
  /** With no error, it takes the note back. */
  noteUnsavedStatus(run: string, error?: unknown): Promise<void>;
  openRun(ref: PlanRef): Promise<RunContext>;
}

export function createActivities(host: HostDeps): Activities {
  const { repo, client, operations, capacity, environments } = host;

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

  /** An operation that runs jobs, makes commits or may push them, and so waits if the run's environment is lost. */
  const inEnvironment: typeof operation = (key, step) => {
    const run = operation(key, step);
    return async (input) => {
      await activity((context) => environments.waitFor(context.run, Context.current().cancellationSignal))(input);
      return run(input);
    };
  };

  /** Temporal offers the work to any host again. */
  const requireEnvironment = async (input: PlanRef): Promise<void> => {
    if (!(await activity(({ run }) => environments.has(run))(input)))
      throw hostRefusal("This host lacks the run's environment.");
  };

  async function stopNode(context: RunContext, id: string): Promise<void> {
    await operations.stop((running) => running.run === context.run.id && running.node === id);
    await stopJobsOf(context, ({ node }) => node === id);
  }

  async function stopAndRelease(context: RunContext, { node }: NodeRef): Promise<void> {
    await stopNode(context, node);
    await withRetries(() => saveLeftovers(context, (id) => id === node));
    await withRetries(() => releaseWorkspaces(context, node));
  }

  const claimNode = activity(async (context, input: Parameters<Activities['claimHost']>[0]): Promise<string> => {
    const { node, hostEpoch, commit } = input;
    // After a reset in Temporal, the workflow has forgotten the host on which the node's agent may still live.
    const { queue } = await withRetries(() => context.store.claimNode(node, { queue: hostQueue(repo), hostEpoch }));
    if (hostEpoch === 0 || queue !== hostQueue(repo)) return queue;
    // This may be the same host that was lost, with its earlier agent still running.
    await stopAndRelease(context, input);
    await withRetries(() => requireCommits(context, commit ?? undefined));
    await withRetries(() => context.store.startHostEpoch(node, commit, hostEpoch));
    return queue;
  });

  // Here and in `closeRun`, the status is written on this host even if the accounts can't be pushed to a remote.
  const saveSnapshot = activity(async (context, input: Snapshot) => {
    // A reset in Temporal can bring a phase back just as its run ends. It must not make that run look open.
    const isPhase = callingWorkflow() !== context.plan.workflowId;
    if (isPhase && hasEnded(localStatus(context.run) ?? input.status))
      return void (await client.workflow
        .getHandle(callingWorkflow())
        .terminate('Its run has ended.')
        .catch(ignoreClosed));
    await writeAccounts(context, input).finally(() => writeStatus(context, input.status));
    return input.status.gates.length > 0 ? { port: servedPort(context.run.repo) } : undefined;
  });

  return {
    readOutline: operation('outline', ({ plan }, input) => Promise.resolve(outlineOf(plan, input.plan, hashOf))),
    addNodes: inEnvironment('add-nodes', addNodes),
    findTip: operation('tip', (context) => findTip(context, context.plan.base)),
    async claimHost(input) {
      await requireEnvironment(input);
      await capacity.claim(input.run, input.node, callingWorkflow());
      return claimNode(input);
    },
    findHost: (input) => requireEnvironment(input).then(() => hostQueue(repo)),
    implement: inEnvironment(implementKey, implement),
    interrupt: activity(interrupt),
    reloadWork: inEnvironment('reload', async (context, input) => {
      await requireCommits(context, input.saved?.base, input.saved?.commit);
      return reloadWork(context, unitOf(context, input.node), input);
    }),
    runChecks: inEnvironment(checksKey, async (context, input) => {
      await warmFirstNodes(context, input.next ?? [], input.commit);
      return input.fresh ? runEndChecks(context, input) : runChecks(context, input);
    }),
    checkMessage: inEnvironment(messageKey, checkMessage),
    review: inEnvironment(reviewKey, review),
    arbitrate: inEnvironment(arbitrationKey, arbitrate),
    buildCandidate: inEnvironment('candidate', buildCandidate),
    land: inEnvironment('land', land),
    stopAndSave: activity(async (context, { node }) => {
      await stopNode(context, node);
      await withRetries(() => saveInPlace(context, node));
    }),
    stopAndRelease: activity(stopAndRelease),
    saveSnapshot: (input) =>
      saveSnapshot(input).then(
        (served) => host.noteUnsavedStatus(input.run).then(() => served),
        (error: unknown) => host.noteUnsavedStatus(input.run, error).then(() => Promise.reject(error as Error)),
      ),
    closeRun: activity(async (context, input) => {
      await terminateStrays(client, input.status, operations.ownersIn(input.run));
      await operations.stop(({ run }) => run === input.run);
      await withRetries(() => writeAccounts(context, input)).finally(() =>
        withRetries(() => closeRun(context, input.status)),
      );
    }),
  };
}
