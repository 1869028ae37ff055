// What one host does for the runs of its repository. Activities act and report; they decide nothing.
import type { Client } from '@temporalio/client';
import { failed } from '../src/errors';
import type { Account } from '../src/policy/account';
import type { Outline } from '../src/policy/outline';
import { outlineOf } from '../src/policy/outline-of';
import type { Candidate } from '../src/policy/run/train';
import type { Status } from '../src/policy/status';
import { storedActivityName } from '../src/policy/stored-names';
import type { Arbitrated } from '../src/policy/work/disputes';
import type { Implemented } from '../src/policy/work/implement';
import type { WorkLocation } from '../src/policy/work/inputs';
import type { Reviewed } from '../src/policy/work/reviews';
import type { CheckResult, Saved } from '../src/policy/work/work';
import { writeAccount } from '../src/store/records';
import { hostQueue } from '../src/store/repository';
import { moveWork } from '../src/git/refs';
import { closeRun } from './steps/close';
import { Contexts, needCommits, type PlanRef, type RunContext, type Surroundings, unitOf } from './context';
import { hashOf } from '../src/os/hash';
import { type Operation, Operations, withRetries } from './operations';
import { caller, follow, onBehalfOfRun } from './attempt';
import { saveInPlace, saveLeftovers } from './steps/leftovers';
import { HostCapacity } from './capacity';
import { writeSnapshot } from './steps/status';
import { ResourceLocks } from '../src/jobs/resource-locks';
import { closedAs, endStrayPhases, reapOrphans } from '../src/worker/orphans';
import { checksKey, type ChecksInput, runChecks } from './steps/checks';
import { implement, type ImplementCall, implementKey } from './steps/implement';
import {
  buildCandidate,
  type CandidateInput,
  findTip,
  freeDesks,
  land,
  type LandingInput,
  type TipFound,
} from './steps/landing';
import { arbitrate, type ArbitrationCall, arbitrationKey, review, type ReviewCall, reviewKey } from './steps/review';
import { currentWork } from './steps/save-work';
import { stopJobs } from './steps/stop';
import { warmFirstNodes } from './steps/warm-up';

export type { PlanRef };
type OnNode = PlanRef & { node: string };

export interface Activities {
  readOutline(input: PlanRef): Promise<Outline>;
  /** The true tip, and all that has landed. */
  findTip(input: PlanRef): Promise<TipFound>;
  /** The queue of a host that will take this node of a shared run, from its last saved commit. */
  claimHost(input: OnNode & { hostEpoch: number; commit: string | null }): Promise<string>;
  /** The queue of any host. */
  findHost(input: PlanRef): Promise<string>;
  implement(input: ImplementCall): Promise<Implemented>;
  reloadWork(input: OnNode & WorkLocation): Promise<Saved | undefined>;
  runChecks(input: ChecksInput): Promise<CheckResult>;
  review(input: ReviewCall): Promise<Reviewed>;
  arbitrate(input: ArbitrationCall): Promise<Arbitrated>;
  buildCandidate(input: CandidateInput): Promise<Candidate>;
  land(input: LandingInput): Promise<TipFound | undefined>;
  /** Stops a node's jobs and saves its work. */
  stopAndSave(input: OnNode): Promise<void>;
  /** The same for a node that was cut, whose workspaces are then free. */
  stopAndRelease(input: OnNode): Promise<void>;
  saveSnapshot(input: Snapshot): Promise<void>;
  closeRun(input: Snapshot): Promise<void>;
}

/** A status, with the accounts that have changed since the last one. */
export type Snapshot = PlanRef & { status: Status; accounts: [node: string, Account][] };

export interface Host {
  activities: Activities;
  reapOrphans(signal: AbortSignal): Promise<void>;
}

async function writeAccounts({ run }: RunContext, { accounts, status }: Snapshot): Promise<void> {
  for (const [node, account] of accounts) await writeAccount(run, node, account, Date.parse(status.updated_at));
}

