import { resolve } from 'node:path';
import { DEFAULT_GRAPH_FILE, graphFileOf, loadGraphAndWarn } from '../../api/graph-file';
import * as api from '../../api/replan';
import { readPlan } from '../../api/runs';
import type { Difference } from '../../policy/difference';
import type { RunFlag } from '../flags';
import { print, printJson, warn } from '../output';
import { printEffect, runToSteer } from '../steering';

const differenceText = ({ added, removed, changed, settings }: Difference): string =>
  [
    ...added.map((id) => `+ ${id}`),
    ...removed.map((id) => `- ${id}`),
    ...changed.map(({ id, keys }) => `~ ${id}: ${keys.join(', ')}`),
    ...settings.map((key) => `~ ${key}`),
  ].join('\n') || 'The graph is unchanged.';

export async function replan(file: string | undefined, flags: RunFlag & { dryRun?: boolean }): Promise<void> {
  const { run, status: before } = await runToSteer(flags);
  const path =
    file ?? graphFileOf(run, await readPlan(run, before.plan))?.path ?? resolve(run.refs.root, DEFAULT_GRAPH_FILE);
  const graph = await loadGraphAndWarn(path, warn);
  let difference: Difference | undefined;
  const status = await api.replan(run, graph, {
    file: path,
    tell: warn,
    review(found) {
      difference = found;
      if (!flags.json) print(differenceText(found));
      return !flags.dryRun;
    },
  });
  if (flags.json) return printJson({ ...status, difference });
  if (flags.dryRun) return;
  printEffect(
    flags,
    status,
    status.next_plan
      ? 'Nothing new starts, and the new plan takes over when active work has ended.'
      : `${run.id} now follows the new plan (${status.strategy}).`,
  );
}
