import open from 'open';
import { latestWorkflowOf, pageOf } from '../../api/temporal-ui';
import { workingNode } from '../../policy/node-names';
import type { RunFlag } from '../flags';
import { print, printJson, warn } from '../output';
import { readRun } from '../reading';
import { onTerminal } from '../screen';

export async function ui(id: string | undefined, flags: RunFlag): Promise<void> {
  const { run, status } = await readRun(flags);
  const node = workingNode(status, id);
  const ofNode = node && latestWorkflowOf(run, node.id);
  if (node && !ofNode) warn(`${id} has not been worked on this machine, so this is the page of the run.`);
  const workflowId = ofNode ?? status.workflow_id;
  const url = await pageOf(workflowId);
  if (flags.json) return printJson({ run: run.id, node: id ?? null, workflow_id: workflowId, ui: url });
  print(url);
  // With no browser to open, the printed address is enough.
  if (onTerminal()) (await open(url)).on('error', () => undefined);
}
