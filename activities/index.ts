// What one host does for the runs of its repository. Activities act and report; they decide nothing.
import type { Client } from '@temporalio/client';
import { failed } from '../src/errors';
import type { Account } from '../src/policy/account';
import type { Outline } from '../src/policy/outline';
import { outlineOf } from '../src/policy/outline-of';
import type { Candidate } from '../src/policy/run/train';
import type { Status } from '../src/policy/status';
import type { Arbitrated } from '../src/policy/work/disputes';
import type { Implemented } from '../src/policy/work/implement';
import type { Whereabouts } from '../src/policy/work/orders';
import type { Reviewed } from '../src/policy/work/reviews';
import type { CheckResult, Saved } from '../src/policy/work/work';
import { writeAccount } from '../src/services/records';
import { hostQueue } from '../src/services/repository';
import { moveWork } from './git/refs';
import { closeRun } from './host/closing';
import { Contexts, needCommits, type OnPlan, type RunContext, type Surroundings, unitOf } from './host/context';
import { hashOf } from './host/hash';
import { type Errand, Errands, persist } from './host/errands';
import { caller, follow, onBehalfOfRun } from './host/follow';
import { saveInPlace, saveLeftovers } from './host/leftovers';
import { Places } from './host/places';
import { writeSnapshot } from './host/snapshots';
import { Turns } from './host/turns';
import { closedAs, endStrayPhases, keepWatch } from './host/watch';
import { checksKey, type ChecksOrder, runChecks } from './steps/checks';
import { implement, type ImplementInput, implementKey } from './steps/implement';
import {
  buildCandidate,
  type CandidateOrder,
  findTip,
  freeDesks,
  land,
  type LandingOrder,
  type TipFound,
} from './steps/landing';
import { arbitrate, type ArbitrationInput, arbitrationKey, review, type ReviewInput, reviewKey } from './steps/review';
import { currentWork } from './steps/save';
import { stopJobs } from './steps/stop';
import { warmFirstNodes } from './steps/warm';

export type { OnPlan };
type OnNode = OnPlan & { node: string };

export interface Activities {
  readOutline(input: OnPlan): Promise<Outline>;
  /** The true tip, and all that has landed. */
  findTip(input: OnPlan): Promise<TipFound>;
  /** The queue of a host that will take this node of a shared run, from its last saved commit. */
  claimHost(input: OnNode & { moves: number; commit: string | null }): Promise<string>;
  /** The queue of any host. */
  findHost(input: OnPlan): Promise<string>;
  implement(input: ImplementInput): Promise<Implemented>;
  takeUp(input: OnNode & Whereabouts): Promise<Saved | undefined>;
  runChecks(input: ChecksOrder): Promise<CheckResult>;
  review(input: ReviewInput): Promise<Reviewed>;
  arbitrate(input: ArbitrationInput): Promise<Arbitrated>;
  buildCandidate(input: CandidateOrder): Promise<Candidate>;
  land(input: LandingOrder): Promise<TipFound | undefined>;
  /** Stops a node's jobs and saves its work. */
  secure(input: OnNode): Promise<void>;
  /** The same for a node that was cut, whose workspaces are then free. */
  setAside(input: OnNode): Promise<void>;
  saveSnapshot(input: Snapshot): Promise<void>;
  closeRun(input: Snapshot): Promise<void>;
}

/** A status, with the accounts that have changed since the last one. */
export type Snapshot = OnPlan & { status: Status; accounts: [node: string, Account][] };

export interface Host {
  activities: Activities;
  keepWatch(signal: AbortSignal): Promise<void>;
}

async function writeAccounts({ run }: RunContext, { accounts, status }: Snapshot): Promise<void> {
  for (const [node, account] of accounts) await writeAccount(run, node, account, Date.parse(status.updated_at));
}

