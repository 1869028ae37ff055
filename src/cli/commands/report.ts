import type { Account } from '../../policy/account';
import { readAccount, readPlan } from '../../store/records';
import { markdownReport } from '../../views/report/markdown';
import { reportOf } from '../../views/report/model';
import { print, printJson } from '../output';
import { readRun } from '../reading';
import type { ReportFlags } from '../usage/reading';

export async function report(flags: ReportFlags): Promise<void> {
  const { run, status } = await readRun(flags);
  const plan = await readPlan(run, status.plan);
  const accounts = new Map<string, Account>();
  for (const id of [...status.nodes.map((node) => node.id), 'run']) {
    const account = await readAccount(run, id);
    if (account) accounts.set(id, account);
  }
  const whole = reportOf(status, plan, accounts, Date.now());
  if (flags.json) printJson(whole);
  else if (flags.html) print((await import('../../views/report/html')).htmlReport(whole));
  else print(markdownReport(whole));
}
