// What the commands that only read have in common. None of them starts a service.
import { badInput } from '../errors';
import { hasEnded, type NodeStatus, type Status } from '../policy/status';
import { readStatus } from '../store/records';
import { openRepository } from '../store/repository';
import { pickRun, type Run } from '../store/runs';
import { workerIsUp } from '../worker/record';
import { someOf } from '../text/excerpt';
import { NO_WORKER } from '../views/status';
import { warn } from './output';
import type { RunFlag } from './usage/define';

export const openRun = async ({ run }: RunFlag): Promise<Run> => pickRun(await openRepository(), run);

/** The run and its status, with a warning if the run is open and nothing is moving it. */
export async function readRun(flags: RunFlag): Promise<{ run: Run; status: Status }> {
  const run = await openRun(flags);
  const status = await readStatus(run);
  if (!hasEnded(status) && !workerIsUp(run.repo)) warn(NO_WORKER);
  return { run, status };
}

/** An open gate stands for its node, or for `run`. */
export function nodeMeant({ gates }: Status, id: string): string {
  const gate = gates.find((other) => other.id === id);
  return gate ? (gate.node ?? 'run') : id;
}

/** The node under whose id the work of `id` is kept: itself, unless it lands with another. */
export function leadNode({ run, nodes }: Status, id: string): NodeStatus {
  const node = nodes.find((other) => other.id === id);
  if (!node) throw badInput(`The run ${run} has no node "${id}". It has ${someOf(nodes.map((other) => other.id))}.`);
  return nodes.find((other) => other.id === node.lands_with) ?? node;
}
