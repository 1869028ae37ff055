import * as steer from '../../api/steer';
import { hasEnded } from '../../policy/status';
import { statusText } from '../../views/status';
import type { RunFlag } from '../flags';
import { warn } from '../output';
import { printEffect, runToDecide, stopAndSay } from '../steering';

export async function cancel(flags: RunFlag & { force?: boolean }): Promise<void> {
  const { run, status: before } = await runToDecide(flags);
  if (hasEnded(before)) return stopAndSay(run, flags);
  const status = await steer.cancel(run, warn, { force: flags.force });
  printEffect(flags, status, statusText(status));
}
