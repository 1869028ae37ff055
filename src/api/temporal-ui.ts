import { failed } from '../errors';
import type { Run } from '../store/runs';
import { findServer, workflowPage } from '../temporal/connection';
import { jobsOf } from './logs';

/** A node has a workflow for each execution, which its jobs name. Undefined if none ran on this machine. */
export function latestWorkflowOf(run: Run, node: string): string | undefined {
  const jobs = jobsOf(run, node);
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
