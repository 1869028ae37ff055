// Which node a name in a reading command stands for.
import { badInput } from '../errors';
import { shortList } from '../text/excerpt';
import type { NodeStatus, Status } from './status';

/**
 * `name` is a node's id, an open gate's id or `run`. Gives null for the run itself. For a node that lands with another,
 * it gives that other, under whose id their work is kept.
 */
export function workingNode({ run, nodes, gates }: Status, name = 'run'): NodeStatus | null {
  const gate = gates.find(({ id }) => id === name);
  const id = gate ? (gate.node ?? 'run') : name;
  if (id === 'run') return null;
  const node = nodes.find((other) => other.id === id);
  if (!node) throw badInput(`The run ${run} has no node "${id}". It has ${shortList(nodes.map((other) => other.id))}.`);
  return nodes.find((other) => other.id === node.lands_with) ?? node;
}
