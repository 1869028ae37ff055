// Finds the runs that a forecast can go by: this repository's latest, with the same kind of implementer.
import { analyse } from '../graph/analysis';
import { type AgentName, withStates } from '../graph/model';
import { type Forecast, forecastOf, samplesOf } from '../policy/forecast';
import { hasEnded, type NodeStatus, type Status } from '../policy/status';
import { readPlan } from '../store/records';
import type { Repository } from '../store/repository';
import { findRun, localStatus, recordedRunIds, type Run } from '../store/runs';

/** Older runs say less of today's code and models, and each costs a read. */
const MAX_RUNS = 10;
/** With this many finished nodes, a run goes by its own alone. */
const ENOUGH_OWN_NODES = 3;

export async function earlierRuns(repo: Repository, implementer: AgentName, except?: string): Promise<Status[]> {
  const runs = recordedRunIds(repo)
    .flatMap((id) => (id === except ? [] : (findRun(repo, id) ?? [])))
    .sort((a, b) => b.record.createdAt.localeCompare(a.record.createdAt));
  const read = async (run: Run): Promise<Status[]> => {
    const status = localStatus(run);
    return status && (await readPlan(run, status.plan)).agents.implementer.use === implementer ? [status] : [];
  };
  // A damaged run is for `status` and `doctor` to report. Here it is only one run less to go by.
  return (await Promise.all(runs.slice(0, MAX_RUNS).map((run) => read(run).catch(() => [])))).flat();
}

/** Null once the run has ended, or has no node left to do. */
export async function forecastRest(run: Run, status: Status, now = Date.now()): Promise<Forecast | null> {
  const left = status.nodes.filter(({ state }) => state !== 'done' && state !== 'cut');
  if (hasEnded(status) || left.length === 0) return null;
  const { graph, agents, options } = await readPlan(run, status.plan);
  const inState = (wanted: NodeStatus['state']): Set<string> =>
    new Set(status.nodes.filter(({ state }) => state === wanted).map(({ id }) => id));
  const rest = withStates(withStates(graph, 'done', inState('done')), 'cut', inState('cut'));
  const earlier =
    samplesOf(status).length >= ENOUGH_OWN_NODES ? [] : await earlierRuns(run.repo, agents.implementer.use, run.id);
  return forecastOf(analyse(rest, options), [status, ...earlier], { graph: rest, status, now });
}
