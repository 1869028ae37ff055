import { readAccounts, readPlan } from '../../api/runs';
import { markdownReport } from '../../views/report/markdown';
import { reportOf } from '../../views/report/model';
import type { RunFlag } from '../flags';
import { print, printJson } from '../output';
import { readRun } from '../reading';

export async function report(flags: RunFlag & { html?: boolean }): Promise<void> {
  const { run, status } = await readRun(flags);
  const plan = await readPlan(run, status.plan);
  const whole = reportOf(status, plan, await readAccounts(run, status), Date.now());
  if (flags.json) printJson(whole);
  else if (flags.html) print((await import('../../views/report/html')).htmlReport(whole));
  else print(markdownReport(whole));
}
