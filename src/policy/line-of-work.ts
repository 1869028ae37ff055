// Runs joined by `--from`, `sync`, `followup` or `redo` are one line of work, with one account.
import { unitsOf } from '../graph/units';
import { type Account, joined, latestCopies, pastAssumptionsOf, type SettledFinding } from './account';
import { type Audit, auditOf } from './audit';
import { dollars } from './cost';
import { needsActivation, type Plan } from './plan';
import type { Cost, NodeStatus, Status } from './status';

/** All that is stored of one run. */
export interface RunRecords {
  status: Status;
  /** The plan in force, and by their hashes those that it replaced. */
  plan: Plan;
  earlierPlans?: ReadonlyMap<string, Plan>;
  /** By node, with the run's own under `run`. */
  accounts: ReadonlyMap<string, Account>;
}

export type StartedBy = 'run' | 'from' | 'sync' | 'followup' | 'redo';

export function startedBy({ inherited }: Plan): StartedBy {
  if (!inherited) return 'run';
  // A run that goes on from an unfinished `sync` has finished work too, but only `sync` leaves the earlier base.
  const isSync = inherited.origin === undefined && inherited.work.some(({ finished }) => finished);
  return inherited.request?.action ?? (isSync ? 'sync' : 'from');
}

export function totalCost(costs: Cost[]): Cost {
  const called = costs.filter(({ calls }) => calls > 0);
  const known = (unit: 'usd' | 'tokens'): number[] => called.flatMap((cost) => cost[unit] ?? []);
  const total = (amounts: number[]): number | null =>
    amounts.length > 0 ? dollars(amounts.reduce((sum, amount) => sum + amount)) : null;
  const [usd, tokens] = [known('usd'), known('tokens')];
  return {
    usd: total(usd),
    tokens: total(tokens),
    calls: called.reduce((sum, { calls }) => sum + calls, 0),
    partial:
      called.some(({ partial }) => partial) || [usd, tokens].some(({ length }) => length > 0 && length < called.length),
  };
}

/** A run has a copy of the account of each node that was done before it. Only what it did itself counts here. */
const ownAccounts = ({ status, accounts }: RunRecords): [string, Account][] =>
  [...status.nodes.filter(({ spans }) => spans.length > 0).map(({ id }) => id), 'run'].flatMap((id) => {
    const account = accounts.get(id);
    return account ? [[id, account]] : [];
  });

function followedBy(before: Account, now: Account): Account {
  const isJudgedAgain = now.calls.some(({ role, ending }) => role === 'review' && ending === 'finished');
  const isRestated = ({ claim }: SettledFinding): boolean => now.findings.some((one) => one.claim === claim);
  const past = before.findings
    .filter((finding) => !isRestated(finding))
    .map((finding): SettledFinding =>
      finding.fate === 'open' && isJudgedAgain ? { ...finding, fate: 'fixed' } : finding,
    );
  const list = (key: 'fixes' | 'handEdits'): string[] | undefined =>
    before[key] || now[key] ? [...(before[key] ?? []), ...(now[key] ?? [])] : undefined;
  return {
    ...now,
    calls: [...before.calls, ...now.calls],
    rounds: before.rounds + now.rounds,
    fixes: list('fixes'),
    handEdits: list('handEdits'),
    editedCopies: latestCopies(before.editedCopies, now.editedCopies),
    pastAssumptions: pastAssumptionsOf([before.pastAssumptions, now.pastAssumptions], now.assumptions),
    delegationFailed: before.delegationFailed || now.delegationFailed,
    flakes: joined(before.flakes, now.flakes),
    findings: [...past, ...now.findings],
    notes: joined(before.notes, now.notes),
  };
}

/** Each node's latest account, with the calls, rounds and findings of all runs. `runs` are oldest first. */
export function joinedAccounts(runs: RunRecords[]): Map<string, Account> {
  const own = new Map<string, Account>();
  for (const [id, account] of runs.flatMap(ownAccounts)) {
    const before = own.get(id);
    own.set(id, before ? followedBy(before, account) : account);
  }
  return new Map([...runs.flatMap(({ accounts }) => [...accounts]), ...own]);
}

/** The last run's nodes, each with its time and cost in all runs. */
export function joinedNodes(runs: RunRecords[]): NodeStatus[] {
  const byRun = runs.map(({ status }) => new Map(status.nodes.map((node) => [node.id, node])));
  return (runs.at(-1)?.status.nodes ?? []).map((node) => {
    const all = byRun.flatMap((nodes) => nodes.get(node.id) ?? []);
    return { ...node, cost: totalCost(all.map(({ cost }) => cost)), spans: all.flatMap(({ spans }) => spans) };
  });
}

export interface AuditPeriod extends Audit {
  run: string;
  plan: string;
  from: string;
}

/** One for each plan that was in force. No node is active when one takes over from another. */
export function auditPeriods({ status, plan: last, earlierPlans }: RunRecords, end: number): AuditPeriod[] {
  const changes = status.plan_changes ?? [];
  const starts = [{ to: changes[0]?.from ?? status.plan, at: status.started_at }, ...changes];
  return starts.map(({ to: hash, at: from }, position) => {
    const plan = earlierPlans?.get(hash) ?? last;
    const until = starts[position + 1]?.at;
    const within = ([began]: NodeStatus['spans'][number]): boolean =>
      (position === 0 || began >= from) && (until === undefined || began < until);
    const audit = auditOf({
      strategy: changes.length > 0 ? plan.analysis.strategy : status.strategy,
      authority: plan.analysis.authority,
      units: unitsOf(plan.graph),
      nodes: status.nodes.map(({ id, spans }) => ({ id, spans: spans.filter(within) })),
      decisions: status.decisions.filter(
        ({ action, at }) => action !== 'replan' || (at > from && (until === undefined || at < until)),
      ),
      needsActivation: ({ members }) => needsActivation(plan, members),
      end,
    });
    return { ...audit, run: status.run, plan: hash, from };
  });
}

/** The strategy and the authority are the last period's. */
export const totalAudit = (periods: Audit[]): Audit =>
  periods
    .map(({ strategy, authority, peak, work_ms, elapsed_ms, overlaps, differences }): Audit => {
      return { strategy, authority, peak, work_ms, elapsed_ms, overlaps, differences };
    })
    .reduce((sum, next) => ({
      ...next,
      peak: Math.max(sum.peak, next.peak),
      work_ms: sum.work_ms + next.work_ms,
      elapsed_ms: sum.elapsed_ms + next.elapsed_ms,
      overlaps: joined(sum.overlaps, next.overlaps),
      differences: [...sum.differences, ...next.differences],
    }));
