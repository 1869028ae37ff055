// Who takes the next call, and how much it may spend.
import type { Budget } from '../../graph/model';
import { dollars, isSpent, remainder, spendOf } from '../cost';
import { type AgentChain, agentsIn } from '../outline';
import type { Assignment, Called, Halt, Work } from './work';

/** The run's limits on one node's calls. */
export interface Allowance {
  /** The caps, less what all others have spent. */
  budget: Budget;
  /** What the node may have spent in all, in dollars, before it must ask for a new share of the budget. */
  share?: number;
  heldAgents: string[];
}

/** The node's other calls: the dollars promised to those that run, and how many are about to start with this one. */
export interface OtherCalls {
  promised: number;
  starting: number;
}

const ALONE: OtherCalls = { promised: 0, starting: 0 };

/** The first agent of the chain that is not held back; or a wait, if all are or if there is nothing to spend. */
export function assign(
  chain: AgentChain,
  { budget, share, heldAgents }: Allowance,
  work: Work,
  now: number,
  others = ALONE,
): Assignment | Halt {
  const agents = agentsIn(chain);
  const held = [...heldAgents, ...(work.holds ?? []).flatMap(({ agent, until }) => (until > now ? agent : []))];
  const agent = agents.find((name) => !held.includes(name));
  const spend = spendOf(work.account.calls);
  const left = remainder(budget, spend);
  const budgetUsd =
    share === undefined || left.usd === undefined
      ? left.usd
      : dollars((Math.min(left.usd, share - spend.usd) - others.promised) / (1 + others.starting));
  if (agent === undefined || isSpent({ ...left, usd: budgetUsd }))
    return { kind: 'wait', agent: chain.agent, ...(chain.fallbacks && { fallbacks: chain.fallbacks }) };
  return { kind: 'call', agent, agents, budgetUsd, isShare: budgetUsd !== left.usd };
}

/** An activity knows only the kind of agent that it called, so its name and its place in the chain are added here. */
export function asAssigned<Result extends Called>(result: Result, assignment: Assignment): Result {
  const { agent, agents } = assignment;
  const call = {
    ...result.call,
    ...(agent !== result.call.agent && { name: agent }),
    ...(agent !== agents[0] && { fallbackFor: agents[0] }),
  };
  return { ...result, call, assignment };
}
