import type { Account } from '../policy/account';
import type { Status } from '../policy/status';
import { readAccount, readPlan } from '../store/records';
import type { Run } from '../store/runs';
import { type Report, reportOf } from '../views/report/model';

export async function readReport(run: Run, status: Status): Promise<Report> {
  const accounts = new Map<string, Account>();
  for (const id of [...status.nodes.map((node) => node.id), 'run']) {
    const account = await readAccount(run, id);
    if (account) accounts.set(id, account);
  }
  return reportOf(status, await readPlan(run, status.plan), accounts, Date.now());
}
