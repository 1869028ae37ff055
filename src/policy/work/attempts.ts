// What follows a call that gave no usable report. The rules are the same for every role.
import type { Budget, Tier } from '../../graph/model';
import type { CallRecord } from '../account';
import { isSpent, remainder, spendOf } from '../cost';
import type { AgentFailure } from '../endings';
import { type Attempts, gate, type Halt, type Work } from './work';

const MAX_RETRIES = 2;
const MAX_LOSSES = 5;
const LONGEST_WAIT_MS = 24 * 3_600_000;

/** `incomplete`: the call finished, but its report lacks something, such as answers. It is retried like a crash. */
export type RetryCause = AgentFailure | { kind: 'incomplete'; detail: string };

/** Without a `halt`, the call is made again at once. */
interface Recovery {
  attempts: Attempts;
  halt?: Halt;
}

const WHAT_HAPPENED: Record<RetryCause['kind'], string> = {
  died: 'died',
  timed_out: 'timed out',
  silent: 'was silent for too long',
  invalid_report: 'gave no valid report',
  incomplete: 'fell short',
  lost: 'was interrupted',
  limit: 'reached a rate or usage limit',
  outage: 'could not reach its provider',
  no_login: 'is not logged in',
  no_credit: 'has no credit',
  no_program: 'could not be started',
  writes_denied: 'was denied permission to write',
  setup_failed: 'has no workspace, because the setup failed',
  over_budget: 'stopped at the budget',
};

/** `who` is the subject of the sentence that a person will read, such as "The spec review". */
export function recover(attempts: Attempts, retryCause: RetryCause, who: string, call: CallRecord): Recovery {
  const cause = `${who} (${call.agent}) ${WHAT_HAPPENED[retryCause.kind]}${retryCause.detail && `: ${retryCause.detail}`}`;
  const { retries, losses } = attempts;
  switch (retryCause.kind) {
    case 'limit':
    case 'outage':
      return waitOut({ ...attempts, cause }, retryCause, call);
    case 'no_login':
    case 'no_credit':
    case 'no_program':
    case 'writes_denied':
    case 'setup_failed':
      return { attempts: { retries, losses }, halt: gate('blocked', cause) };
    case 'lost':
    case 'over_budget':
      if (losses < MAX_LOSSES) return { attempts: { retries, losses: losses + 1, cause } };
      break;
    default:
      if (retries < MAX_RETRIES) return { attempts: { retries: retries + 1, losses, cause } };
  }
  return { attempts: { ...attempts, cause }, halt: gate('blocked', `No attempt is left. ${cause}`) };
}

function waitOut(attempts: Attempts, failure: AgentFailure, { agent, endedAt: now }: CallRecord): Recovery {
  const { since, times } = attempts.waiting ?? { since: now, times: 0 };
  if (now >= since + LONGEST_WAIT_MS) return { attempts, halt: gate('blocked', `After 24 hours: ${attempts.cause}`) };
  const backoff = now + Math.min(5_000 * 3 ** times, 900_000);
  const reset =
    failure.kind === 'limit' && failure.resetsAt !== undefined && failure.resetsAt > now && failure.resetsAt;
  const until = Math.min(reset || backoff, since + LONGEST_WAIT_MS);
  const reason = failure.kind === 'limit' ? 'rate or usage limit' : 'provider outage';
  return {
    attempts: { ...attempts, waiting: { since, times: times + 1 } },
    halt: { kind: 'wait', agent, hold: { agent, reason, until } },
  };
}

/** The last attempt gets the top tier, a fresh conversation and the whole history. */
export const isLastAttempt = ({ retries }: Attempts): boolean => retries >= MAX_RETRIES;

export const TIER_ABOVE: Partial<Record<Tier, Tier>> = { fast: 'standard', standard: 'capable' };

/** The run's limits on one node's calls. */
export interface Allowance {
  /** The caps, less what all others have spent. */
  budget: Budget;
  heldAgents: string[];
}

export const budgetLeft = ({ budget }: Allowance, work: Work): Budget => remainder(budget, spendOf(work.account.calls));

export const waitBeforeCall = (allowance: Allowance, work: Work, agent: string): Halt | undefined =>
  allowance.heldAgents.includes(agent) || isSpent(budgetLeft(allowance, work)) ? { kind: 'wait', agent } : undefined;
