// What `run` and `sync` share.
import { readPlan, readStatus, type Run } from '../api/runs';
import type { StartOptions } from '../api/start';
import type { AgentName } from '../graph/model';
import { shellWord } from '../text/escape';
import { wrap } from '../views/screen';
import { parseBudget } from '../graph/budget';
import { watchLine, watchRun } from './commands/watch';
import type { WatchFlags } from './flags';
import { print, printJson, warn } from './output';
import { stdoutScreen } from './screen';

export interface StartFlags extends WatchFlags {
  detach?: boolean;
  id?: string;
  agent?: AgentName;
  budget?: string;
  allowRedBase?: boolean;
  sandbox?: boolean;
}

export const startOptionsOf = ({ id, agent, budget, allowRedBase, sandbox }: StartFlags): StartOptions => ({
  ...{ id, agent, allowRedBase, sandbox, tell: warn },
  budget: budget === undefined ? undefined : parseBudget(budget),
});

export async function followStarted(run: Run, flags: StartFlags, { wholeLine = false } = {}): Promise<void> {
  const status = await readStatus(run);
  if (!flags.json) {
    const { analysis } = await readPlan(run, status.plan);
    print(`Started ${run.id} on the branch ${status.branch}.`);
    print(wrap(`${analysis.strategy}: ${analysis.justification}`, stdoutScreen().width).join('\n'));
    if (status.ui) print(`Temporal: ${status.ui}`);
  }
  if (!flags.detach) return (wholeLine ? watchLine : watchRun)(run, flags);
  if (flags.json) printJson(status);
  else print(`Follow it with: execgraph watch --run ${shellWord(run.id)}`);
}