export function createHost(options: Surroundings & { client: Client; maxNodes?: number }): Host {
  const contexts = new Contexts(options);
  const operations = new Operations(new ResourceLocks());
  const places = new HostCapacity(operations, (workflow) => closedAs(options.client, workflow), options.maxNodes);

  /** An activity that is an errand, known by the key of its jobs or else by its whole input. */
  const operation =
    <Input extends PlanRef & { node?: string | null }, Result>(
      key: string | ((input: Input) => string),
      work: (operation: Operation, input: Input) => Promise<Result>,
    ) =>
    (input: Input): Promise<Result> =>
      onBehalfOfRun(contexts, input, async (context, owner) => {
        // A host that was frozen wakes with tasks in hand that have long since gone to another.
        if (context.run.record.remote !== undefined && (await closedAs(options.client, owner)))
          throw failed('The workflow that asked for this has closed.');
        const name = typeof key === 'string' ? `${key}.${hashOf(input)}` : key(input);
        const { run, node = null } = input;
        const keepPlace = (): void => void (node !== null && places.keep(run, node, owner));
        return follow(
          operations.take(context, { key: name, owner, node }, (one) => work(one, input).finally(keepPlace)),
        );
      });

  async function stopNode(context: RunContext, id: string): Promise<void> {
    await operations.stop(({ run, node }) => run === context.run.id && node === id);
    await stopJobs(context.run, ({ node }) => node === id);
  }

  async function stopAndRelease(context: RunContext, id: string): Promise<void> {
    await stopNode(context, id);
    await withRetries(() => saveLeftovers(context, (node) => node === id));
    await withRetries(() => freeDesks(context, id));
  }

  const activities: Activities = {
    readOutline: operation('outline', ({ plan }, input) => Promise.resolve(outlineOf(plan, input.plan, hashOf))),
    findTip: operation('tip', (context) => findTip(context, context.plan.base)),
    async claimHost({ node, hostEpoch, commit, ...on }) {
      await places.claim(on.run, node, caller());
      await onBehalfOfRun(contexts, on, async (context) => {
        if (hostEpoch === 0) return;
        // This may be the very host that was lost, with its earlier agent still at work.
        await stopAndRelease(context, node);
        await withRetries(() => needCommits(context, commit ?? undefined));
        await withRetries(() => moveWork(context.run.refs, node, commit, hostEpoch));
      });
      return hostQueue(options.repo);
    },
    findHost: (input) => onBehalfOfRun(contexts, input, () => Promise.resolve(hostQueue(options.repo))),
    implement: operation(implementKey, implement),
    reloadWork: operation('take-up', async (context, input) => {
      await needCommits(context, input.saved?.base, input.saved?.commit);
      return currentWork(context, unitOf(context, input.node), input);
    }),
    runChecks: operation(checksKey, async (context, order) => {
      await warmFirstNodes(context, order.next ?? [], order.commit);
      return runChecks(context, order);
    }),
    review: operation(reviewKey, review),
    arbitrate: operation(arbitrationKey, arbitrate),
    buildCandidate: operation('candidate', buildCandidate),
    land: operation('land', land),
    stopAndSave: (input) =>
      onBehalfOfRun(contexts, input, async (context) => {
        await stopNode(context, input.node);
        await withRetries(() => saveInPlace(context, input.node));
      }),
    stopAndRelease: (input) => onBehalfOfRun(contexts, input, (context) => stopAndRelease(context, input.node)),
    saveSnapshot: (input) =>
      // With the remote out of reach, the status can at least be read here.
      onBehalfOfRun(contexts, input, (context) =>
        writeAccounts(context, input).finally(() => writeSnapshot(context, input.status)),
      ),
    closeRun: (input) =>
      onBehalfOfRun(contexts, input, async (context) => {
        await endStrayPhases(options.client, input.status);
        await operations.stop(({ run }) => run === input.run);
        // With the remote out of reach, the run still ends as it did.
        await withRetries(() => writeAccounts(context, input)).finally(() =>
          withRetries(() => closeRun(context, input.status)),
        );
      }),
  };
  const stored = Object.entries(activities).map(([name, activity]) => [storedActivityName(name), activity]);
  return {
    activities: Object.fromEntries(stored) as Activities,
    reapOrphans: (signal) => reapOrphans({ ...options, contexts, operations }, signal),
  };
}
