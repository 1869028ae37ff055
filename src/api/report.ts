import type { Account } from '../policy/account';
import type { RunRecords } from '../policy/line-of-work';
import type { Plan } from '../policy/plan';
import type { Status } from '../policy/status';
import { readAccount, readPlan } from '../store/records';
import { keptFolders, type Run } from '../store/runs';
import { type Report, reportOf } from '../views/report/model';
import { branchLags, runsBefore, uncheckedCommits } from './runs';

async function readRecords(run: Run, status: Status): Promise<RunRecords> {
  const accounts = new Map<string, Account>();
  for (const id of [...status.nodes.map((node) => node.id), 'run']) {
    const account = await readAccount(run, id);
    if (account) accounts.set(id, account);
  }
  const earlierPlans = new Map<string, Plan>();
  for (const { from } of status.plan_changes ?? []) earlierPlans.set(from, await readPlan(run, from));
  return { status, plan: await readPlan(run, status.plan), earlierPlans, accounts };
}

export async function readReport(run: Run, status: Status): Promise<Report> {
  const runs = [...runsBefore(run), { run, status }];
  const [records, lags, unchecked, kept, left] = await Promise.all([
    Promise.all(runs.map((one) => readRecords(one.run, one.status))),
    branchLags(run, status),
    uncheckedCommits(run, status),
    // A status names them only once its run has ended.
    Promise.all(runs.map((one) => keptFolders(one.run))),
    Promise.all(runs.slice(0, -1).map((one) => uncheckedCommits(one.run, one.status))),
  ]);
  const report = reportOf(records, Date.now(), {
    branch_lags: lags,
    unchecked_commits: unchecked,
    left_commits: left.flat(),
  });
  return kept.flat().length > 0 ? { ...report, kept_workspaces: kept.flat() } : report;
}