export function createHost(options: Surroundings & { client: Client; maxNodes?: number }): Host {
  const contexts = new Contexts(options);
  const errands = new Errands(new Turns());
  const places = new Places(errands, (workflow) => closedAs(options.client, workflow), options.maxNodes);

  /** An activity that is an errand, known by the key of its jobs or else by its whole input. */
  const errand =
    <Input extends OnPlan & { node?: string | null }, Result>(
      key: string | ((input: Input) => string),
      work: (errand: Errand, input: Input) => Promise<Result>,
    ) =>
    (input: Input): Promise<Result> =>
      onBehalfOfRun(contexts, input, async (context, owner) => {
        // A host that was frozen wakes with tasks in hand that have long since gone to another.
        if (context.run.record.remote !== undefined && (await closedAs(options.client, owner)))
          throw failed('The workflow that asked for this has closed.');
        const name = typeof key === 'string' ? `${key}.${hashOf(input)}` : key(input);
        const { run, node = null } = input;
        const keepPlace = (): void => void (node !== null && places.keep(run, node, owner));
        return follow(errands.take(context, { key: name, owner, node }, (one) => work(one, input).finally(keepPlace)));
      });

  async function stopNode(context: RunContext, id: string): Promise<void> {
    await errands.stop(({ run, node }) => run === context.run.id && node === id);
    await stopJobs(context.run, ({ node }) => node === id);
  }

  async function setAside(context: RunContext, id: string): Promise<void> {
    await stopNode(context, id);
    await persist(() => saveLeftovers(context, (node) => node === id));
    await persist(() => freeDesks(context, id));
  }

  const activities: Activities = {
    readOutline: errand('outline', ({ plan }, input) => Promise.resolve(outlineOf(plan, input.plan, hashOf))),
    findTip: errand('tip', (context) => findTip(context, context.plan.base)),
    async claimHost({ node, moves, commit, ...on }) {
      await places.claim(on.run, node, caller());
      await onBehalfOfRun(contexts, on, async (context) => {
        if (moves === 0) return;
        // This may be the very host that was lost, with its earlier agent still at work.
        await setAside(context, node);
        await persist(() => needCommits(context, commit ?? undefined));
        await persist(() => moveWork(context.run.refs, node, commit, moves));
      });
      return hostQueue(options.repo);
    },
    findHost: (input) => onBehalfOfRun(contexts, input, () => Promise.resolve(hostQueue(options.repo))),
    implement: errand(implementKey, implement),
    takeUp: errand('take-up', async (context, input) => {
      await needCommits(context, input.saved?.base, input.saved?.commit);
      return currentWork(context, unitOf(context, input.node), input);
    }),
    runChecks: errand(checksKey, async (context, order) => {
      await warmFirstNodes(context, order.next ?? [], order.commit);
      return runChecks(context, order);
    }),
    review: errand(reviewKey, review),
    arbitrate: errand(arbitrationKey, arbitrate),
    buildCandidate: errand('candidate', buildCandidate),
    land: errand('land', land),
    secure: (input) =>
      onBehalfOfRun(contexts, input, async (context) => {
        await stopNode(context, input.node);
        await persist(() => saveInPlace(context, input.node));
      }),
    setAside: (input) => onBehalfOfRun(contexts, input, (context) => setAside(context, input.node)),
    saveSnapshot: (input) =>
      // With the remote out of reach, the status can at least be read here.
      onBehalfOfRun(contexts, input, (context) =>
        writeAccounts(context, input).finally(() => writeSnapshot(context, input.status)),
      ),
    closeRun: (input) =>
      onBehalfOfRun(contexts, input, async (context) => {
        await endStrayPhases(options.client, input.status);
        await errands.stop(({ run }) => run === input.run);
        // With the remote out of reach, the run still ends as it did.
        await persist(() => writeAccounts(context, input)).finally(() =>
          persist(() => closeRun(context, input.status)),
        );
      }),
  };
  return { activities, keepWatch: (signal) => keepWatch({ ...options, contexts, errands }, signal) };
}
