// Workspaces are set up before they are needed, so that a slow setup is waited for once, at the start of a run.
import { keyOf } from '../../src/text/key';
import { needCommits } from '../context';
import type { Operation } from '../operations';
import { isNew, lease } from '../../src/workspaces';
import { warmChecks } from './checks';
import { atDesk, layDesk } from './prepare-workspace';
import { workDesk } from './save-work';

/** While the base is checked, for the nodes that will start first. */
export async function warmFirstNodes(operation: Operation, nodes: string[], base: string): Promise<void> {
  // In a shared run, it is not yet known which host will take a node.
  if (operation.graph.workspace.setup.length === 0 || operation.run.record.remote !== undefined) return;
  await needCommits(operation, base);
  for (const node of nodes) {
    operation.meanwhile(`${keyOf(node)}.warm-work`, (aside) => {
      const desk = workDesk(aside, node);
      return atDesk(desk, async () => {
        // After a replan or a reset, it may hold the node's work.
        if (await isNew(await lease(desk.pool, desk.holder))) await layDesk(aside, desk, base);
      });
    });
  }
  // One of them will get the workspace in which the base was checked.
  for (const node of nodes.slice(1)) warmChecks(operation, node, base);
}
