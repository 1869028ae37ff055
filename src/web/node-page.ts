// What a node's page shows. Diffs and logs come from the functions behind `diff` and `logs`, which hide credentials.
import { basename } from 'node:path';
import { changeOf } from '../api/diff';
import { jobsOf, logLines, STREAMS } from '../api/logs';
import { readAccount, readPlan, readStatus, type Run, runsBefore } from '../api/runs';
import { failed } from '../errors';
import { workingNode } from '../policy/node-names';
import { nodeNamed } from '../policy/targets';
import { head } from '../text/excerpt';
import { endText } from '../views/logs';
import type { ChangeView, JobView, LogView, NodePage } from '../views/page/messages';
import { accountJson } from '../views/report/model';
import { standingOf, statusWithPull } from './run-page';

const MAX_LINES = 2000;
const LONGEST_LINE = 5000;

export async function nodePage(run: Run, name: string): Promise<NodePage> {
  const status = await statusWithPull(run);
  const node = name === 'run' ? null : nodeNamed(status, name);
  const unit = workingNode(status, node?.id);
  const id = unit?.id ?? null;
  const { graph } = await readPlan(run, status.plan);
  const task = graph.nodes.find((one) => one.id === node?.id);
  const gates = status.gates.filter((gate) => gate.node === id);
  const standing = standingOf(run, status);
  return {
    ...standing,
    gates,
    decisions: standing.decisions.filter(({ nodes, all }) => (id === null ? all || !nodes : nodes?.includes(id))),
    earlier_decisions: runsBefore(run).flatMap(({ status: { decisions } }) =>
      decisions.filter(({ nodes }) => id !== null && nodes?.includes(id)),
    ),
    node,
    task: task
      ? {
          title: task.title,
          goalCondition: task.goalCondition,
          acceptance: task.acceptance,
          files: task.files,
          dependsOn: task.dependsOn,
          questions: task.questions,
        }
      : null,
    manual: (task ?? graph).manualChecks.map(({ manual }) => manual),
    evidence: accountJson(await readAccount(run, id ?? 'run', { fresh: false })),
    messages: (status.messages ?? []).filter((message) => message.node === id).map(({ text }) => text),
    busy: unit ? unit.state === 'active' : status.step !== null,
    version: [
      ...(unit ? [unit.state, unit.step, unit.commit, unit.work] : [status.step, status.tip]),
      ...gates.map((gate) => gate.id + gate.commit),
    ].join(),
  };
}

export async function changeView(run: Run, name: string): Promise<ChangeView | null> {
  return (await changeOf(run, await readStatus(run), name)) ?? null;
}

/** Oldest first, with those of the runs that this one goes on from. */
export async function jobViews(run: Run, name: string): Promise<JobView[]> {
  const node = workingNode(await readStatus(run), name)?.id ?? null;
  const runs = node === null ? [run] : [...runsBefore(run).map((one) => one.run), run];
  return runs.flatMap((one) =>
    jobsOf(one, node).map(({ dir, label: { kind, title, agent }, startedAt, end }) => ({
      ...{ run: one.id, id: basename(dir), kind, title, agent, started_at: startedAt },
      end: end && { text: endText(end), ok: end.kind === 'exited' && end.code === 0, ms: end.endedAt - end.startedAt },
    })),
  );
}

/** The end of each of a job's streams, so that a noisy one does not push out the other. */
export async function logView(run: Run, name: string, id: string): Promise<LogView> {
  const job = jobsOf(run, workingNode(await readStatus(run), name)?.id ?? null).find(({ dir }) => basename(dir) === id);
  if (!job) throw failed('This log is not on this machine, or `execgraph clean` has removed it.');
  const shown: string[] = [];
  let count = 0;
  for (const stream of STREAMS) {
    const lines: string[] = [];
    for await (const line of logLines(job, stream)) {
      count++;
      if (lines.push(head(line, LONGEST_LINE)) > 2 * MAX_LINES) lines.splice(0, MAX_LINES);
    }
    shown.push(...lines.slice(-MAX_LINES));
  }
  return { lines: shown, omitted: count - shown.length };
}
