// What follows a call that gave no usable report. The rules are the same for every role.
import type { Tier } from '../../graph/model';
import { callerOf } from '../account';
import type { AgentFailure } from '../endings';
import { type Attempts, type Called, gate, type Halt, type Hold, union } from './work';

const MAX_RETRIES = 2;
const MAX_LOSSES = 5;
export const LONGEST_WAIT_MS = 24 * 3_600_000;
const LONGEST_BACKOFF_MS = 900_000;
/** With a fallback at work, nothing is won by trying the first agent again within seconds. */
const SHORTEST_HOLD_MS = 60_000;

/** `incomplete`: the call finished, but its report lacks something, such as answers. It is retried like a crash. */
export type RetryCause = AgentFailure | { kind: 'incomplete'; detail: string };

/** Without a `halt`, the call is made again at once: with a `hold`, to another agent of its chain. */
interface Recovery {
  attempts: Attempts;
  halt?: Halt;
  hold?: Hold;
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

const spentShare = ({ call, assignment }: Called): boolean =>
  assignment?.isShare === true && (call.usd ?? 0) >= (assignment.budgetUsd ?? Infinity);

/** The next call only goes on with this one. A fallback's does not count, since the first agent may take the next. */
export const pausedAtShare = (called: Called): boolean =>
  called.call.ending === 'over_budget' && spentShare(called) && !!called.conversation && !called.call.fallbackFor;

/** All that a reviewer or the arbiter was paid for is in its conversation, so one that stopped at the budget is kept. */
export function withUnfinished({ unfinished, ...attempts }: Attempts, called: Called, commit: string): Attempts {
  const { call, conversation } = called;
  if (call.ending !== 'over_budget' || !conversation) return attempts;
  return { ...attempts, unfinished: { ...conversation, agent: callerOf(call), commit } };
}

/** `who` is the subject of the sentence that a person will read, such as "The spec review". */
export function recover(attempts: Attempts, retryCause: RetryCause, who: string, called: Called): Recovery {
  const { call } = called;
  const what =
    retryCause.kind === 'over_budget' && spentShare(called)
      ? 'used up its share of the budget'
      : WHAT_HAPPENED[retryCause.kind];
  const cause = `${who} (${callerOf(call)}) ${what}${retryCause.detail && `: ${retryCause.detail}`}`;
  const { retries, losses } = attempts;
  const why = { cause, causeKind: retryCause.kind };
  switch (retryCause.kind) {
    case 'limit':
    case 'outage':
      return waitOut({ ...attempts, ...why }, retryCause, called);
    case 'no_credit':
      return afterNoCredit({ ...attempts, ...why }, cause, called);
    case 'no_login':
    case 'no_program':
    case 'writes_denied':
    case 'setup_failed':
      return { attempts: { retries, losses }, halt: gate('blocked', cause) };
    case 'lost':
    case 'over_budget': {
      // Spending a share is progress if files or a conversation keep it, and the budget bounds how often that can happen.
      const isKept = call.role === 'implement' || called.conversation !== undefined;
      if (spentShare(called) && isKept) return { attempts: { retries, losses, ...why } };
      if (losses < MAX_LOSSES) return { attempts: { retries, losses: losses + 1, ...why } };
      break;
    }
    default:
      if (retries < MAX_RETRIES) return { attempts: { retries: retries + 1, losses, ...why } };
  }
  return { attempts: { ...attempts, ...why }, halt: gate('blocked', `No attempt is left. ${cause}`) };
}

const chainCalled = ({ call, assignment }: Called): string[] => assignment?.agents ?? [callerOf(call)];

function holdOn(called: Called, reason: string, until: number): Hold {
  const [agent, agents] = [callerOf(called.call), chainCalled(called)];
  const fallback = agents[agents.indexOf(agent) + 1];
  return { agent, ...(called.call.name && { use: called.call.agent }), reason, until, ...(fallback && { fallback }) };
}

function waitOut(attempts: Attempts, failure: AgentFailure, called: Called): Recovery {
  const now = called.call.endedAt;
  const { since, times } = attempts.waiting ?? { since: now, times: 0 };
  if (now >= since + LONGEST_WAIT_MS) return { attempts, halt: gate('blocked', `After 24 hours: ${attempts.cause}`) };
  const hasFallback = chainCalled(called).length > 1;
  const backoff = now + Math.min(Math.max(5_000 * 3 ** times, hasFallback ? SHORTEST_HOLD_MS : 0), LONGEST_BACKOFF_MS);
  const reset =
    failure.kind === 'limit' && failure.resetsAt !== undefined && failure.resetsAt > now && failure.resetsAt;
  const reason = failure.kind === 'limit' ? 'rate or usage limit' : 'provider outage';
  const hold = holdOn(called, reason, Math.min(reset || backoff, since + LONGEST_WAIT_MS));
  const waited = { ...attempts, waiting: { since, times: times + 1 } };
  return hasFallback
    ? { attempts: waited, hold }
    : { attempts: waited, halt: { kind: 'wait', agent: hold.agent, hold } };
}

/** Credit does not come back by itself, so a person is asked once no agent of the chain has any. */
function afterNoCredit(attempts: Attempts, cause: string, called: Called): Recovery {
  const withoutCredit = union(attempts.withoutCredit ?? [], [callerOf(called.call)]);
  const agents = chainCalled(called);
  if (agents.some((agent) => !withoutCredit.includes(agent))) {
    const hold = holdOn(called, 'no credit', called.call.endedAt + LONGEST_BACKOFF_MS);
    return { attempts: { ...attempts, withoutCredit }, hold: { ...hold, noCredit: true } };
  }
  const others = agents.filter((agent) => agent !== callerOf(called.call));
  const question = others.length > 0 ? `${cause}\nNo credit either: ${others.join(', ')}.` : cause;
  return { attempts: { retries: attempts.retries, losses: attempts.losses }, halt: gate('blocked', question) };
}

const NO_FAULT_OF_THE_AGENT: Attempts['causeKind'][] = ['limit', 'outage', 'no_credit', 'over_budget', 'lost'];

/** Whether the last attempt failed by what the agent did, so that asking less of it may help. */
export const agentFellShort = ({ retries, causeKind }: Attempts): boolean =>
  retries > 0 && !NO_FAULT_OF_THE_AGENT.includes(causeKind);

/** The last attempt gets the top tier, a fresh conversation and the whole history. */
export const isLastAttempt = ({ retries }: Attempts): boolean => retries >= MAX_RETRIES;

export const TIER_ABOVE: Partial<Record<Tier, Tier>> = { fast: 'standard', standard: 'capable' };
