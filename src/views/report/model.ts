// The report as one value: `--json` prints it, and the Markdown and the page are drawn from it.
import type { ManualCheck } from '../../graph/model';
import { unitsOf } from '../../graph/units';
import type { Account, CallRecord, TestChange } from '../../policy/account';
import { type Audit, auditOf } from '../../policy/audit';
import { type Deviation, deviationsOf } from '../../policy/deviations';
import { needsActivation, type Plan } from '../../policy/plan';
import { isoTime, type NodeStatus, type Status } from '../../policy/status';
import { endOf } from '../words';

export interface Report extends Omit<Status, 'nodes'> {
  /** What the plan set out to do. */
  outcome: string | null;
  /** The run that this one went on from. */
  from: string | null;
  /** The moment described: the run's end, or the time of writing. */
  as_of: string;
  /** Manual checks that were left for the end. */
  checklist: { node: string | null; check: string }[];
  deviations: Deviation[];
  nodes: ReportNode[];
  /** The account of the final checks and review. */
  final: AccountJson | null;
  audit: Audit;
}

export interface ReportNode extends NodeStatus {
  title: string | null;
  goal: string;
  depends_on: string[];
  /** It changed the tree, or may have, and no check proved it. */
  unchecked: boolean;
  /** Null: it was not worked in this run, or its evidence is under the node that it lands with. */
  evidence: AccountJson | null;
}

/** An `Account`, with its keys in snake case and its times in ISO 8601. */
export interface AccountJson extends Omit<
  Account,
  'rounds' | 'extraFiles' | 'testChanges' | 'delegationFailed' | 'calls' | 'autofixFailures'
> {
  fix_rounds: number;
  extra_files: string[];
  test_changes: TestChange[];
  delegation_failed: boolean;
  autofix_failures?: string[];
  calls: CallJson[];
}

export interface CallJson extends Omit<CallRecord, 'startedAt' | 'endedAt' | 'fallbackFor'> {
  fallback_for?: string;
  started_at: string;
  ended_at: string;
}

function accountJson(account: Account | undefined): AccountJson | null {
  if (!account) return null;
  const { rounds, extraFiles, testChanges, delegationFailed, autofixFailures, calls, ...rest } = account;
  return {
    ...rest,
    fix_rounds: rounds,
    extra_files: extraFiles,
    test_changes: testChanges,
    delegation_failed: delegationFailed,
    autofix_failures: autofixFailures,
    calls: calls.map(({ startedAt, endedAt, fallbackFor, ...call }) => ({
      ...call,
      fallback_for: fallbackFor,
      started_at: isoTime(startedAt),
      ended_at: isoTime(endedAt),
    })),
  };
}

const leftForEnd = (node: string | null, checks: ManualCheck[]): Report['checklist'] =>
  checks.filter(({ when }) => when === 'end').map(({ manual }) => ({ node, check: manual }));

/** `accounts` are by node, with the run's own under `run`. */
export function reportOf(status: Status, plan: Plan, accounts: ReadonlyMap<string, Account>, now: number): Report {
  const { graph } = plan;
  const { decisions, strategy } = status;
  const end = endOf(status, now);
  const planned = new Map(graph.nodes.map((node) => [node.id, node]));

  const nodes = status.nodes.map((node): ReportNode => {
    const { title, goalCondition, dependsOn, access } = planned.get(node.id)!;
    const checks = accounts.get(node.lands_with ?? node.id)?.checks;
    return {
      ...node,
      title: title ?? null,
      goal: goalCondition,
      depends_on: dependsOn,
      unchecked: node.state === 'done' && access === 'write' && checks?.length === 0,
      evidence: accountJson(accounts.get(node.id)),
    };
  });

  return {
    ...status,
    outcome: graph.project.outcome ?? null,
    from: plan.inherited?.from ?? null,
    as_of: isoTime(end),
    checklist: [
      ...nodes.flatMap(({ id, state }) => (state === 'done' ? leftForEnd(id, planned.get(id)!.manualChecks) : [])),
      ...leftForEnd(null, graph.manualChecks),
    ],
    deviations: deviationsOf({ planned: graph.nodes, nodes, decisions, accounts }),
    nodes,
    final: accountJson(accounts.get('run')),
    audit: auditOf({
      strategy,
      authority: plan.analysis.authority,
      units: unitsOf(graph),
      nodes,
      decisions,
      needsActivation: ({ members }) => needsActivation(plan, members),
      end,
    }),
  };
}
