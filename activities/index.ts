// What one host does for the runs of its repository. Activities act and report; they decide nothing.
import type { Client } from '@temporalio/client';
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
import { closeRun } from './host/closing';
import { Contexts, needCommits, type OnPlan, type RunContext, type Surroundings, unitOf } from './host/context';
import { hashOf } from './host/hash';
import { type Errand, Errands, persist } from './host/errands';
import { follow, onBehalfOfRun } from './host/follow';
import { saveLeftovers } from './host/leftovers';
import { Places } from './host/places';
import { writeSnapshot } from './host/snapshots';
import { Turns } from './host/turns';
import { keepWatch } from './host/watch';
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
  /** The queue of a host that will take this node of a shared run. */
  claimHost(input: OnNode): Promise<string>;
  implement(input: ImplementInput): Promise<Implemented>;
  takeUp(input: OnNode & Whereabouts): Promise<Saved | undefined>;
  runChecks(input: ChecksOrder): Promise<CheckResult>;
  review(input: ReviewInput): Promise<Reviewed>;
  arbitrate(input: ArbitrationInput): Promise<Arbitrated>;
  buildCandidate(input: CandidateOrder): Promise<Candidate>;
  land(input: LandingOrder): Promise<TipFound | undefined>;
  /** Stops a node that was cut, and saves its work. */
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

async function writeAccounts({ run }: RunContext, { accounts }: Snapshot): Promise<void> {
  for (const [node, account] of accounts) await writeAccount(run, node, account);
}

export function createHost(options: Surroundings & { client: Client; maxNodes?: number }): Host {
  const contexts = new Contexts(options);
  const errands = new Errands(new Turns());
  const places = new Places(errands, options.maxNodes);

  /** An activity that is an errand, known by the key of its jobs or else by its whole input. */
  const errand =
    <Input extends OnPlan & { node?: string | null }, Result>(
      key: string | ((input: Input) => string),
      work: (errand: Errand, input: Input) => Promise<Result>,
    ) =>
    (input: Input): Promise<Result> =>
      onBehalfOfRun(contexts, input, (context, owner) => {
        const name = typeof key === 'string' ? `${key}.${hashOf(input)}` : key(input);
        return follow(errands.take(context, { key: name, owner, node: input.node ?? null }, (one) => work(one, input)));
      });

  const activities: Activities = {
    readOutline: errand('outline', ({ plan }, input) => Promise.resolve(outlineOf(plan, input.plan, hashOf))),
    findTip: errand('tip', (context) => findTip(context, context.plan.base)),
    async claimHost(input) {
      await onBehalfOfRun(contexts, input, () => Promise.resolve());
      places.claim(input.run, input.node);
      return hostQueue(options.repo);
    },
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
    setAside: (input) =>
      onBehalfOfRun(contexts, input, async (context) => {
        await errands.stop(({ run, node }) => run === input.run && node === input.node);
        await stopJobs(context.run, ({ node }) => node === input.node);
        await persist(() => saveLeftovers(context, (node) => node === input.node));
        await persist(() => freeDesks(context, input.node));
      }),
    saveSnapshot: (input) =>
      onBehalfOfRun(contexts, input, async (context) => {
        await writeAccounts(context, input);
        await writeSnapshot(context, input.status);
      }),
    closeRun: (input) =>
      onBehalfOfRun(contexts, input, async (context) => {
        await errands.stop(({ run }) => run === input.run);
        await persist(() => writeAccounts(context, input).then(() => closeRun(context, input.status)));
      }),
  };
  return { activities, keepWatch: (signal) => keepWatch({ ...options, contexts, errands }, signal) };
}
