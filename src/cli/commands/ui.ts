import open from 'open';
import { listJobs } from '../../jobs/job';
import { failed } from '../../errors';
import type { Status } from '../../policy/status';
import { findServer, workflowPage } from '../../temporal/connection';
import { jobsDir, type Run } from '../../store/runs';
import { print, printJson, warn } from '../output';
import { leadNode, nodeMeant, readRun } from '../reading';
import { onTerminal } from '../screen';
import type { RunFlag } from '../usage/define';

/** A node has a workflow for each stretch of work. Its last job knows the latest. */
function workflowOf(run: Run, status: Status, id: string): string {
  if (id === 'run') return status.workflow_id;
  const node = leadNode(status, id).id;
  const jobs = listJobs(jobsDir(run)).filter(({ label }) => label.node === node);
  // The checks of a landing belong to the phase.
  const job = jobs.findLast(({ label }) => label.agent !== undefined) ?? jobs.at(-1);
  if (!job) warn(`${id} has not been worked on this machine, so this is the page of the run.`);
  return job?.label.owner ?? status.workflow_id;
}

export async function ui(id: string | undefined, flags: RunFlag): Promise<void> {
  const { run, status } = await readRun(flags);
  const workflowId = workflowOf(run, status, nodeMeant(status, id ?? 'run'));
  const server = await findServer();
  if (!server) throw failed('The Temporal server is not up. Start it with `execgraph up`.');
  const url = workflowPage(server, workflowId);
  if (!url)
    throw failed(
      `Set EXECGRAPH_UI_URL to the address of the web UI of ${server.address}. The workflow is ${workflowId}.`,
    );
  if (flags.json) return printJson({ run: run.id, node: id ?? null, workflow_id: workflowId, ui: url });
  print(url);
  // Where there is no browser, the address is the answer.
  if (onTerminal()) (await open(url)).on('error', () => undefined);
}
