import { forecastRest } from '../../api/forecast';
import {
  branchLags,
  checkoutFacts,
  openRun,
  readPlan,
  readStatus,
  type Run,
  runsBefore,
  workerIsUp,
} from '../../api/runs';
import { withPull } from '../../api/pull/line';
import { stallsOf } from '../../api/stalls';
import { totalCost } from '../../policy/line-of-work';
import type { Status } from '../../policy/status';
import { statusText } from '../../views/status';
import { titlesOf } from '../../views/table';
import type { JsonFlag, RunFlag } from '../flags';
import { printJson } from '../output';
import { show, stdoutScreen } from '../screen';

export async function printStatus(run: Run, own: Status, { json }: JsonFlag): Promise<void> {
  const status = withPull(run, own);
  const lags = await branchLags(run, status);
  const workerUp = workerIsUp(run.repo);
  const stalls = stallsOf(run, status);
  const forecast = await forecastRest(run, status).catch(() => null);
  const earlier = runsBefore(run).map((one) => one.status.cost);
  const total = earlier.length > 0 ? totalCost([...earlier, status.cost]) : undefined;
  if (json)
    return printJson({ ...status, worker_up: workerUp, branch_lags: lags, stalls, forecast, total_cost: total });
  // A run whose plan cannot be read is the one whose status is needed most.
  const plan = await readPlan(run, status.plan).catch(() => undefined);
  show(
    statusText(status, {
      screen: stdoutScreen(),
      workerUp,
      stalls,
      titles: plan && titlesOf(plan.graph),
      branchLags: lags,
      forecast,
      totalCost: total,
      ...(await checkoutFacts(run, status)),
    }),
  );
}

export async function status(flags: RunFlag): Promise<void> {
  const run = await openRun(flags.run);
  await printStatus(run, await readStatus(run), flags);
}
