// The report as one value: `--json` prints it, and the Markdown and the page are drawn from it.
import type { ManualCheck } from '../../graph/model';
import { type Account, type CallRecord, joined, type TestChange } from '../../policy/account';
import type { Audit } from '../../policy/audit';
import { type Deviation, deviationsOf } from '../../policy/deviations';
import {
  type AuditPeriod,
  auditPeriods,
  joinedAccounts,
  joinedNodes,
  type RunRecords,
  type StartedBy,
  startedBy,
  totalAudit,
  totalCost,
} from '../../policy/line-of-work';
import { itemAt } from '../../policy/outline';
import { changeAtStart, replansOf } from '../../policy/plan-changes';
import { isoTime, type NodeStatus, type Receipt, type Status } from '../../policy/status';
import { endOf } from '../words';

/** What only the repository can tell. */
export interface BranchFacts {
  /** The branch lacks commits that have landed. */
  branch_lags: boolean;
  /** Commits on the branch that no run made, and so none checked. */
  unchecked_commits: string[];
  /** The same on the branches of earlier runs, which this branch lacks. */
  left_commits: string[];
}

export interface ReportRun extends Pick<
  Status,
  'run' | 'state' | 'branch' | 'base' | 'tip' | 'started_at' | 'ended_at' | 'cost'
> {
  started_by: StartedBy;
}

/** Its nodes, decisions, deviations, audit and cost cover every one of `runs`. The rest is the last run's. */
export interface Report extends Omit<Status, 'nodes'>, BranchFacts {
  /** What the plan set out to do. */
  outcome: string | null;
  /** The run that this one went on from. */
  from: string | null;
  /** The runs of this line of work, oldest first. */
  runs: ReportRun[];
  /** An earlier run whose records this repository lacks, so that the account starts after it. */
  missing_run?: string;
  /** Nodes of earlier runs that never landed, and that `sync` or `redo` left out. */
  left_out: string[];
  /** The calls for nodes that the last run does not have. */
  other_calls: CallJson[];
  decisions: (Receipt & { run: string })[];
  /** The moment described: the run's end, or the time of writing. */
  as_of: string;
  /** Manual checks that were left for the end. */
  checklist: { node: string | null; check: string }[];
  deviations: Deviation[];
  nodes: ReportNode[];
  /** The account of the final checks and review. */
  final: AccountJson | null;
  audit: Audit & { periods: AuditPeriod[] };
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
  | 'rounds'
  | 'extraFiles'
  | 'testChanges'
  | 'delegationFailed'
  | 'calls'
  | 'autofixFailures'
  | 'handEdits'
  | 'pastAssumptions'
  | 'editedCopies'
> {
  fix_rounds: number;
  extra_files: string[];
  test_changes: TestChange[];
  delegation_failed: boolean;
  autofix_failures?: string[];
  hand_edits?: string[];
  past_assumptions?: string[];
  edited_copies?: Account['editedCopies'];
  calls: CallJson[];
}

export interface CallJson extends Omit<CallRecord, 'startedAt' | 'endedAt' | 'fallbackFor'> {
  fallback_for?: string;
  started_at: string;
  ended_at: string;
}

const callJson = ({ startedAt, endedAt, fallbackFor, ...call }: CallRecord): CallJson => ({
  ...call,
  fallback_for: fallbackFor,
  started_at: isoTime(startedAt),
  ended_at: isoTime(endedAt),
});

export function accountJson(whole: Account | undefined): AccountJson | null {
  if (!whole) return null;
  const { pastAssumptions, editedCopies, ...account } = whole;
  const { rounds, extraFiles, testChanges, delegationFailed, autofixFailures, handEdits, calls, ...rest } = account;
  return {
    ...rest,
    fix_rounds: rounds,
    extra_files: extraFiles,
    test_changes: testChanges,
    delegation_failed: delegationFailed,
    autofix_failures: autofixFailures,
    hand_edits: handEdits,
    past_assumptions: pastAssumptions,
    edited_copies: editedCopies,
    calls: calls.map(callJson),
  };
}

const leftForEnd = (node: string | null, checks: ManualCheck[]): Report['checklist'] =>
  checks.filter(({ when }) => when === 'end').map(({ manual }) => ({ node, check: manual }));

function deviationsIn(runs: RunRecords[]): Deviation[] {
  return runs.flatMap((records, position) => {
    const { status, plan, accounts } = records;
    const before = runs[position - 1];
    const known = new Set(runs.slice(0, position).flatMap((earlier) => earlier.plan.graph.nodes.map(({ id }) => id)));
    // A node that an earlier run added is among that run's deviations.
    const planned = plan.graph.nodes.map((node) => (known.has(node.id) ? { ...node, added: undefined } : node));
    const { nodes, decisions } = status;
    return [
      ...(before ? changeAtStart(before, records) : []),
      ...deviationsOf({ planned, nodes, decisions, accounts, replans: replansOf(records) }),
    ];
  });
}

function leftOut(runs: RunRecords[], present: ReadonlySet<string>): string[] {
  const unfinished = runs.flatMap(({ status }, position) => {
    const next = runs[position + 1];
    if (!next || !['sync', 'redo'].includes(startedBy(next.plan))) return [];
    return status.nodes.filter(({ state }) => state !== 'done' && state !== 'cut').map(({ id }) => id);
  });
  return joined(unfinished).filter((id) => !present.has(id));
}

function runJson({ status, plan }: RunRecords): ReportRun {
  const { run, state, branch, base, tip, started_at, ended_at, cost } = status;
  return { run, started_by: startedBy(plan), state, branch, base, tip, started_at, ended_at, cost };
}

export const UNTOUCHED: BranchFacts = { branch_lags: false, unchecked_commits: [], left_commits: [] };

/** `runs` are oldest first. */
export function reportOf(runs: RunRecords[], now: number, branch = UNTOUCHED): Report {
  const { status, plan } = itemAt(runs, runs.length - 1);
  const { graph } = plan;
  const planned = new Map(graph.nodes.map((node) => [node.id, node]));
  const accounts = joinedAccounts(runs);

  const nodes = joinedNodes(runs).map((node): ReportNode => {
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
  const present = new Set([...planned.keys(), 'run']);
  const periods = runs.flatMap((records) => auditPeriods(records, endOf(records.status, now)));
  const sideWork = runs.flatMap((records) => records.status.side_work ?? []);

  return {
    ...status,
    ...branch,
    outcome: graph.project.outcome ?? null,
    from: plan.inherited?.from ?? null,
    runs: runs.map(runJson),
    missing_run: itemAt(runs, 0).plan.inherited?.from,
    left_out: leftOut(runs, present),
    other_calls: [...accounts].flatMap(([id, { calls }]) => (present.has(id) ? [] : calls.map(callJson))),
    cost: totalCost(runs.map((records) => records.status.cost)),
    decisions: runs.flatMap(({ status: { run, decisions } }) => decisions.map((receipt) => ({ ...receipt, run }))),
    side_work: sideWork.length > 0 ? sideWork : undefined,
    as_of: isoTime(endOf(status, now)),
    checklist: [
      ...nodes.flatMap(({ id, state }) => (state === 'done' ? leftForEnd(id, planned.get(id)!.manualChecks) : [])),
      ...leftForEnd(null, graph.manualChecks),
    ],
    deviations: joined(deviationsIn(runs)),
    nodes,
    final: accountJson(accounts.get('run')),
    audit: { ...totalAudit(periods), periods },
  };
}
