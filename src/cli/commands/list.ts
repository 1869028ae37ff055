import { listRuns, openRepository, readStatus, workerIsUp } from '../../api/runs';
import { lastingStall } from '../../api/stalls';
import { itemAt } from '../../policy/outline';
import { hasEnded } from '../../policy/status';
import { listText, summaryOf } from '../../views/list';
import { NO_WORKER } from '../../views/status';
import type { JsonFlag } from '../flags';
import { printJson, warn } from '../output';
import { show, stdoutScreen } from '../screen';

export async function list({ json }: JsonFlag): Promise<void> {
  const repo = await openRepository();
  const newestFirst = (await listRuns(repo)).reverse();
  const runs = await Promise.all(newestFirst.map(async (run) => summaryOf(await readStatus(run), run.record.from)));
  if (json) printJson({ runs });
  else show(listText(runs, Date.now(), stdoutScreen()));
  const stalls = newestFirst.map((run, position) => lastingStall(run, itemAt(runs, position)));
  for (const stall of stalls) if (stall) warn(stall.reason);
  if (runs.some((run, position) => !hasEnded(run) && !stalls[position]) && !workerIsUp(repo)) warn(NO_WORKER);
}
