// What the list of runs and a run's page show.
import { basename } from 'node:path';
import { latestActions } from '../api/logs';
import { runToWatch, withPull } from '../api/pull/line';
import {
  listedStatus,
  listRuns,
  readAccount,
  readPlan,
  readStatus,
  type Repository,
  type Run,
  runsBefore,
  workerIsUp,
} from '../api/runs';
import { stallsOf } from '../api/stalls';
import { messageOf } from '../errors';
import { totalCost } from '../policy/line-of-work';
import { hasEnded, type Status } from '../policy/status';
import { summaryOf } from '../views/list';
import type { HomePage, RunPage, Standing } from '../views/page/messages';
import { nodeLabel } from '../views/plan-facts';
import { pullRemarks } from '../views/pull-request';
import { accountJson } from '../views/report/model';
import { remarksOf } from '../views/status';

/** Reading an account for each of 2,000 nodes every second would take too long. */
const MAX_ACCOUNTS = 100;
/** Enough to say who has just answered a gate. */
const RECENT_DECISIONS = 20;

export const statusWithPull = async (run: Run): Promise<Status> => withPull(run, await readStatus(run));

export function standingOf(run: Run, status: Status): Standing {
  const { workflow_id, state, gates, decisions, pull_request: pull } = status;
  return {
    ...{ run: run.id, workflow_id, state, gates },
    decisions: [...decisions, ...(pull?.decisions ?? [])].sort((a, b) => a.at.localeCompare(b.at)),
    lacks_worker: (!hasEnded(status) || pull?.following === true) && !workerIsUp(run.repo),
    stalls: stallsOf(run, status).map(({ reason }) => reason),
  };
}

export async function homePage(repo: Repository): Promise<HomePage> {
  const page: HomePage = { repository: basename(repo.root), runs: [], problems: [] };
  for (const run of (await listRuns(repo)).reverse()) {
    try {
      const own = await listedStatus(run);
      // Every run of a line of work has its proposals, and they are to be listed once.
      const status = runToWatch(run).id === run.id ? withPull(run, own) : own;
      const standing = standingOf(run, status);
      page.runs.push({
        ...standing,
        ...summaryOf(status, run.record.from),
        decisions: standing.decisions.slice(-RECENT_DECISIONS),
      });
    } catch (error) {
      page.problems.push(`${run.id}: ${messageOf(error)}`);
    }
  }
  return page;
}

export async function runPage(run: Run): Promise<RunPage> {
  const status = await statusWithPull(run);
  const { project, strategy, branch, started_at, ended_at, cost, budget, ui, messages = [] } = status;
  const { graph } = await readPlan(run, status.plan);
  const planned = new Map(graph.nodes.map((node) => [node.id, node]));
  const latest = latestActions(run);
  const lastActive = ({ spans }: Status['nodes'][number]): string => spans.at(-1)?.[1] ?? 'now';
  const worked = status.nodes.filter(({ spans }) => spans.length > 0);
  const recent = worked
    .sort((a, b) => lastActive(a).localeCompare(lastActive(b)))
    .slice(-MAX_ACCOUNTS)
    .map(({ id }) => id);
  const accounts = new Map(
    await Promise.all(
      [...recent, 'run'].map(async (id) => [id, accountJson(await readAccount(run, id, { fresh: false }))] as const),
    ),
  );
  const earlier = runsBefore(run).map((one) => one.status.cost);
  return {
    ...standingOf(run, status),
    ...{ project, strategy, branch, started_at, ended_at, cost, budget, ui },
    outcome: graph.project.outcome ?? null,
    from: run.record.from,
    total_cost: earlier.length > 0 ? totalCost([...earlier, cost]) : undefined,
    remarks: [
      ...new Set([...remarksOf(status, Date.now()), ...pullRemarks(status.pull_request), latest.get(null) ?? '']),
    ].filter(Boolean),
    notes: messages.filter(({ node }) => node === null).map(({ text }) => text),
    nodes: status.nodes.map((node) => {
      const [task, account] = [planned.get(node.id), accounts.get(node.id)];
      return {
        ...node,
        title: task ? nodeLabel(task) : '',
        depends_on: task?.dependsOn ?? [],
        calls: account?.calls ?? [],
        fix_rounds: worked.length > MAX_ACCOUNTS ? undefined : account?.fix_rounds,
        latest: latest.get(node.id),
      };
    }),
    recent: worked.length > MAX_ACCOUNTS ? recent : undefined,
    final_calls: accounts.get('run')?.calls ?? [],
  };
}
