// What the commands that steer a run share.
import { openRun, type Run } from '../api/runs';
import { openStatus, refuseInsideRun } from '../api/steer';
import type { Status } from '../policy/status';
import { gatesText } from '../views/gates';
import type { JsonFlag, RunFlag } from './flags';
import { print, printJson } from './output';

export async function runToSteer(flags: RunFlag): Promise<{ run: Run; status: Status }> {
  refuseInsideRun();
  const run = await openRun(flags.run);
  return { run, status: await openStatus(run) };
}

/** Says what took effect, and what it leaves for a person to do. */
export function printEffect(flags: JsonFlag, status: Status, sentence: string): void {
  if (flags.json) return printJson(status);
  print(status.state === 'waiting' ? `${sentence}\n\n${gatesText(status.gates)}` : sentence);
}
