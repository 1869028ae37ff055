// Workspaces are set up before they are needed, so that a slow setup is waited for once, at the start of a run.
import { safeKey } from '../../src/text/key';
import { acquireWorkspace, isEmpty } from '../../src/workspaces/pool';
import { requireCommits, unitOf } from '../context';
import type { Operation } from '../operations';
import { checksLease, workLease, type WorkspaceLease } from './leases';

/** Prepares the workspace in the background. One that has files already is left alone, unless `evenIfUsed`. */
function warm(operation: Operation, key: string, lease: WorkspaceLease, commit: string, evenIfUsed: boolean): void {
  operation.startBackground(`${safeKey(lease.holder)}.${key}`, (background) =>
    lease.use(async () => {
      const workspace = await acquireWorkspace(lease.pool, lease.holder);
      if (evenIfUsed || (await isEmpty(workspace))) await lease.prepare(background, commit);
    }),
  );
}

/** While the node's agent works, so that its checks need not wait for a setup. */
export function warmChecks(operation: Operation, node: string, commit: string): void {
  const { graph } = operation;
  if ([graph, ...unitOf(operation, node).members].some(({ checks }) => checks.length > 0))
    warm(operation, 'warm', checksLease(operation, node), commit, graph.workspace.setup.length > 0);
}

/** While the base is checked, for the nodes that will start first. */
export async function warmFirstNodes(operation: Operation, nodes: string[], base: string): Promise<void> {
  // In a shared run, it is not yet known which host will take a node.
  if (operation.graph.workspace.setup.length === 0 || operation.store.isShared) return;
  await requireCommits(operation, base);
  // After a replan or a reset, a used workspace may hold the node's work.
  for (const node of nodes) warm(operation, 'warm-work', workLease(operation, node), base, false);
  // One of the nodes will get the workspace in which the base was checked.
  for (const node of nodes.slice(1)) warmChecks(operation, node, base);
}
