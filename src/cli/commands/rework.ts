// `followup` and `redo`: changing work that has landed.
import * as api from '../../api/followup';
import { startRedo } from '../../api/redo';
import { openRun, readStatus } from '../../api/runs';
import type { StartOptions } from '../../api/start';
import type { OverlapFlags } from '../../graph/model';
import { shellWord } from '../../text/escape';
import type { RunFlag } from '../flags';
import { print, printJson, warn } from '../output';
import { followStarted, type StartFlags, startOptionsOf } from '../starting';
import { watchRun } from './watch';

interface ReworkFlags extends StartFlags, RunFlag, OverlapFlags {
  message?: string;
  unattended?: boolean;
}

function optionsOf(flags: ReworkFlags): StartOptions {
  const { parallel, sequential, optimistic, unattended } = flags;
  return { ...startOptionsOf(flags), parallel, sequential, optimistic, unattended, yes: unattended || undefined };
}

export async function followup(flags: ReworkFlags & { node?: string }): Promise<void> {
  const earlier = await openRun(flags.run);
  const { run, node } = await api.followup(earlier, flags.message ?? '', { ...optionsOf(flags), node: flags.node });
  if (run.id !== earlier.id) return followStarted(run, flags);
  (flags.json ? warn : print)(`${node} joins ${run.id}.`);
  if (!flags.detach) return watchRun(run, flags);
  if (flags.json) printJson(await readStatus(run));
  else print(`Follow it with: execgraph watch --run ${shellWord(run.id)}`);
}

export async function redo(node: string, flags: ReworkFlags & { graph?: string }): Promise<void> {
  const started = await startRedo(await openRun(flags.run), node, {
    ...optionsOf(flags),
    text: flags.message,
    file: flags.graph,
  });
  await followStarted(started, flags);
}
