import type { Status } from '../policy/status';
import { columns, fit, type Screen } from './screen';
import { runStateText } from './states';
import { costCell, dateText, elapsedText, type NodeCounts, progressOf, runTime } from './words';

/** A run in `list --json`. */
export type RunSummary = Pick<
  Status,
  'run' | 'project' | 'state' | 'strategy' | 'branch' | 'workflow_id' | 'started_at' | 'ended_at' | 'cost'
> & { progress: NodeCounts; open_gates: number; /** The run that it goes on from. */ from?: string };

export function summaryOf(status: Status, from?: string): RunSummary {
  const { run, project, state, strategy, branch, workflow_id, started_at, ended_at, cost } = status;
  const counts = { progress: progressOf(status.nodes), open_gates: status.gates.length };
  return { run, project, state, strategy, branch, workflow_id, started_at, ended_at, cost, ...counts, from };
}

export function listText(runs: RunSummary[], now: number, screen: Screen): string {
  if (runs.length === 0) return 'This repository has no runs yet. Start one with `execgraph run`.';
  const joinsRuns = runs.some(({ from }) => from !== undefined);
  const rows = runs.map((summary) => [
    summary.run,
    runStateText(summary.state, screen),
    `${summary.progress.done}/${summary.progress.total}`,
    summary.open_gates > 0 ? String(summary.open_gates) : '',
    dateText(Date.parse(summary.started_at)),
    elapsedText(runTime(summary, now)),
    costCell(summary.cost),
    ...(joinsRuns ? [summary.from ?? ''] : []),
  ]);
  return columns(
    ['RUN', 'STATE', 'DONE', 'GATES', 'STARTED', 'TIME', 'COST', ...(joinsRuns ? ['FROM'] : [])],
    rows,
    screen,
  )
    .map((line) => fit(line, screen.width))
    .join('\n');
}
