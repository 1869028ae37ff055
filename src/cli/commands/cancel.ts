import * as steer from '../../api/steer';
import { statusText } from '../../views/status';
import type { RunFlag } from '../flags';
import { warn } from '../output';
import { printEffect, runToSteer } from '../steering';

export async function cancel(flags: RunFlag & { force?: boolean }): Promise<void> {
  const status = await steer.cancel((await runToSteer(flags)).run, warn, { force: flags.force });
  printEffect(flags, status, statusText(status));
}
