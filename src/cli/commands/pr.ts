import { text } from 'node:stream/consumers';
import { type PullOptions, pullRequest } from '../../api/pull/pull-request';
import { runPullStep } from '../../api/pull/step';
import { openRepository, openRun } from '../../api/runs';
import { badInput, EXIT } from '../../errors';
import type { PullStep } from '../../policy/pull/pull';
import { shellWord } from '../../text/escape';
import { pullResultText } from '../../views/pull-request';
import { parseBudget } from '../../graph/budget';
import type { RunFlag, WatchFlags } from '../flags';
import { print, printJson, warn } from '../output';
import { stopAndSay } from '../steering';
import { watchLine } from './watch';

interface PullFlags extends Omit<PullOptions, 'budget'>, RunFlag, WatchFlags {
  budget?: string;
  detach?: boolean;
  stop?: boolean;
  step?: boolean;
}

/** The worker runs this for each step of a request's workflow. */
async function step(): Promise<void> {
  const input = JSON.parse(await text(process.stdin)) as { line: string; workflowId: string; step: PullStep };
  printJson(await runPullStep(await openRepository(), input.line, input.workflowId, input.step));
}

export async function pr(flags: PullFlags): Promise<void> {
  if (flags.step) return step();
  const { follow, detach, until, timeout, json } = flags;
  if (!follow && (detach || until || timeout !== undefined))
    throw badInput('--detach, --until and --timeout are for watching a request. Add --follow.');
  const run = await openRun(flags.run);
  if (flags.stop) return stopAndSay(run, flags);
  const budget = flags.budget === undefined ? undefined : parseBudget(flags.budget);
  const result = await pullRequest(run, { ...flags, budget, tell: warn });
  const watches = follow && result.following && !detach && !result.dry_run;
  if (json && !watches) printJson(result);
  else (json ? warn : print)(pullResultText(result));
  if (result.state === 'closed') process.exitCode = EXIT.failed;
  if (watches) await watchLine(run, flags);
  else if (result.following && !json)
    print(`It is being followed. Watch it with: execgraph watch --run ${shellWord(run.id)}`);
}
