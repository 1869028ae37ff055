import * as steer from '../../api/steer';
import { statusText } from '../../views/status';
import type { RunFlag } from '../flags';
import { warn } from '../output';
import { printEffect, runToSteer } from '../steering';

export async function cancel(flags: RunFlag): Promise<void> {
  const status = await steer.cancel((await runToSteer(flags)).run, warn);
  printEffect(flags, status, statusText(status));
}
