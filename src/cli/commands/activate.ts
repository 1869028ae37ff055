import * as steer from '../../api/steer';
import { badInput } from '../../errors';
import { nodeNamed } from '../../policy/targets';
import { shortList } from '../../text/excerpt';
import type { RunFlag } from '../flags';
import { warn } from '../output';
import { printEffect, runToSteer } from '../steering';

export async function activate(names: string[], flags: RunFlag & { all?: boolean }): Promise<void> {
  if (names.length > 0 === Boolean(flags.all)) throw badInput('Name the nodes to activate, or give --all.');
  const { run, status } = await runToSteer(flags);
  const nodes = names.map((name) => nodeNamed(status, status.gates.find(({ id }) => id === name)?.node ?? name));
  const finished = nodes.find(({ state }) => state === 'done' || state === 'cut');
  if (finished) throw badInput(`${finished.id} is ${finished.state} already.`);
  const ids = nodes.map(({ id }) => id);
  const after = await steer.activate(run, flags.all ? 'all' : ids, { tell: warn });
  const later = after.nodes.filter(({ id, state }) => ids.includes(id) && state === 'planned').map(({ id }) => id);
  printEffect(
    flags,
    after,
    `Activated ${flags.all ? 'every node' : shortList(ids)}.${later.length > 0 ? ` Not ready yet, and remembered: ${shortList(later)}.` : ''}`,
  );
}
