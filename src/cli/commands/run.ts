import { existsSync } from 'node:fs';
import ms from 'ms';
import { DEFAULT_GRAPH_FILE, graphFileOf, loadGraphAndWarn } from '../../api/graph-file';
import { openRun, readPlan, readStatus, type Run } from '../../api/runs';
import { type StartOptions, startRun } from '../../api/start';
import { startFrom } from '../../api/start-from';
import { badInput } from '../../errors';
import type { Graph, OverlapFlags } from '../../graph/model';
import type { ForgeName } from '../../policy/pull/forge-facts';
import { warn } from '../output';
import { followStarted, type StartFlags, startOptionsOf } from '../starting';

interface RunFlags extends StartFlags, OverlapFlags {
  yes?: boolean;
  unattended?: boolean;
  base?: string;
  from?: string;
  remote?: string;
  hostTimeout?: string;
  pr?: boolean;
  follow?: boolean;
  forge?: ForgeName;
}

function hostTimeoutOf({ hostTimeout, remote }: RunFlags): number | undefined {
  if (hostTimeout === undefined) return undefined;
  if (remote === undefined) throw badInput('--host-timeout is for a run that hosts share. Add --remote <name>.');
  const duration = hostTimeout && ms(hostTimeout as ms.StringValue);
  if (!duration || duration < 1000)
    throw badInput(`"${hostTimeout}" is not a duration of a second or more, such as 30s or 5m.`);
  return duration;
}

/** With no file named, it reads the earlier run's again, or if that is gone the graph as the run stored it. */
async function runFrom(from: string, file: string | undefined, options: StartOptions): Promise<Run> {
  const earlier = await openRun(from);
  const own = graphFileOf(earlier, await readPlan(earlier, (await readStatus(earlier)).plan))?.path;
  const path = file ?? (own !== undefined && existsSync(own) ? own : undefined);
  const graph: Graph | undefined = path === undefined ? undefined : await loadGraphAndWarn(path, warn);
  return startFrom(earlier, graph, { ...options, file: path });
}

/** Checks the login before the run starts, and returns what has its request opened. */
async function preparePullRequest({
  pr,
  follow,
  forge,
  from,
}: RunFlags): Promise<((run: Run) => Promise<void>) | undefined> {
  if (!pr && (follow || forge)) throw badInput('--follow and --forge are for a pull request. Add --pr.');
  if (!pr) return undefined;
  const { prepareOpening } = await import('../../api/pull/pull-request');
  return prepareOpening({ earlier: from === undefined ? undefined : await openRun(from), follow, forge, tell: warn });
}

export async function run(file: string | undefined, flags: RunFlags): Promise<void> {
  const { parallel, sequential, optimistic, unattended, base, remote, from } = flags;
  const options: StartOptions = {
    ...startOptionsOf(flags),
    ...{ parallel, sequential, optimistic, unattended, base, remote },
    yes: flags.yes ?? (unattended || undefined),
    hostTimeout: hostTimeoutOf(flags),
  };
  const path = file ?? DEFAULT_GRAPH_FILE;
  const openWhenDone = await preparePullRequest(flags);
  const started =
    from === undefined
      ? await startRun(await loadGraphAndWarn(path, warn), { ...options, file: path })
      : await runFrom(from, file, options);
  await openWhenDone?.(started);
  await followStarted(started, flags, { wholeLine: flags.pr });
}
