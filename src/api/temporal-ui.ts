import { failed } from '../errors';
import { listJobs } from '../jobs/job';
import { jobsDir, type Run } from '../store/runs';
import { findServer, workflowPage } from '../temporal/connection';

/** A node has a workflow for each execution, and its last job knows the latest. Undefined if none ran on this machine. */
export function latestWorkflowOf(run: Run, node: string): string | undefined {
  const jobs = listJobs(jobsDir(run)).filter(({ label }) => label.node === node);
  // The checks of a landing belong to the phase's workflow.
  return (jobs.findLast(({ label }) => label.agent !== undefined) ?? jobs.at(-1))?.label.owner;
}

export async function pageOf(workflowId: string): Promise<string> {
  const server = await findServer();
  if (!server) throw failed('The Temporal server is not up. Start it with `execgraph up`.');
  const url = workflowPage(server, workflowId);
  if (url) return url;
  throw failed(
    `Set EXECGRAPH_UI_URL to the address of the web UI of ${server.address}. The workflow is ${workflowId}.`,
  );
}
