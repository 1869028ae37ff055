// `pause` and `resume`.
import { signal } from '../../api/steer';
import { shellWord } from '../../text/escape';
import type { RunFlag } from '../flags';
import { warn } from '../output';
import { printEffect, runToSteer } from '../steering';

export async function setPaused(name: 'pause' | 'resume', flags: RunFlag): Promise<void> {
  const { run } = await runToSteer(flags);
  const paused = `Paused ${run.id}: active nodes go on to their end, and nothing new starts until \`execgraph resume --run ${shellWord(run.id)}\`.`;
  printEffect(flags, await signal(run, name, {}, { tell: warn }), name === 'pause' ? paused : `Resumed ${run.id}.`);
}
