// What the commands that steer a run share.
import { stopFollowing } from '../api/pull/follow';
import { runToWatch, withPull } from '../api/pull/line';
import { openRun, readStatus, type Run } from '../api/runs';
import { openStatus, refuseInsideRun } from '../api/steer';
import { hasEnded, type Status } from '../policy/status';
import { shellWord } from '../text/escape';
import { gatesText } from '../views/gates';
import type { JsonFlag, RunFlag } from './flags';
import { print, printJson, warn } from './output';

export async function runToSteer(flags: RunFlag): Promise<{ run: Run; status: Status }> {
  refuseInsideRun();
  const run = await openRun(flags.run);
  return { run, status: await openStatus(run) };
}

/** A run that has ended still has gates while its pull request is followed. */
export async function runToDecide(flags: RunFlag): Promise<{ run: Run; status: Status }> {
  refuseInsideRun();
  const run = await openRun(flags.run);
  const status = withPull(run, await readStatus(run));
  if (!status.pull_request?.following) await openStatus(run);
  return { run, status };
}

/** Says what took effect, and what it leaves for a person to do. */
export function printEffect(flags: JsonFlag, status: Status, sentence: string): void {
  if (flags.json) return printJson(status);
  print(status.state === 'waiting' ? `${sentence}\n\n${gatesText(status.gates)}` : sentence);
}

/** Stops following the line's pull request, and names a run that goes on all the same. */
export async function stopAndSay(run: Run, flags: JsonFlag): Promise<void> {
  const current = runToWatch(run);
  const status = await stopFollowing(run);
  if (!hasEnded(await readStatus(current)))
    warn(`The run ${current.id} goes on. \`execgraph cancel --run ${shellWord(current.id)}\` ends it.`);
  printEffect(flags, status, 'The pull request is no longer followed.');
}
