import * as steer from '../../api/steer';
import { statusText } from '../../views/status';
import { warn } from '../output';
import { confirm, openRun } from '../steering';
import type { RunFlag } from '../usage/define';

export async function cancel(flags: RunFlag): Promise<void> {
  const status = await steer.cancel((await openRun(flags)).run, warn);
  confirm(flags, status, statusText(status));
}
