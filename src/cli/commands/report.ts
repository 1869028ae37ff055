import { readReport } from '../../api/report';
import { markdownReport } from '../../views/report/markdown';
import type { RunFlag } from '../flags';
import { print, printJson } from '../output';
import { readRun } from '../reading';

export async function report(flags: RunFlag & { html?: boolean }): Promise<void> {
  const { run, status } = await readRun(flags);
  const whole = await readReport(run, status);
  if (flags.json) printJson(whole);
  else if (flags.html) print((await import('../../views/report/html')).htmlReport(whole));
  else print(markdownReport(whole));
}
